/* A team: the devices of one list, and how they share out a region. */
#include "Core/team.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A shorter pass says little of a device's speed. */
static const double LEAST_SECONDS = 2e-3;
/* New shares move pixels between devices, so they must promise to be this much faster. */
static const double LEAST_GAIN = 1.03;
/* What earlier passes still count for after each one. */
static const double MEMORY = 0.8;

/* In native threads. Too small a share costs little and too large a one costs much, so the slower
 * kinds of device start low. */
static double assumed_speed(const vp_device *device)
{
    double units = device->info->compute_units;
    if (vp_device_is_host(device)) return units;
    return strcmp(device->info->kind, "gpu") == 0 ? 20 * units : units / 32;
}

static void normalise(double shares[], int count)
{
    double total = 0;
    for (int i = 0; i < count; i++) total += shares[i];
    for (int i = 0; i < count; i++) shares[i] /= total;
}

static vp_status add_team(vp_context *context, vp_device *const devices[], int count,
                          vp_team **team)
{
    vp_team *made = *team = calloc(1, sizeof *made);
    if (!made) return vp_fail_memory();
    made->count = count;
    for (int i = 0; i < count; i++) {
        size_t length = strlen(made->label);
        snprintf(made->label + length, sizeof made->label - length, "%s%s", i ? "," : "",
                 devices[i]->info->id);
        made->devices[i] = devices[i];
        made->shares[i] = assumed_speed(devices[i]) + 1e-3;
    }
    normalise(made->shares, count);
    memcpy(made->called_for, made->shares, sizeof made->shares);
    made->next = context->teams;
    context->teams = made;
    return VP_OK;
}

vp_status vp_context_team(vp_context *context, const vp_device_list *list, vp_team **team)
{
    vp_device *devices[VP_MAX_DEVICES] = {0};
    vp_status status = VP_OK;
    pthread_mutex_lock(&context->lock);
    for (int i = 0; i < list->count && status == VP_OK; i++) {
        int instance = 0;
        for (int k = 0; k < i; k++) instance += list->entries[k] == list->entries[i];
        status = vp_context_open(context, list->entries[i], instance, &devices[i]);
    }
    *team = context->teams;
    while (*team && memcmp((*team)->devices, devices, sizeof devices) != 0) *team = (*team)->next;
    if (status == VP_OK && !*team) status = add_team(context, devices, list->count, team);
    pthread_mutex_unlock(&context->lock);
    return status;
}

void vp_teams_free(vp_team *teams)
{
    while (teams) {
        vp_team *next = teams->next;
        free(teams);
        teams = next;
    }
}

void vp_team_divide(vp_team *team, const vp_region *region, bool along_y, const bool lines[4],
                    vp_region pieces[])
{
    /* Time points need no halo. */
    int axis = region->size[3] > 1 && region->size[3] >= region->size[2] ? 3 : 2;
    if (along_y && region->size[1] >= (int64_t)team->count * VP_CELL_HEIGHT) axis = 1;
    while (axis > 0 && region->size[axis] <= vp_cell_shape[axis]) axis--;
    for (int other = 3; other >= 0 && lines && lines[axis]; other--)
        if (!lines[other] && region->size[other] > vp_cell_shape[other]) axis = other;
    int64_t grain = vp_cell_shape[axis], size = region->size[axis], start = 0;
    double sum = 0;
    pthread_mutex_t *lock = &team->devices[0]->context->lock;
    pthread_mutex_lock(lock);
    for (int i = 0; i < team->count; i++) {
        sum += team->shares[i];
        int64_t end =
            i + 1 == team->count
                ? size
                : vp_least(size, llround(sum * (double)vp_divide_up(size, grain)) * grain);
        /* A device's speed can be measured only if it gets some work. */
        if (team->evidence == 0 && size >= 4 * grain * team->count && i + 1 < team->count)
            end = vp_least(vp_most(end, start + grain),
                           (vp_divide_up(size, grain) - (team->count - 1 - i)) * grain);
        pieces[i] = *region;
        pieces[i].index[axis] += start;
        pieces[i].size[axis] = end - start;
        start = end;
    }
    pthread_mutex_unlock(lock);
}

static bool alike(const vp_device *a, const vp_device *b)
{
    return strcmp(a->info->name, b->info->name) == 0 &&
           strcmp(a->info->driver, b->info->driver) == 0;
}

double vp_team_share_beside_gpu(const vp_team *team)
{
    double share = 0;
    bool gpu = false;
    pthread_mutex_t *lock = &team->devices[0]->context->lock;
    pthread_mutex_lock(lock);
    for (int i = 0; i < team->count; i++) {
        gpu |= strcmp(team->devices[i]->info->kind, "gpu") == 0;
        if (vp_device_is_host(team->devices[i])) share += team->shares[i];
    }
    pthread_mutex_unlock(lock);
    return gpu ? share : 0;
}

bool vp_team_is_even(const vp_team *team)
{
    for (int i = 1; i < team->count; i++)
        if (!alike(team->devices[0], team->devices[i])) return false;
    return true;
}

void vp_team_learn(vp_team *team, const vp_region pieces[], const double seconds[])
{
    /* Devices of one model keep equal shares, so that noise never moves their pieces. */
    double speeds[VP_MAX_DEVICES], longest = 0, speed = 0;
    for (int i = 0; i < team->count; i++) {
        double made = 0, took = 0;
        for (int k = 0; k < team->count; k++) {
            if (!alike(team->devices[i], team->devices[k])) continue;
            made += (double)vp_region_pixels(&pieces[k]);
            took += seconds[k];
        }
        speeds[i] = made > 0 && took > 0 ? made / took : 0;
        speed += speeds[i];

        longest = fmax(longest, seconds[i]);
    }
    if (longest < LEAST_SECONDS) return;

    pthread_mutex_t *lock = &team->devices[0]->context->lock;
    pthread_mutex_lock(lock);
    team->evidence = MEMORY * fmin(team->evidence, longest / (1 - MEMORY)) + longest;
    double *wanted = team->called_for, weight = longest / team->evidence, loss = 0;
    /* One that had no piece keeps its share, and one bad moment does not starve a device. */
    for (int i = 0; i < team->count; i++)
        if (speeds[i] > 0)
            wanted[i] += weight * (fmax(speeds[i] / speed, wanted[i] / 4) - wanted[i]);
    normalise(wanted, team->count);
    for (int i = 0; i < team->count; i++) loss = fmax(loss, team->shares[i] / wanted[i]);
    if (loss > LEAST_GAIN) memcpy(team->shares, wanted, sizeof team->shares);
    pthread_mutex_unlock(lock);
}

vp_status vp_team_finish(const vp_team *team)
{
    vp_status status = VP_OK;
    for (int i = 0; i < team->count; i++) {
        vp_device *device = team->devices[i];
        vp_status finished = vp_device_is_host(device) ? VP_OK : device->ops->finish(device);
        if (finished != VP_OK) status = finished;
    }
    return status;
}

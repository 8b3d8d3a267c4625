/* The part of a tally that is the same for all devices. */
#include "Filters/Measure/tally.h"

#include "Core/ranks.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

vp_status vp_tally_start(vp_tally *tally, const vp_tally_rule *rule)
{
    vp_tally_free(tally);
    uint64_t *counts = calloc(rule->counters + 1, sizeof *counts);
    void *packed = calloc(rule->start_count, sizeof(uint64_t));
    if (!counts || !packed) {
        free(counts);
        free(packed);
        return vp_fail_memory();
    }
    for (uint32_t i = 0; i < rule->start_count; i++) {
        if (vp_key_bits(rule->type) == 64)
            ((uint64_t *)packed)[i] = rule->starts[i];
        else
            ((uint32_t *)packed)[i] = (uint32_t)rule->starts[i];
    }
    *tally = (vp_tally){*rule, counts, UINT64_MAX, 0, rule->counters, 0, packed};
    pthread_mutex_init(&tally->lock, NULL);
    return VP_OK;
}

vp_status vp_tally_scan(vp_job *job, vp_tally *tally, const vp_region *region)
{
    return vp_job_is_opencl(job) ? vp_tally_on_device(job, tally, region)
                                 : vp_tally_on_host(job, tally, region);
}

vp_status vp_tally_merge(vp_tally *tally, const vp_filter *filter)
{
    if (!filter->pipeline->company) return VP_OK;
    vp_tally_end(tally);
    uint64_t ends[] = {~tally->lowest, tally->highest};
    vp_status status = vp_ranks_most(filter->pipeline, ends, 2);
    tally->lowest = ~ends[0];
    tally->highest = ends[1];
    tally->from = 0, tally->to = tally->rule.counters;
    return status == VP_OK ? vp_ranks_add(filter->pipeline, tally->counts, tally->rule.counters)
                           : status;
}

void vp_tally_free(vp_tally *tally)
{
    if (!tally->counts) return;
    vp_tally_end(tally);
    pthread_mutex_destroy(&tally->lock);
    free(tally->counts);
    free(tally->packed_starts);
    *tally = (vp_tally){0};
}

uint32_t vp_tally_counter(const vp_tally_rule *rule, uint64_t key)
{
    if (key < rule->least || key > rule->most || key < rule->starts[0]) return rule->counters;
    uint32_t found = 0;
    for (uint32_t left = rule->start_count; left > 1; left -= left / 2)
        found += rule->starts[found + left / 2] <= key ? left / 2 : 0;
    if (rule->mode != VP_TALLY_DIGITS) return found;
    uint64_t digit = (key - rule->starts[found]) >> rule->shift;
    return digit >> rule->bits ? rule->counters : found << rule->bits | (uint32_t)digit;
}

void vp_tally_replay(vp_tally *tally, const vp_occurrence *keys, size_t count)
{
    const vp_tally_rule *rule = &tally->rule;
    uint32_t counter = 0;
    for (const vp_occurrence *each = keys; each < keys + count; each++) {
        if (each->key < rule->least || each->key > rule->most) continue;
        if (rule->mode == VP_TALLY_DIGITS)
            counter = vp_tally_counter(rule, each->key);
        else
            while (counter + 1 < rule->start_count && rule->starts[counter + 1] <= each->key)
                counter++;
        if (rule->mode != VP_TALLY_RANGE) tally->counts[counter] += each->times;
        if (each->key < tally->lowest) tally->lowest = each->key;
        tally->highest = each->key;
    }
}

enum { BLOCK = 64 };

static bool is_empty(const uint32_t block[BLOCK])
{
    uint32_t any = 0;
    for (int i = 0; i < BLOCK; i++) any |= block[i];
    return !any;
}

void vp_tally_add(vp_tally *tally, const uint32_t *counts, size_t first, size_t count)
{
    while (count > BLOCK && is_empty(counts + count - BLOCK)) count -= BLOCK;
    while (count > BLOCK && is_empty(counts)) counts += BLOCK, first += BLOCK, count -= BLOCK;
    pthread_mutex_lock(&tally->lock);
    uint64_t *totals = tally->counts + first;
    for (size_t i = 0; i < count; i++) totals[i] += counts[i];
    if (first < tally->from) tally->from = first;
    if (first + count > tally->to) tally->to = first + count;
    pthread_mutex_unlock(&tally->lock);
}

void vp_tally_widen(vp_tally *tally, uint64_t lowest, uint64_t highest)
{
    if (lowest > highest) return;
    pthread_mutex_lock(&tally->lock);
    if (lowest < tally->lowest) tally->lowest = lowest;
    if (highest > tally->highest) tally->highest = highest;
    pthread_mutex_unlock(&tally->lock);
}

/* Finds a plain C hook's read outside its input, from what a change in the margin does. */
#include "Core/Test/trial.h"

#include "Core/checked.h"

#include <stdio.h>

/* Beside zeros, one of these changes a sum, a minimum, a maximum or a median. Integers saturate. */
static const double fills[] = {INFINITY, -INFINITY};

typedef struct search {
    vp_trial *trial;
    const vp_trial_way *way;
    vp_filter *filter;
    vp_region region; /* of the result */
    vp_outcome plain; /* with a margin of zeros */
} search;

static vp_status run(const search *all, int64_t filled, vp_outcome *outcome)
{
    all->trial->watch.probe.pixels = filled;
    vp_status status = vp_trial_run(all->trial, all->way, all->filter, &all->region, outcome);
    return status == VP_OK ? VP_OK : vp_fail(status, "on cpu in blocks: %s", vp_last_error());
}

static vp_status aim(search *all, const vp_region *region)
{
    vp_outcome_free(&all->plain);
    all->plain = (vp_outcome){0};
    all->region = *region;
    return run(all, 0, &all->plain);
}

/* A change in a measured number counts as one in the first sample. */
static vp_status try_fill(const search *all, int64_t filled, vp_mismatch *change)
{
    vp_outcome outcome = {0};
    vp_status status = run(all, filled, &outcome);
    if (status == VP_OK) {
        *change = vp_samples_compare(outcome.image, all->plain.image, VP_SAME_BITS);
        change->count +=
            vp_outcome_numbers_alike(&outcome, &all->plain, 0, 0) < all->plain.number_count;
    }
    vp_outcome_free(&outcome);
    return status;
}

static vp_status report(const search *all, const vp_region *read)
{
    const vp_probe *probe = &all->trial->watch.probe;
    const vp_filter *filter = all->filter;
    const vp_info *input = vp_filter_input_info(filter, probe->input);
    vp_long_text place = vp_index_text(read->index, input);
    if (vp_filter_passes_on(filter) || filter->descriptor->next_pass)
        return vp_fail(VP_ERR_MISMATCH,
                       "its generate hook reads pixel %s of input %d, which is outside the image",
                       place.text, probe->input);

    const int none[3] = {0}, *radius = probe->input == 0 ? filter->outline.radius : none;
    vp_region whole = vp_info_region(input), near = vp_region_widen(&all->region, radius);
    char fault[96] = "outside the region that it requested";
    bool local = !filter->descriptor->request && !(filter->descriptor->flags & VP_FILTER_GLOBAL) &&
                 !vp_port_has_own_grid(&filter->inputs[probe->input]);
    if (local && !vp_region_contains(&near, read))
        snprintf(fault, sizeof fault, "past its radius of %d,%d,%d", radius[0], radius[1],
                 radius[2]);
    else if (!vp_region_contains(&whole, read))
        snprintf(fault, sizeof fault, "outside the image");
    int64_t offset[4];
    for (int axis = 0; axis < 4; axis++) offset[axis] = read->index[axis] - all->region.index[axis];
    return vp_fail(VP_ERR_MISMATCH,
                   "its generate hook reads the offset %s, which is %s: pixel %s of input %d, for "
                   "pixel %s",
                   vp_index_text(offset, input).text, fault, place.text, probe->input,
                   vp_index_text(all->region.index, &filter->info).text);
}

/* Makes the one pixel that changed, and bisects for a pixel of the margin that changes it. */
static vp_status locate(search *all, size_t sample)
{
    const vp_probe *probe = &all->trial->watch.probe;
    vp_region pixel = vp_region_pixel(&all->region, (int64_t)sample / all->filter->info.components);
    vp_status status = aim(all, &pixel);
    int64_t harmless = 0, harmful = vp_region_pixels(&probe->padded);
    vp_mismatch change = {0};
    if (status == VP_OK) status = try_fill(all, harmful, &change);
    if (status == VP_OK && change.count == 0)
        return vp_filter_blame(
            all->filter,
            vp_fail(VP_ERR_MISMATCH,
                    "pixel %s is not the same each time, or depends on memory outside input %d; "
                    "use the view's strides",
                    vp_index_text(pixel.index, &all->filter->info).text, probe->input));
    while (status == VP_OK && harmful - harmless > 1) {
        int64_t middle = (harmless + harmful) / 2;
        status = try_fill(all, middle, &change);
        *(change.count > 0 ? &harmful : &harmless) = middle;
    }
    vp_region read = vp_region_pixel(&probe->padded, harmless);
    return status != VP_OK ? status : vp_filter_blame(all->filter, report(all, &read));
}

static vp_status probe_block(search *all, const vp_region *block)
{
    vp_probe *probe = &all->trial->watch.probe;
    vp_status status = aim(all, block);
    if (status != VP_OK || !probe->reached) return status;
    /* If it does not even repeat itself, the margin is not to blame; the comparisons will tell. */
    vp_mismatch change = {0};
    status = try_fill(all, 0, &change);
    if (change.count > 0) return status;
    for (size_t i = 0; i < VP_COUNT(fills) && status == VP_OK; i++) {
        probe->fill = fills[i];
        status = try_fill(all, INT64_MAX, &change);
        if (status == VP_OK && change.count > 0) return locate(all, change.first);
    }
    return status;
}

vp_status vp_trial_probe(vp_trial *trial, const vp_trial_way *plain, vp_filter *filter)
{
    if (!vp_watch_covers(filter)) return VP_OK;
    search all = {trial, plain, filter};
    vp_probe *probe = &trial->watch.probe;
    vp_region whole = vp_info_region(&filter->info);
    int64_t shape[4];
    vp_block_shape(&whole, shape);
    vp_status status = VP_OK;
    for (int input = 0; input < filter->input_count; input++) {
        if (!filter->inputs[input].source) continue;
        *probe = (vp_probe){filter, input};
        for (size_t i = 0; i < vp_region_tile_count(&whole, shape) && status == VP_OK; i++) {
            vp_region block = vp_region_tile(&whole, shape, i);
            status = probe_block(&all, &block);
            if (!probe->reached) break;
        }
    }
    *probe = (vp_probe){0};
    vp_outcome_free(&all.plain);
    return status;
}

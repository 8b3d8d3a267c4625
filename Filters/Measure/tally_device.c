/* Launches a tally on a device. */
#include "Filters/Measure/tally.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/job.h"
#include "tally_text.h"

#include <stdlib.h>
#include <string.h>
#include <voxpipe/opencl.h>

/* As in tally.cl. */
enum { TEAM = 32, STRETCH = 2048, SLOTS = 4096 };
typedef struct tally_plan {
    int64_t first[4], extent[4];
    uint64_t least, most, origin, scale;
    int64_t mode, masked, start_count, counters, shift, bits;
    int64_t slots, copy_bits;
} tally_plan;

enum { GROUP = 256, GROUPS_A_UNIT = 12, MOST_COPY_BITS = 3 };

static tally_plan plan_of(const vp_tally_rule *rule, const vp_region *part)
{
    bool narrow = vp_type_fits_float(rule->type);
    tally_plan plan = {
        .least = rule->least,
        .most = rule->most,
        .origin = narrow ? vp_bits_of_f32((float)rule->origin) : vp_bits_of_f64(rule->origin),
        .scale = narrow ? vp_bits_of_f32((float)rule->scale) : vp_bits_of_f64(rule->scale),
        .mode = rule->mode,
        .masked = rule->mask != 0,
        .start_count = rule->start_count,
        .counters = rule->counters,
        .shift = rule->shift,
        .bits = rule->bits};
    memcpy(plan.first, part->index, sizeof plan.first);
    memcpy(plan.extent, part->size, sizeof plan.extent);
    /* A few counters each get several slots, so that fewer work-items meet at one. */
    while (plan.copy_bits < MOST_COPY_BITS && plan.counters << (plan.copy_bits + 1) <= SLOTS)
        plan.copy_bits++;
    plan.slots = plan.counters > SLOTS ? (int64_t)2 * SLOTS : plan.counters << plan.copy_bits;
    return plan;
}

static vp_status launch(vp_job *job, const vp_tally *tally, const vp_region *part, size_t groups,
                        vp_scratch *outcome)
{
    const vp_tally_rule *rule = &tally->rule;
    const tally_plan plan = plan_of(rule, part);
    size_t local_bytes = rule->mode == VP_TALLY_RANGE
                             ? sizeof(uint64_t) * 2 * GROUP
                             : sizeof(uint64_t) * (size_t)vp_divide_up(plan.slots, 2);
    size_t key_bytes = vp_key_bits(rule->type) == 64 ? sizeof(uint64_t) : sizeof(uint32_t);
    const vp_argument arguments[] = {
        VP_BIND_INPUT("in", 0),
        VP_BIND_INPUT("mask", rule->mask),
        VP_BIND_DATA("packed_starts", tally->packed_starts, rule->start_count * key_bytes),
        VP_BIND_SCRATCH("outcome", outcome),
        VP_BIND_LOCAL("memory", local_bytes),
        VP_BIND_DATA("plan", &plan, sizeof plan),
        {0}};
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_tally_text),
                                                  .arguments = arguments, .items = {groups * GROUP},
                                                  .group = {GROUP}});
}

static vp_status scan_part(vp_job *job, vp_tally *tally, const vp_region *part, int components)
{
    int64_t stretches = vp_divide_up(part->size[0] * components, STRETCH) *
                        (vp_region_pixels(part) / part->size[0]);
    size_t groups = (size_t)vp_least(vp_divide_up(stretches, GROUP / TEAM),
                                     vp_most(1, job->device->info->compute_units) * GROUPS_A_UNIT);
    bool is_range = tally->rule.mode == VP_TALLY_RANGE;
    size_t bytes =
        is_range ? groups * 2 * sizeof(uint64_t) : tally->rule.counters * sizeof(uint32_t);
    void *found = calloc(1, bytes);
    if (!found) return vp_fail_memory();
    vp_scratch *outcome = NULL;
    vp_status status = vp_scratch_new(job, bytes, &outcome);
    if (status == VP_OK && !is_range) status = vp_scratch_write(job, outcome, 0, found, bytes);
    if (status == VP_OK) status = launch(job, tally, part, groups, outcome);
    if (status == VP_OK) status = vp_scratch_read(job, found, outcome, 0, bytes);
    if (status == VP_OK && !is_range) vp_tally_add(tally, found);
    const uint64_t *ends = found;
    for (size_t group = 0; status == VP_OK && is_range && group < groups; group++)
        vp_tally_widen(tally, ends[2 * group], ends[2 * group + 1]);
    free(found);
    return status;
}

vp_status vp_tally_on_device(vp_job *job, vp_tally *tally, const vp_region *region)
{
    if (vp_filter_real_type(job->filter) == VP_F64 && !job->device->info->has_f64)
        return vp_job_need_doubles(job);
    /* No launch has enough samples to overflow a counter. */
    int components = vp_filter_input_info(job->filter, 0)->components;
    int64_t shape[4];
    vp_region_run_shape(region, INT32_MAX / components, shape);
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(region, shape) && status == VP_OK; i++) {
        vp_region part = vp_region_tile(region, shape, i);
        status = scan_part(job, tally, &part, components);
    }
    return status;
}

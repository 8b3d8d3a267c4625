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
enum { GROUP = 256, TEAM = 32, STRETCH = 2048, SLOTS = 4096 };
typedef struct tally_plan {
    int64_t first[4], extent[4];
    uint64_t least, most, first_start, origin, scale;
    int64_t mode, masked, start_count, counters, shift, bits;
    int64_t slots, copy_bits;
} tally_plan;

enum { GROUPS_A_UNIT = 12, MOST_COPY_BITS = 3 };
/* For span_run(): the ends of so many groups are quick to fetch, and each takes so much at once. */
enum { MOST_SPANS = 256, SPAN_BYTES = GROUP * 64 };

static tally_plan plan_of(const vp_tally_rule *rule, const vp_region *part)
{
    bool narrow = vp_type_fits_float(rule->type);
    tally_plan plan = {
        .least = rule->least,
        .most = rule->most,
        .first_start = rule->starts[0],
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

typedef struct work {
    vp_job *job;
    vp_tally *tally;
    tally_plan plan;
    vp_scratch *starts, *outcome;
} work;

static vp_status launch(const work *all, const char *name, size_t items)
{
    const vp_tally_rule *rule = &all->tally->rule;
    size_t local_bytes = rule->mode == VP_TALLY_RANGE
                             ? sizeof(uint64_t) * 2 * GROUP
                             : sizeof(uint64_t) * (size_t)vp_divide_up(all->plan.slots, 2);
    const vp_argument arguments[] = {
        VP_BIND_INPUT("in", 0),
        VP_BIND_INPUT("mask", rule->mask),
        VP_BIND_SCRATCH("packed_starts", all->starts ? all->starts : all->outcome),
        VP_BIND_SCRATCH("outcome", all->outcome),
        VP_BIND_LOCAL("memory", local_bytes),
        VP_BIND_DATA("plan", &all->plan, sizeof all->plan),
        {0}};
    return vp_run_opencl(all->job,
                         &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_tally_text), name, arguments,
                                             .items = {items}, .group = {GROUP}});
}

static size_t groups_for(const vp_job *job, const vp_region *part, int components)
{
    int64_t stretches = vp_divide_up(part->size[0] * components, STRETCH) *
                        (vp_region_pixels(part) / part->size[0]);
    return (size_t)vp_least(vp_divide_up(stretches, GROUP / TEAM),
                            vp_most(1, job->device->info->compute_units) * GROUPS_A_UNIT);
}

static vp_status find_range(work *all, const vp_region *part, int components)
{
    vp_job *job = all->job;
    vp_view in;
    vp_status status = vp_job_read(job, 0, job->device, &in, &(vp_region){0});
    if (status != VP_OK) return status;
    const bool is_run = !all->tally->rule.mask && vp_region_is_run(part, &in.region);
    const int64_t spans = vp_divide_up(vp_region_pixels(part) * in.stride_bytes[0], SPAN_BYTES);
    const size_t groups =
        is_run ? (size_t)vp_least(spans, MOST_SPANS) : groups_for(job, part, components);
    const size_t bytes = groups * 2 * sizeof(uint64_t);
    uint64_t *ends = malloc(bytes);
    if (!ends) return vp_fail_memory();
    status = vp_scratch_new(job, bytes, &all->outcome);
    if (status == VP_OK) status = launch(all, is_run ? "span_run" : "tally", groups * GROUP);
    if (status == VP_OK) status = vp_scratch_read(job, ends, all->outcome, 0, bytes);
    for (size_t group = 0; status == VP_OK && group < groups; group++)
        vp_tally_widen(all->tally, ends[2 * group], ends[2 * group + 1]);
    free(ends);
    return status;
}

/* Of many counters, few are in use as a rule, and only those come to the host. */
static vp_status count(work *all, const vp_region *part, int components)
{
    vp_job *job = all->job;
    const uint32_t counters = all->tally->rule.counters;
    const size_t bytes = counters * sizeof(uint32_t);
    uint32_t bounds[2] = {counters, counters};
    vp_status status = vp_scratch_new(job, bytes + sizeof bounds, &all->outcome);
    if (status == VP_OK) status = launch(all, "clear", counters + 2);
    if (status == VP_OK) status = launch(all, "tally", groups_for(job, part, components) * GROUP);
    if (status == VP_OK && counters > SLOTS) status = launch(all, "bound", counters);
    if (status == VP_OK && counters > SLOTS)
        status = vp_scratch_read(job, bounds, all->outcome, bytes, sizeof bounds);
    if (status != VP_OK || bounds[1] == 0) return status;
    const size_t first = counters - bounds[0], used = bounds[1] - first;
    uint32_t *found = malloc(used * sizeof *found);
    if (!found) return vp_fail_memory();
    status = vp_scratch_read(job, found, all->outcome, first * sizeof *found, used * sizeof *found);
    if (status == VP_OK) vp_tally_add(all->tally, found, first, used);
    free(found);
    return status;
}

/* A lone start of digits is in the plan. */
static vp_status send_starts(work *all)
{
    const vp_tally_rule *rule = &all->tally->rule;
    if (rule->start_count == 1 && rule->mode <= VP_TALLY_DIGITS) return VP_OK;
    const size_t bytes =
        rule->start_count * (vp_key_bits(rule->type) == 64 ? sizeof(uint64_t) : sizeof(uint32_t));
    const vp_status status = vp_scratch_new(all->job, bytes, &all->starts);
    return status != VP_OK
               ? status
               : vp_scratch_write(all->job, all->starts, 0, all->tally->packed_starts, bytes);
}

vp_status vp_tally_on_device(vp_job *job, vp_tally *tally, const vp_region *region)
{
    if (vp_filter_real_type(job->filter) == VP_F64 && !job->device->info->has_f64)
        return vp_job_need_doubles(job);
    /* No launch has enough samples to overflow a counter. */
    int components = vp_filter_input_info(job->filter, 0)->components;
    int64_t shape[4];
    vp_region_run_shape(region, INT32_MAX / components, shape);
    work all = {job, tally};
    vp_status status = send_starts(&all);
    for (size_t i = 0; i < vp_region_tile_count(region, shape) && status == VP_OK; i++) {
        vp_region part = vp_region_tile(region, shape, i);
        all.plan = plan_of(&tally->rule, &part);
        status = (tally->rule.mode == VP_TALLY_RANGE ? find_range : count)(&all, &part, components);
    }
    return status;
}

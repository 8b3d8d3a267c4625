/* A model of a current server core and a discrete GPU. */
#include "Core/estimate.h"

#include "Core/cache.h"
#include "Core/checked.h"
#include "Core/geometry.h"

#include <string.h>

/* Rates are for a second. The first is by vector level. */
static const double CORE_OPERATIONS[] = {8e9, 20e9, 35e9};
static const double CORE_BYTES = 10e9, HOST_BYTES = 100e9;
static const double CORE_FRESH_BYTES = 4e9, HOST_FRESH_BYTES = 20e9;
static const double CORE_BUS_BYTES = 7e9, BUS_BYTES = 40e9;
static const double UNIT_OPERATIONS = 120e9, UNIT_BYTES = 15e9;
/* A transfer's first chunk overlaps with nothing, and its first bytes are copied by one thread. */
static const double CHUNK = 16 << 20, FIRST_BYTES = 1 << 20;
/* Fixed costs: a pass on the CPU, and gathering its threads; a launch, and one of a series that may
 * wait for each other's totals; a transfer, a tile's pass, and loading a cached program. */
static const double CPU_PASS_SECONDS = 3e-6, GATHER_SECONDS = 10e-6;
static const double LAUNCH_SECONDS = 20e-6, SERIES_SECONDS = 50e-6, MOVE_SECONDS = 15e-6;
static const double TILE_SECONDS = 100e-6, LOAD_SECONDS = 3e-3;
/* Transfers go through up to this much pinned memory, which is slow to get. */
static const double MOST_PINNED = 96 << 20, PINNING_BYTES = 2e9;
static const double TILES_A_ROOM = 4;

/* A GPU's memory is a fair measure of its speed. */
int64_t vp_large_samples(vp_card card)
{
    enum { FOR_EACH_MIB = 128, ALWAYS = 1 << 23 };
    return vp_least(ALWAYS, (int64_t)card.memory_mib * FOR_EACH_MIB);
}

static double samples_of(const vp_step *step)
{
    return (double)vp_region_pixels(&step->region) * step->filter->info.components;
}

static double bytes_of(const vp_step *step)
{
    return samples_of(step) * (double)vp_type_size(step->filter->info.type);
}

/* Each of several passes reads and writes about a float for each sample. */
static double traffic_of(const vp_step *step)
{
    const vp_filter *filter = step->filter;
    const vp_info *input = vp_filter_input_info(filter, 0);
    if (filter->outline.passes > 1 || !input) return samples_of(step) * 8 * filter->outline.passes;
    return bytes_of(step) + samples_of(step) * (double)vp_type_size(input->type);
}

static double bus_bytes(const vp_context *context)
{
    return fmin(BUS_BYTES, CORE_BUS_BYTES * context->threads);
}

static double move_seconds(const vp_context *context, double bytes)
{
    return MOVE_SECONDS + fmin(bytes, FIRST_BYTES) / CORE_BYTES + fmin(bytes, CHUNK) / BUS_BYTES +
           bytes / bus_bytes(context);
}

static double cpu_seconds(const vp_context *context, const vp_step *step, int threads,
                          double traffic)
{
    return samples_of(step) * step->filter->outline.cost /
               (CORE_OPERATIONS[context->simd] * threads) +
           traffic / fmin(HOST_BYTES, CORE_BYTES * threads);
}

static double gpu_seconds(const vp_step *step, int units, double traffic)
{
    return (traffic / UNIT_BYTES +
            samples_of(step) * step->filter->outline.cost / UNIT_OPERATIONS) /
           fmax(1, units);
}

double vp_step_cpu_seconds(const vp_context *context, const vp_step *step)
{
    return cpu_seconds(context, step, context->threads, traffic_of(step));
}

double vp_step_gpu_seconds(const vp_step *step, int units)
{
    return gpu_seconds(step, units, traffic_of(step));
}

/* Steps are fused only after they are placed. */
static bool will_fuse(const vp_plan *plan, const vp_step *step)
{
    const vp_step *before = vp_step_source(plan, step, 0);
    return step->filter->descriptor->flags & VP_FILTER_POINT && before && before->is_weighed &&
           before->readers == 1;
}

static bool is_at(const vp_step *step, vp_side side)
{
    if (step->runs) return vp_device_is_host(step->team->devices[0]) == (side == VP_ON_CPU);
    vp_image *image = step->filter->result;
    return side == VP_ON_CPU ? vp_image_is_on_host(image) : vp_image_is_on_device(image);
}

/* Adds the transfers between a weighed step and another, and returns the bytes of the GPU's. */
static double add_transfer(const vp_plan *plan, const vp_step *from, const vp_step *to,
                           vp_estimate *sum)
{
    const vp_step *other = from->is_weighed ? to : from;
    const double seconds = move_seconds(plan->pipeline->context, bytes_of(from));
    if (!is_at(other, VP_ON_CPU)) sum->seconds[VP_ON_CPU] += seconds;
    if (is_at(other, VP_ON_GPU)) return 0;
    sum->seconds[VP_ON_GPU] += seconds;
    if (!other->runs) sum->sending += seconds;
    if (!other->runs && other->filter->pixel_version > sum->kept_version)
        sum->kept_version = other->filter->pixel_version;
    return bytes_of(from);
}

static void add_step(const vp_plan *plan, const vp_step *step, vp_card card, vp_estimate *sum)
{
    const vp_filter *filter = step->filter;
    const vp_context *context = plan->pipeline->context;
    const vp_info *input = vp_filter_input_info(filter, 0);
    const vp_region whole = vp_info_region(&filter->info);
    const bool is_large =
        vp_region_pixels(&whole) * filter->info.components >= vp_large_samples(card);
    const int traits[] = {filter->info.type, input ? (int)input->type : 0, filter->info.size[2] > 1,
                          is_large ? (int)vp_least(filter->outline.radius[0], 17) : -1};
    const int64_t cost[] = {ilogb(1 + filter->outline.cost), (int64_t)sum->shape};
    sum->kinds = vp_hash(sum->kinds, filter->descriptor->name, strlen(filter->descriptor->name));
    sum->kinds = vp_hash(sum->kinds, traits, sizeof traits);
    sum->shape = vp_hash(sum->kinds, cost, sizeof cost);
    const bool fuses = will_fuse(plan, step);
    const double traffic = fuses ? 0 : traffic_of(step),
                 passes = fuses ? 0 : filter->outline.passes;
    sum->operations += samples_of(step) * filter->outline.cost + traffic;
    sum->programs += (int)fmin(2, passes);
    sum->seconds[VP_ON_CPU] +=
        CPU_PASS_SECONDS * passes +
        fmin(cpu_seconds(context, step, 1, traffic),
             cpu_seconds(context, step, context->threads, traffic) + GATHER_SECONDS * passes);
    sum->seconds[VP_ON_GPU] += gpu_seconds(step, card.units, traffic) +
                               (passes > 1 ? SERIES_SECONDS : LAUNCH_SECONDS) * passes;
}

vp_estimate vp_plan_estimate(const vp_plan *plan, vp_card card)
{
    const vp_context *context = plan->pipeline->context;
    vp_estimate sum = {VP_HASH_START};
    double moved = 0, received = 0, made = 0, largest = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        const vp_filter *filter = step->filter;
        for (int input = 0; step->runs && input < filter->input_count; input++) {
            const vp_step *from = vp_step_source(plan, step, input);
            if (!from || from->is_weighed == step->is_weighed) continue;
            const double bytes = add_transfer(plan, from, step, &sum);
            moved += bytes;
            if (from->is_weighed) received += bytes;
        }
        if (!step->is_weighed) continue;
        add_step(plan, step, card, &sum);
        if (vp_filter_passes_on(filter)) continue;
        if (step->readers == 0) sum.fetching += move_seconds(context, bytes_of(step));
        if (!will_fuse(plan, step)) made += bytes_of(step) * fmin(2, filter->outline.passes);
        largest = fmax(largest, bytes_of(step));
    }
    /* The pool hands the same few buffers out again. */
    const double fresh_bytes = fmin(HOST_FRESH_BYTES, CORE_FRESH_BYTES * context->threads);
    sum.at_first[VP_ON_CPU] = fmin(made, 3 * largest) / fresh_bytes;
    sum.at_first[VP_ON_GPU] = received / fresh_bytes + fmin(moved, MOST_PINNED) / PINNING_BYTES +
                              LOAD_SECONDS * sum.programs;
    return sum;
}

/* It errs on the safe side, as if no result were freed and any step needed two more images. */
double vp_plan_tiling_seconds(const vp_plan *plan, const vp_device_info *device, double room)
{
    double total = 0, largest = 0, seconds = 0, passes = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        const vp_filter *filter = step->filter;
        if (step->wanted) total += bytes_of(step);
        if (step->wanted)
            largest = fmax(
                largest, fmax(bytes_of(step),
                              samples_of(step) * (vp_type_fits_float(filter->info.type) ? 4 : 8)));
        if (!step->is_weighed) continue;
        passes += filter->outline.passes;
        if (filter->descriptor->flags & VP_FILTER_GLOBAL) seconds = INFINITY;
        /* The image between two passes goes through the host. */
        if (filter->outline.passes > 1)
            seconds += traffic_of(step) / bus_bytes(plan->pipeline->context);
    }
    total += 2 * largest;
    if (largest <= (double)device->max_buffer_bytes && total <= room) return 0;
    return room > 0 ? seconds + TILE_SECONDS * passes * TILES_A_ROOM * total / room : INFINITY;
}

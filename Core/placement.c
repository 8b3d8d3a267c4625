/* Chooses where each step of an update runs. */
#include "Core/plan.h"

#include "Core/budget.h"
#include "Core/geometry.h"
#include "Core/watch.h"

#include <string.h>

/* A rough model, of a current server core and a discrete GPU. It need only tell jobs of
 * milliseconds, for which starting OpenCL would be the whole cost, from jobs of seconds. */
static const double CORE_OPERATIONS[] = {8e9, 20e9, 35e9}; /* a second, by vector level */
static const double CORE_BYTES = 10e9, HOST_BYTES = 80e9, BUS_BYTES = 12e9;
static const double GPU_UNIT_OPERATIONS = 60e9, GPU_BYTES = 300e9;
static const int ASSUMED_GPU_UNITS = 40;
static const double START_SECONDS = 0.7, STEP_SECONDS = 100e-6, NEXT_START_SECONDS = 0.3;
static const double TILES_A_ROOM = 4;
/* What a pass loses when devices have to exchange halos and wait for each other. */
static const double EXCHANGE_SECONDS = 1e-3;
/* A driver takes some hundreds of MiB for itself, which would dwarf a smaller budget. */
static const size_t LEAST_MEMORY_TO_START = 1 << 30;

static double samples_of(const vp_step *step)
{
    return (double)vp_region_pixels(&step->region) * step->filter->info.components;
}

static double bytes_of(const vp_step *step)
{
    return samples_of(step) * (double)vp_type_size(step->filter->info.type);
}

/* Each pass reads and writes about a float for each sample. */
static double traffic_of(const vp_step *step)
{
    return samples_of(step) * 8 * step->filter->outline.passes;
}

static double cpu_seconds(const vp_context *context, const vp_step *step)
{
    return samples_of(step) * step->filter->outline.cost /
               (CORE_OPERATIONS[context->simd] * context->threads) +
           traffic_of(step) / fmin(HOST_BYTES, CORE_BYTES * context->threads);
}

/* Steps without a device yet are `auto`'s. They go to one place together. */
static bool undecided(const vp_step *step)
{
    return step->runs && !step->team;
}

static bool on_host(const vp_step *step)
{
    if (step->runs) return step->team && vp_device_is_host(step->team->devices[0]);
    return !vp_image_is_on_device(step->filter->result);
}

static double gpu_seconds(const vp_step *step, int units)
{
    return traffic_of(step) / GPU_BYTES +
           samples_of(step) * step->filter->outline.cost / (GPU_UNIT_OPERATIONS * units);
}

/* How much sooner a started GPU would finish than the CPU, with the transfers that each needs. */
static double seconds_saved(const vp_plan *plan, int units)
{
    double saved = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        const vp_filter *filter = step->filter;
        if (!step->runs) continue;
        for (int input = 0; input < filter->input_count; input++) {
            if (!vp_port_producer(&filter->inputs[input])) continue;
            const vp_step *from = vp_plan_step(plan, filter->inputs[input].source->producer);
            if (undecided(step) == undecided(from)) continue;
            saved += (on_host(undecided(step) ? from : step) ? -1 : 1) * bytes_of(from) / BUS_BYTES;
        }
        if (!undecided(step)) continue;
        if (step->readers == 0 && !vp_filter_passes_on(filter)) saved -= bytes_of(step) / BUS_BYTES;
        saved += cpu_seconds(plan->pipeline->context, step) - gpu_seconds(step, units) -
                 STEP_SECONDS * filter->outline.passes;
    }
    return saved;
}

/* What tiles would cost on top, if `room` does not hold the images: infinite if they cannot do. It
 * errs on the safe side, as if no result were freed and any step needed two more images. */
static double tiling_seconds(const vp_plan *plan, const vp_device_info *device, double room)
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
        if (!undecided(step)) continue;
        passes += filter->outline.passes;
        if (filter->descriptor->flags & VP_FILTER_GLOBAL) seconds = INFINITY;
        /* The image between two passes goes through the host. */
        if (filter->outline.passes > 1) seconds += traffic_of(step) / BUS_BYTES;
    }
    total += 2 * largest;
    if (largest <= (double)device->max_buffer_bytes && total <= room) return 0;
    return room > 0 ? seconds + STEP_SECONDS * passes * TILES_A_ROOM * total / room : INFINITY;
}

static double in_use(vp_context *context, const vp_device_info *info)
{
    double bytes = 0;
    pthread_mutex_lock(&context->lock);
    for (vp_device *device = context->opened; device; device = device->next)
        if (device->info == info) bytes += (double)vp_pool_used(&device->pool);
    pthread_mutex_unlock(&context->lock);
    return bytes;
}

static bool can_run_anything(const vp_plan *plan, const vp_survey *survey, size_t index)
{
    const vp_device_info *device = &survey->devices[index];
    return strcmp(device->kind, "gpu") == 0 && device->has_f64 && device->is_exact &&
           index < VP_MAX_DEVICES && !(plan->spared >> index & 1);
}

/* The survey's GPU that would save the most time, or VP_DEVICE_CPU. */
static int best_gpu(const vp_plan *plan, const vp_survey *survey)
{
    vp_context *context = plan->pipeline->context;
    int best = VP_DEVICE_CPU;
    double most = 0;
    for (size_t i = 0; i < survey->count; i++) {
        const vp_device_info *device = &survey->devices[i];
        if (!can_run_anything(plan, survey, i)) continue;
        double room = fmin(0.8 * (double)device->memory_bytes, (double)context->device_memory) -
                      in_use(context, device);
        double saved =
            seconds_saved(plan, device->compute_units) - tiling_seconds(plan, device, room);
        if (saved > most) best = (int)i, most = saved;
    }
    return best;
}

/* Adds GPUs of the first one's model, for as long as each saves more than it costs to start. */
static void add_twins(const vp_plan *plan, const vp_survey *survey, vp_device_list *list)
{
    const vp_device_info *first = &survey->devices[list->entries[0]];
    double alone = 0, exchanges = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        if (!undecided(step)) continue;
        if (step->filter->descriptor->flags & VP_FILTER_GLOBAL) return;
        alone += gpu_seconds(step, first->compute_units);
        exchanges += EXCHANGE_SECONDS * step->filter->outline.passes;
    }
    for (size_t i = 0; i < survey->count; i++)
        if ((int)i != list->entries[0] && can_run_anything(plan, survey, i) &&
            strcmp(survey->devices[i].name, first->name) == 0 &&
            alone / list->count - alone / (list->count + 1) > NEXT_START_SECONDS + exchanges)
            list->entries[list->count++] = (int)i;
}

static vp_device_list choose_automatically(const vp_plan *plan)
{
    vp_context *context = plan->pipeline->context;
    vp_device_list list = {1, {VP_DEVICE_CPU}};
    double saved = seconds_saved(plan, ASSUMED_GPU_UNITS);
    if (saved <= 0) return list;
    bool has_memory = vp_pool_limit(&context->cpu.pool) >= LEAST_MEMORY_TO_START;
    /* Start OpenCL once it would have paid for itself, in this update or over many. */
    pthread_mutex_lock(&context->lock);
    context->seconds_forgone += saved;
    bool worth_starting =
        context->opened || (context->seconds_forgone > START_SECONDS && has_memory);
    pthread_mutex_unlock(&context->lock);
    const vp_survey *survey;
    if (!worth_starting || vp_context_survey(context, &survey) != VP_OK) return list;
    list.entries[0] = best_gpu(plan, survey);
    if (list.entries[0] != VP_DEVICE_CPU) add_twins(plan, survey, &list);
    return list;
}

static vp_status automatic_team(const vp_plan *plan, vp_team **team)
{
    vp_context *context = plan->pipeline->context;
    vp_device_list list = choose_automatically(plan);
    if (list.entries[0] != VP_DEVICE_CPU) {
        if (vp_context_team(context, &list, team) == VP_OK) return VP_OK;
        vp_warn(plan->order[plan->count - 1]->filter, "running on the CPU: %s", vp_last_error());
    }
    return vp_context_team(context, &(vp_device_list){1, {VP_DEVICE_CPU}}, team);
}

/* Beside a GPU, the CPU's piece of a short update would save less than the exchanges cost. */
static bool cpu_would_hinder(const vp_plan *plan, const vp_team *team)
{
    double share = vp_team_share_beside_gpu(team), gain = 0;
    for (size_t i = 0; i < plan->count && share > 0; i++) {
        const vp_step *step = plan->order[i];
        if (step->runs && !(step->filter->descriptor->flags & (VP_FILTER_HOST | VP_FILTER_POINT)))
            gain += share * share * cpu_seconds(plan->pipeline->context, step) -
                    EXCHANGE_SECONDS * step->filter->outline.passes;
    }
    return share > 0 && gain <= 0;
}

/* Leaves a list that a filter with kernels as text can use. */
static vp_status keep_opencl(vp_context *context, vp_device_list *list)
{
    vp_device_list given = *list;
    if (given.entries[0] == VP_DEVICE_AUTO) {
        vp_status status =
            vp_context_expand(context, &(vp_device_list){1, {VP_DEVICE_OPENCL}}, list);
        list->count = 1;
        return status == VP_OK
                   ? VP_OK
                   : vp_fail(status, "it needs OpenCL. %s", vp_context_device_advice(context));
    }
    list->count = 0;
    for (int i = 0; i < given.count; i++)
        if (given.entries[i] != VP_DEVICE_CPU) list->entries[list->count++] = given.entries[i];
    return list->count > 0
               ? VP_OK
               : vp_fail(VP_ERR_UNSUPPORTED, "its kernel is OpenCL text, which the device 'cpu' "
                                             "cannot run; use device=opencl or auto");
}

static vp_status place_by_name(const vp_plan *plan, vp_step *step)
{
    vp_context *context = plan->pipeline->context;
    const char *own = vp_get_text(step->filter, "device");
    for (const vp_filter *filter = step->filter->whole; filter && !own; filter = filter->whole)
        own = vp_get_text(filter, "device");
    vp_device_list list = context->devices, expanded;
    if (!own && context->bad_devices) return vp_fail(VP_ERR_ARGUMENT, "%s", context->bad_devices);
    vp_status status = own ? vp_device_list_parse(own, &list) : VP_OK;
    if (status == VP_OK) status = vp_context_expand(context, &list, &expanded);
    if (status != VP_OK) return own ? vp_filter_blame(step->filter, status) : status;
    unsigned flags = step->filter->descriptor->flags;
    if (flags & VP_FILTER_HOST) expanded = (vp_device_list){1, {VP_DEVICE_CPU}};
    if (flags & VP_FILTER_OPENCL) status = keep_opencl(context, &expanded);
    if (status != VP_OK) return vp_filter_blame(step->filter, status);
    if (flags & VP_FILTER_GLOBAL || step->filter->is_single) expanded.count = 1;
    if (expanded.entries[0] == VP_DEVICE_AUTO) return VP_OK;
    status = vp_context_team(context, &expanded, &step->team);
    if (status != VP_OK || !cpu_would_hinder(plan, step->team)) return status;
    list.count = 0;
    for (int i = 0; i < expanded.count; i++)
        if (expanded.entries[i] != VP_DEVICE_CPU) list.entries[list.count++] = expanded.entries[i];
    return vp_context_team(context, &list, &step->team);
}

vp_status vp_plan_place(vp_plan *plan)
{
    const vp_context *context = plan->pipeline->context;
    if (context->bad_simd) return vp_fail(VP_ERR_ARGUMENT, "%s", context->bad_simd);
    double total = 0;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        if (!step->runs) continue;
        vp_status status = place_by_name(plan, step);
        if (status != VP_OK) return status;
        step->share = cpu_seconds(context, step);
        total += step->share;
    }
    vp_team *automatic = NULL;
    vp_status status = automatic_team(plan, &automatic);
    if (status != VP_OK) return status;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        if (undecided(step)) step->team = automatic;
        if (step->runs) step->share /= total;
    }
    plan->automatic = automatic;
    for (size_t i = 0; i < plan->count; i++)
        plan->order[i]->keeps = plan->order[i]->must_keep || plan->order[i]->keeps_if_room;
    vp_plan_fuse(plan);
    if (context->watch && plan->squeeze == 0) plan->squeeze = context->watch->squeeze;
    plan->tiled = plan->squeeze > 0 || !vp_budget_holds_whole(plan);
    if (!plan->tiled) return VP_OK;
    /* Nothing will be kept merely because it might be of use, so more can be fused. */
    for (size_t i = 0; i < plan->count; i++) plan->order[i]->keeps = plan->order[i]->must_keep;
    vp_plan_fuse(plan);
    return VP_OK;
}

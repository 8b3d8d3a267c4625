/* Chooses where each step of an update runs. */
#include "Core/plan.h"

#include "Core/budget.h"
#include "Core/geometry.h"
#include "Core/history.h"
#include "Core/watch.h"

#include <string.h>

static const double NEXT_START_SECONDS = 0.3;
/* What a pass loses when devices have to exchange halos and wait for each other. */
static const double EXCHANGE_SECONDS = 1e-3;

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
    return vp_suits_auto(&survey->devices[index]) && index < VP_MAX_DEVICES &&
           !(plan->spared >> index & 1) && vp_context_takes(plan->pipeline->context, survey, index);
}

/* The survey's quickest GPU, or VP_DEVICE_CPU if each would use up the margin. */
static int best_gpu(const vp_plan *plan, const vp_survey *survey, vp_leaning leaning)
{
    vp_context *context = plan->pipeline->context;
    int best = VP_DEVICE_CPU;
    double least = leaning.margin;
    for (size_t i = 0; i < survey->count; i++) {
        const vp_device_info *device = &survey->devices[i];
        if (!can_run_anything(plan, survey, i)) continue;
        double room = fmin(0.8 * (double)device->memory_bytes, (double)context->device_memory) -
                      in_use(context, device);
        double extra = vp_plan_tiling_seconds(plan, device, room);
        for (size_t k = 0; k < plan->count && device->compute_units != leaning.units; k++)
            if (plan->order[k]->is_weighed)
                extra += vp_step_gpu_seconds(plan->order[k], device->compute_units) -
                         vp_step_gpu_seconds(plan->order[k], leaning.units);
        if (extra < least) best = (int)i, least = extra;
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
        if (!step->is_weighed) continue;
        if (step->filter->descriptor->flags & VP_FILTER_GLOBAL) return;
        alone += vp_step_gpu_seconds(step, first->compute_units);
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
    const vp_leaning leaning = vp_history_consult(plan);
    const vp_survey *survey;
    if (leaning.margin <= 0 || vp_context_survey(context, &survey) != VP_OK) return list;
    bool has_gpu = false;
    for (size_t i = 0; i < survey->count; i++) has_gpu |= vp_suits_auto(&survey->devices[i]);
    if (!has_gpu) vp_history_note_no_gpu(context);
    list.entries[0] = best_gpu(plan, survey, leaning);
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
        vp_history_note_failure(context);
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
            gain += share * share * vp_step_cpu_seconds(plan->pipeline->context, step) -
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
        step->share = vp_step_cpu_seconds(context, step);
        total += step->share;
        step->is_weighed = !step->team;
    }
    vp_team *automatic = NULL;
    vp_status status = automatic_team(plan, &automatic);
    if (status != VP_OK) return status;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        if (step->is_weighed) step->team = automatic;
        if (step->runs) step->share /= total;
    }
    plan->automatic = automatic;
    for (size_t i = 0; i < plan->count; i++)
        plan->order[i]->keeps = plan->order[i]->must_keep || plan->order[i]->keeps_if_room;
    vp_plan_fuse(plan);
    if (context->watch && plan->squeeze == 0) plan->squeeze = context->watch->squeeze;
    plan->tiled = plan->squeeze > 0 || !vp_budget_holds_whole(plan) || plan->pipeline->company;
    if (!plan->tiled) return VP_OK;
    /* Nothing will be kept merely because it might be of use, so more can be fused. */
    for (size_t i = 0; i < plan->count; i++) plan->order[i]->keeps = plan->order[i]->must_keep;
    vp_plan_fuse(plan);
    return VP_OK;
}

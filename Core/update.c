/* The ways to ask for an update. Each is the same three passes, with other targets. */
#include "Core/plan.h"

#include "Core/geometry.h"
#include "Core/ranks.h"
#include "Core/stages.h"

#include <string.h>

/* Each halves the room. The first few also make more images spill. */
enum { LEAST_SQUEEZES = 2, MOST_SQUEEZES = 16 };

typedef struct request {
    vp_filter *filter; /* NULL: every writer and measuring step */
    const vp_region *region;
    vp_info *info;
    vp_image *into;
    double *host_to_host_ms, *compute_ms;
    bool only_looks; /* no filter runs */
} request;

static vp_status run_plan(vp_plan *plan)
{
    vp_status status = vp_plan_request(plan);
    if (status == VP_OK) status = vp_plan_place(plan);
    status = vp_ranks_agree(plan->pipeline, status);
    return status == VP_OK ? vp_plan_execute(plan) : status;
}

static void keep_sources(vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (vp_filter_is_source(plan->order[i]->filter) && !plan->order[i]->filter->whole)
            vp_plan_step(plan, plan->order[i]->filter->producer)->keeps_if_room = true;
}

static vp_status give_info(vp_plan *plan, const request *asked)
{
    (void)plan;
    if (!asked->info) return VP_OK;
    if (asked->info->struct_size != sizeof *asked->info)
        return vp_fail(VP_ERR_ARGUMENT, "the vp_info to fill in must start from vp_info_make()");
    *asked->info = asked->filter->info;
    return VP_OK;
}

static vp_status copy_of(const vp_filter *producer, const vp_region *region, vp_image **copy)
{
    vp_info info = vp_info_crop(&producer->info, region);
    vp_image *made = vp_image_make(producer->pipeline->context, &info);
    if (!made) return VP_ERR_MEMORY;
    int64_t index[4];
    for (int axis = 0; axis < 4; axis++)
        index[axis] = region->index[axis] - producer->result_region.index[axis];
    vp_status status = vp_image_copy(made, producer->result, index);
    if (status == VP_OK) *copy = vp_image_retain(made);
    vp_image_release(made);
    return status;
}

static vp_status give_region(vp_plan *plan, const request *asked)
{
    vp_filter *filter = asked->filter, *producer = filter->producer;
    vp_region region = asked->region ? *asked->region : vp_info_region(&filter->info);
    vp_status status = vp_filter_blame(filter, vp_region_check(&region, &filter->info));
    if (status != VP_OK) return status;
    keep_sources(plan);
    /* What is asked of a writer or measuring step is its work, not the image that it passes on. */
    vp_plan_step(plan, producer)->keeps_if_room = true;
    vp_plan_step(plan, producer)->must_keep = !vp_filter_passes_on(filter) || asked->region;
    vp_plan_want(plan, filter, &region);
    status = run_plan(plan);
    if (status != VP_OK || !producer->result || vp_region_equal(&region, &producer->result_region))
        return status;

    return copy_of(producer, &region, &filter->part);
}

static vp_status check_target(const vp_info *result, const vp_info *target)
{
    if (memcmp(result->size, target->size, sizeof result->size) == 0 &&
        result->type == target->type && result->components == target->components)
        return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT,
                   "its result is %s pixels of %d %s, but the target is %s of %d %s",
                   vp_size_text(result->size).text, result->components, vp_type_name(result->type),
                   vp_size_text(target->size).text, target->components, vp_type_name(target->type));
}

static vp_status deliver(const vp_filter *producer, vp_image *into)
{
    if (producer->result == into) return vp_image_to_host(into);
    const vp_region *whole = &producer->result_region;
    vp_image *between = NULL;
    vp_status status =
        vp_image_shares_memory(producer->result, into) ? copy_of(producer, whole, &between) : VP_OK;
    if (status == VP_OK)
        status = vp_image_copy(into, between ? between : producer->result, whole->index);
    vp_image_release(between);
    return status;
}

static vp_status give_into(vp_plan *plan, const request *asked)
{
    vp_filter *filter = asked->filter, *producer = filter->producer;
    vp_image *into = asked->into;
    vp_status status = vp_filter_blame(filter, check_target(&filter->info, &into->info));
    if (status != VP_OK) return status;
    vp_region whole = vp_info_region(&filter->info);
    keep_sources(plan);
    vp_plan_want(plan, filter, &whole);
    plan->into_filter = producer;
    plan->into = into;
    status = run_plan(plan);
    if (status == VP_OK) status = deliver(producer, into);
    vp_image_drop_copies(into);
    /* The caller may change its memory at any time, so that cannot be a kept result. */
    if (!vp_plan_step(plan, producer)->keeps) vp_filter_drop_result(producer);
    if (status == VP_OK) into->info = filter->info;
    into->modified = vp_tick();
    return status;
}

static vp_status run_all(vp_plan *plan, const request *asked)
{
    (void)asked;
    for (size_t i = 0; i < plan->pipeline->count; i++)
        if (!plan->steps[i].filter)
            vp_warn(plan->pipeline->filters[i],
                    "no writer or measuring step uses its result, so it does not run");
    return run_plan(plan);
}

static vp_status explain(vp_plan *plan, const request *asked)
{
    (void)asked;
    vp_status status = vp_plan_request(plan);
    if (status == VP_OK) status = vp_plan_place(plan);
    return status == VP_OK ? vp_plan_explain(plan) : status;
}

static vp_status fetch_sources(vp_plan *plan, const request *asked)
{
    (void)asked;
    plan->sinks = VP_SINKS_NEVER;
    for (size_t i = 0; i < plan->count; i++) {
        vp_filter *filter = plan->order[i]->filter;
        vp_region whole = vp_info_region(&filter->info);
        vp_plan_step(plan, filter->producer)->must_keep |= vp_filter_is_source(filter);
        if (vp_filter_is_source(filter)) vp_plan_want(plan, filter, &whole);
    }
    vp_status status = run_plan(plan);
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        const vp_filter *filter = plan->order[i]->filter;
        if (!vp_filter_is_source(filter)) continue;
        filter = filter->producer;
        status = vp_image_to_host(filter->result);
        vp_image_drop_copies(filter->result);
    }
    return status;
}

/* The running steps' totals, each shared among its devices. */
static double kernel_ns(const vp_plan *plan)
{
    double total = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->order[i]->runs)
            total += (double)plan->order[i]->filter->nanoseconds / plan->order[i]->team->count;
    return total;
}

static vp_status time_filters(vp_plan *plan, const request *asked)
{
    plan->sinks = VP_SINKS_REHEARSE;
    for (size_t i = 0; i < plan->count; i++)
        if (!vp_filter_is_source(plan->order[i]->filter))
            vp_filter_drop_result(plan->order[i]->filter);
    vp_status status = vp_plan_request(plan);
    if (status == VP_OK) status = vp_plan_place(plan);
    if (status != VP_OK) return status;

    const vp_counters *counters = &plan->pipeline->context->counters;
    int64_t transfers = counters->transfer_ns, start = vp_nanoseconds() - counters->compile_ns;
    double kernels = -kernel_ns(plan);
    status = vp_plan_execute(plan);
    double wall = (double)(vp_nanoseconds() - counters->compile_ns - start);
    /* Where transfers overlap with kernels, taking them off would leave too little. */
    double least = fmin(wall, kernels + kernel_ns(plan));
    if (asked->host_to_host_ms) *asked->host_to_host_ms = wall / 1e6;
    if (asked->compute_ms)
        *asked->compute_ms = fmax(least, wall - (double)(counters->transfer_ns - transfers)) / 1e6;
    return status;
}

static bool is_sink(const vp_filter *filter)
{
    return vp_filter_passes_on(filter) || filter->descriptor->flags & VP_FILTER_TRANSFORM;
}

static vp_status add_sinks(vp_plan *plan)
{
    vp_pipeline *pipeline = plan->pipeline;
    if (pipeline->lacks_step != VP_OK) return vp_fail(pipeline->lacks_step, "%s", pipeline->lack);
    vp_status status = VP_OK;
    for (size_t i = 0; i < pipeline->count && status == VP_OK; i++)
        if (is_sink(pipeline->filters[i])) status = vp_plan_add(plan, pipeline->filters[i]);
    if (status == VP_OK && plan->count == 0)
        return vp_fail(
            VP_ERR_ARGUMENT,
            "nothing to do: end the pipeline with write, or a measuring step such as statistics");
    return status;
}

static void mark_outcome(const vp_plan *plan, const request *asked, vp_status status)
{
    for (size_t i = 0; i < plan->pipeline->count; i++) {
        vp_filter *filter = plan->pipeline->filters[i];
        if (status == VP_OK && plan->steps[i].filter) filter->failed = false;
        if (status != VP_OK && (asked->filter ? filter == asked->filter : is_sink(filter)))
            filter->failed = true;
    }
}

/* A driver that allocates a buffer at its first use refuses the launch, and no pool learns of it.
 */
static void free_idle_buffers(const vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const vp_team *team = plan->order[i]->team;
        for (int k = 0; team && k < team->count; k++) vp_pool_empty(&team->devices[k]->pool);
    }
}

/* Whether another try, set up in `next`, could succeed where this one has failed. */
static bool can_retry(const vp_plan *plan, vp_status status, vp_plan *next)
{
    if (!plan->automatic || plan->hopeless || status == VP_OK || status == VP_ERR_CANCELLED)
        return false;
    *next = (vp_plan){.squeeze = plan->squeeze, .spared = plan->spared};
    if (status == VP_ERR_MEMORY &&
        ++next->squeeze <= (plan->at_smallest ? LEAST_SQUEEZES : MOST_SQUEEZES))
        return true;
    if (plan->pipeline->company) return false;
    *next = (vp_plan){.spared = plan->spared};
    for (int i = 0; i < plan->automatic->count; i++) {
        const vp_device *device = plan->automatic->devices[i];
        if (!vp_device_is_host(device) &&
            (atomic_load(&device->lost) || status == VP_ERR_MEMORY || status == VP_ERR_UNSUPPORTED))
            next->spared |= (uint64_t)1 << (device->info - device->context->survey->devices);
    }
    if (next->spared == plan->spared) return false;
    vp_warn(plan->order[plan->count - 1]->filter, "moving the work to another device after: %s",
            vp_last_error());
    return true;
}

static vp_status run_stage(vp_plan *plan)
{
    vp_status status = run_plan(plan);
    vp_plan_mark_carried(plan);
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        const vp_filter *filter = plan->order[i]->filter;
        if (plan->order[i]->is_in_stage && filter->descriptor->flags & VP_FILTER_TRANSFORM &&
            !vp_filter_publisher(filter)->has_transform)
            status =
                vp_filter_blame(filter, vp_fail(VP_ERR_ARGUMENT, "it has published no transform"));
    }
    return status;
}

typedef vp_status serve_function(vp_plan *plan, const request *asked);

static vp_status attempt(vp_plan *plan, vp_pipeline *pipeline, const request *asked,
                         serve_function *serve)
{
    if (pipeline->company) pipeline->company->verdict = VP_OK;
    vp_status status = vp_plan_start(plan, pipeline);
    if (status == VP_OK)
        status = asked->filter ? vp_plan_add(plan, asked->filter) : add_sinks(plan);
    for (size_t i = 0; i < plan->count && !asked->only_looks; i++) {
        vp_image_release(plan->order[i]->filter->part);
        plan->order[i]->filter->part = NULL;
    }
    plan->keeps_sources = asked->filter;
    if (status == VP_OK)
        status =
            !asked->only_looks && vp_plan_make_stage(plan) ? run_stage(plan) : serve(plan, asked);
    if (asked->only_looks) return status;
    status = vp_ranks_agree(pipeline, status);
    mark_outcome(plan, asked, status);
    return status;
}

static vp_status update(vp_pipeline *pipeline, const request *asked, serve_function *serve)
{
    if (pipeline->updating) return vp_pipeline_note(pipeline, vp_fail_updating());
    if (pipeline->company && !asked->only_looks && serve != run_all)
        return vp_pipeline_note(pipeline, vp_fail(VP_ERR_UNSUPPORTED,
                                                  "no rank has a whole result, so a pipeline with "
                                                  "ranks is updated only by vp_pipeline_run()"));
    pipeline->updating = true;
    pipeline->thread = pthread_self();
    vp_status status = VP_OK;
    vp_context *context = pipeline->context;
    const bool counts = !asked->only_looks && !pipeline->outer;
    if (counts) vp_threads_share(context->thread_pool, 1);
    vp_plan next = {0};
    for (bool again = true; again;) {
        vp_plan plan = next;
        status = attempt(&plan, pipeline, asked, serve);
        if (status == VP_ERR_MEMORY) free_idle_buffers(&plan);
        if (status == VP_ERR_MEMORY) vp_pipeline_drop_carried(pipeline, NULL);
        const bool has_staged = status == VP_OK && plan.is_stage;
        if (has_staged) next = (vp_plan){.spared = plan.spared};
        again = has_staged || can_retry(&plan, status, &next);
        pipeline->is_resuming |= has_staged;
        next.reported = plan.reported;
        next.staged = has_staged ? (1 + plan.staged) / 2 : plan.staged;
        vp_plan_free(&plan);
    }
    if (pipeline->is_resuming || status != VP_OK)
        vp_pipeline_drop_carried(pipeline, status == VP_OK ? asked->filter : NULL);
    pipeline->is_resuming = false;
    if (counts) vp_threads_share(context->thread_pool, -1);
    /* A cancellation that came too late to stop this update is not meant for the next. */
    if (status != VP_OK || !asked->only_looks) atomic_store(&pipeline->cancel, false);
    pipeline->updating = false;
    return vp_pipeline_note(pipeline, status);
}

vp_status vp_update_region(vp_filter *filter, const vp_region *region)
{
    if (!filter) return vp_fail_null();
    return update(filter->pipeline, &(request){filter, .region = region}, give_region);
}

vp_status vp_update(vp_filter *filter)
{
    return vp_update_region(filter, NULL);
}

vp_status vp_update_info(vp_filter *filter, vp_info *info)
{
    if (!filter) return vp_fail_null();
    return update(filter->pipeline, &(request){filter, .info = info, .only_looks = true},
                  give_info);
}

vp_status vp_output_into(vp_filter *filter, vp_image *target)
{
    if (!filter) return vp_fail_null();
    if (!target) return vp_pipeline_note(filter->pipeline, vp_fail_null());
    /* The target may be a result that the update replaces. */
    vp_image_retain(target);
    vp_status status = update(filter->pipeline, &(request){filter, .into = target}, give_into);
    vp_image_release(target);
    return status;
}

vp_status vp_pipeline_run(vp_pipeline *pipeline)
{
    return pipeline ? update(pipeline, &(request){0}, run_all) : vp_fail_null();
}

const char *vp_pipeline_explain(vp_pipeline *pipeline)
{
    return pipeline && update(pipeline, &(request){.only_looks = true}, explain) == VP_OK
               ? pipeline->explanation
               : NULL;
}

vp_status vp_pipeline_time(vp_pipeline *pipeline, double *host_to_host_ms, double *compute_ms)
{
    if (!pipeline) return vp_fail_null();
    request asked = {0};
    asked.host_to_host_ms = host_to_host_ms;
    asked.compute_ms = compute_ms;
    vp_status status = update(pipeline, &asked, fetch_sources);
    if (status != VP_OK) return status;
    pipeline->context->timers++;
    status = update(pipeline, &asked, time_filters);
    pipeline->context->timers--;
    return status;
}

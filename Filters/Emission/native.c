/* List-mode OSEM on the host's threads, which share one error image. Each reads its own events from
 * the file, a few at a time. */
#include "Core/checked.h"
#include "Core/machine.h"
#include "Core/pipeline.h"
#include "Core/threads.h"
#include "bundle.h"

#include <stdlib.h>

enum { EVENTS_AN_ITEM = 1024, VOXELS_AN_ITEM = 1 << 16 };

typedef struct work {
    const vp_osem_problem *problem;
    int64_t voxels;
    const vp_bundle_loops *loops;
    const float *sensitivity;
    float *image;
    _Atomic uint64_t *errors; /* zeros between subsets */
    vp_crossings *paths;      /* room for one for each worker */
    size_t longest_path;
    int subsets_done;
    int64_t first, count; /* the subset's events */
    bool judges;          /* they are only projected forward, for these two: */
    _Atomic int64_t used, log_sum;
} work;

static vp_status take_events(void *user, size_t item, int worker)
{
    work *all = user;
    int64_t done = (int64_t)item * EVENTS_AN_ITEM,
            count = vp_least(EVENTS_AN_ITEM, all->count - done);
    int64_t used = 0, log_sum = 0;
    vp_bundle bundle = {.path = all->paths + (size_t)worker * all->longest_path};
    pet_event events[EVENTS_AN_ITEM];
    vp_status status =
        vp_osem_progress(all->problem, all->subsets_done + (double)done / (double)all->count);
    if (status == VP_OK)
        status = vp_list_read(&all->problem->file, all->first + done, count, events);
    for (int64_t first = 0; first < count && status == VP_OK; first += VP_BUNDLE) {
        for (int i = 0; i < VP_BUNDLE; i++)
            bundle.rays[i] =
                first + i < count ? pet_trace(events[first + i], all->problem->grid) : (pet_ray){0};
        all->loops->project(&bundle, all->image);
        if (!all->judges) all->loops->backproject(&bundle, all->errors);
        for (int i = 0; i < VP_BUNDLE && all->judges; i++) {
            if (!pet_is_explained(bundle.means[i])) continue;
            used++;
            log_sum += pet_log_term(bundle.means[i], bundle.rays[i].mm);
        }
    }
    all->used += used;
    all->log_sum += log_sum;
    return status;
}

/* Before the first subset, it makes the image to start from. */
static vp_status update_voxels(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    int64_t first = (int64_t)item * VOXELS_AN_ITEM,
            end = vp_least(all->voxels, first + VOXELS_AN_ITEM);
    float subsets = (float)all->problem->subsets;
    for (int64_t i = first; i < end; i++) {
        all->image[i] =
            all->subsets_done == 0
                ? (float)(all->sensitivity[i] > 0)
                : pet_activity(atomic_load_explicit(all->errors + i, memory_order_relaxed),
                               all->sensitivity[i], subsets);
        atomic_store_explicit(all->errors + i, 0, memory_order_relaxed);
    }
    return VP_OK;
}

static vp_status share_out(work *all, int64_t count, int64_t each, vp_work_callback *callback)
{
    const vp_context *context = all->problem->filter->pipeline->context;
    return vp_threads_run(context->thread_pool, context->threads, (size_t)vp_divide_up(count, each),
                          callback, all);
}

static vp_status iterate(work *all, vp_osem_result *result)
{
    const vp_osem_problem *problem = all->problem;
    vp_status status = share_out(all, all->voxels, VOXELS_AN_ITEM, update_voxels);
    while (all->subsets_done < (problem->iterations + 1) * problem->subsets && status == VP_OK) {
        all->first = vp_osem_first(problem, all->subsets_done % problem->subsets);
        all->count = vp_osem_count(problem, all->subsets_done % problem->subsets);
        all->judges = all->subsets_done >= problem->iterations * problem->subsets;
        all->used = all->log_sum = 0;
        status = share_out(all, all->count, EVENTS_AN_ITEM, take_events);
        all->subsets_done++;
        if (all->judges) {
            result->used += all->used;
            result->log_sum += (double)all->log_sum / PET_LOG_UNIT;
        } else if (status == VP_OK) {
            status = share_out(all, all->voxels, VOXELS_AN_ITEM, update_voxels);
        }
    }
    return status;
}

vp_status vp_osem_natively(const vp_osem_problem *problem, vp_osem_result *result)
{
    vp_context *context = problem->filter->pipeline->context;
    const int *size = problem->grid.size;
    int64_t start = vp_nanoseconds();
    work all = {problem, (int64_t)size[0] * size[1] * size[2],
                VP_FOR_CONTEXT(vp_bundle_loops, context),
                .longest_path = (size_t)size[0] + (size_t)size[1] + (size_t)size[2]};
    vp_buffer errors = {0};
    result->image = vp_image_make(context, vp_image_info(problem->sensitivity));
    all.image = vp_image_map(result->image, NULL, VP_OVERWRITE, NULL);
    all.sensitivity = all.image ? vp_image_map(problem->sensitivity, NULL, VP_READ, NULL) : NULL;
    vp_status status =
        all.sensitivity
            ? vp_pool_take(&context->cpu.pool, (size_t)all.voxels * sizeof *all.errors, &errors)
            : vp_last_status();
    all.errors = errors.memory;
    all.paths = calloc((size_t)context->threads * all.longest_path, sizeof *all.paths);
    if (status == VP_OK) status = all.paths ? iterate(&all, result) : vp_fail_memory();
    free(all.paths);
    vp_pool_give(&context->cpu.pool, &errors);
    if (all.sensitivity) vp_image_unmap(problem->sensitivity);
    if (all.image) vp_image_unmap(result->image);
    problem->filter->nanoseconds += vp_nanoseconds() - start;
    return status;
}

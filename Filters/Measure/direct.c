/* Deals a scan's cells to the threads; see direct.h. */
#include "Filters/Measure/direct.h"

#include "Core/checked.h"
#include "Core/job.h"

enum { ITEM_BYTES = 256 << 10 };

typedef struct scan {
    const vp_cells *cells;
    vp_cell_function *function;
    float limit;
    vp_view in[2];
    size_t count, each; /* cells in all, and in an item */
} scan;

static vp_status add_cells(void *user, size_t item, int worker)
{
    (void)worker;
    const scan *all = user;
    const vp_region *region = &all->cells->region;
    const size_t slots =
        (size_t)(all->cells->sums + all->cells->maxima) * (size_t)all->cells->components;
    size_t i = item * all->each;
    vp_region place = vp_region_tile(region, vp_cell_shape, i);
    for (int64_t *at = place.index; i < (item + 1) * all->each && i < all->count; i++) {
        vp_cell cell = {
            .width = vp_least(VP_CELL_WIDTH, region->index[0] + region->size[0] - at[0]),
            .rows = vp_least(VP_CELL_HEIGHT, region->index[1] + region->size[1] - at[1]),
            .components = all->cells->components,
            .limit = all->limit};
        for (int input = 0; input < 2; input++) {
            cell.first[input] = vp_view_at(&all->in[input], at[0], at[1], at[2], at[3]);
            cell.pitch_bytes[input] = all->in[input].stride_bytes[1];
        }
        all->function(&cell, (double *)all->cells->buffer.memory + i * slots);
        for (int axis = 0; axis < 4; axis++) {
            at[axis] += vp_cell_shape[axis];
            if (at[axis] < region->index[axis] + region->size[axis]) break;
            at[axis] = region->index[axis];
        }
    }
    return VP_OK;
}

vp_status vp_reduce_directly(vp_job *job, vp_cell_function *function, float limit, int sums,
                             int maxima)
{
    const vp_region *region = &job->region;
    scan all = {&job->cells, function, limit, .count = vp_region_tile_count(region, vp_cell_shape)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in[0]);
    all.in[1] = all.in[0];
    if (status == VP_OK && vp_filter_input_info(job->filter, 1))
        status = vp_job_input(job, 1, VP_TYPE_NONE, &all.in[1]);
    if (status == VP_OK) status = vp_job_start_cells(job, sums, maxima);
    if (status != VP_OK) return status;
    const int64_t cell_bytes = vp_least(region->size[0], VP_CELL_WIDTH) *
                               vp_least(region->size[1], VP_CELL_HEIGHT) *
                               all.in[0].stride_bytes[0];
    all.each = (size_t)vp_divide_up(ITEM_BYTES, cell_bytes);
    const size_t items = (all.count + all.each - 1) / all.each;
    job->filter->tiles += (int64_t)items - 1; /* the job itself counts as one */
    return vp_job_parallel(job, items, add_cells, &all);
}

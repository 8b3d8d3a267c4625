/* Numbers the connected sets that the host has found, and paints regions of the labels. */
#include "host.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"

enum { PIECES_BETWEEN_PAUSES = 1 << 18, PIXELS_AN_ITEM = 1 << 16 };

/* A piece's parent comes before it, and so has its label already. */
vp_status vp_label_pieces(const vp_runs *runs, vp_object_count *count)
{
    uint64_t *labels = runs->parents;
    *count = (vp_object_count){0};
    for (int64_t slab = 0; slab < runs->slab_count; slab += runs->volume_slabs) {
        uint64_t objects = 0, end = runs->slabs[slab + runs->volume_slabs].pieces;
        for (uint64_t i = runs->slabs[slab].pieces; i < end; i++) {
            labels[i] = labels[i] == i ? ++objects : labels[labels[i]];
            if (i % PIECES_BETWEEN_PAUSES == 0 && vp_runs_pause(runs) != VP_OK)
                return VP_ERR_CANCELLED;
        }
        count->total += objects;
        if (objects > count->most_in_a_volume) count->most_in_a_volume = objects;
    }
    return vp_runs_pause(runs);
}

typedef struct painting {
    const vp_runs *runs;
    const vp_paint_loops *loops;
    vp_view labels;
    int64_t shape[4];
    bool streams;
} painting;

static vp_status paint_part(void *user, size_t item, int worker)
{
    (void)worker;
    const painting *all = user;
    const vp_region part = vp_region_tile(&all->labels.region, all->shape, item);
    all->loops->paint(all->runs, &all->labels, &part, all->streams);
    return VP_OK;
}

vp_status vp_label_paint(const vp_runs *runs, const int64_t origin[4], vp_job *job)
{
    painting all = {runs, VP_FOR_JOB(vp_paint_loops, job)};
    vp_status status = vp_job_output(job, &all.labels);
    if (status != VP_OK) return status;
    vp_region *region = &all.labels.region;
    for (int axis = 0; axis < 4; axis++) region->index[axis] -= origin[axis];
    all.streams = vp_region_pixels(region) * (int64_t)sizeof(uint32_t) >= VP_STREAM_BYTES;
    /* Whole rows, as a row's runs are counted from its start. */
    vp_region_run_shape(region, vp_most(PIXELS_AN_ITEM, region->size[0]), all.shape);
    status = vp_job_parallel(job, vp_region_tile_count(region, all.shape), paint_part, &all);
    return status == VP_OK ? vp_runs_pause(runs) : status;
}

/* Slides a box of bytes down each tile, with its border. */
#include "Filters/Smoothing/bytes.h"

#include "Core/checked.h"
#include "Core/job.h"
#include "Filters/Geometry/tiles.h"

#include <string.h>
#include <voxpipe/kernel/border.h>

enum { TILE_SAMPLES = 4096, TILE_ROWS = 128 };

typedef struct box {
    const vp_bytes_loops *loops;
    const int *radius;
    const int64_t *size;
    int border;
    vp_view in, out;
    size_t samples; /* of a tile's longest row, with its halo and its leading zeros */
} box;

static const uint8_t *row_at(const box *own, int64_t x, int64_t y, const vp_region *tile)
{
    return vp_view_at(&own->in, x, vp_border_index(own->border, y, own->size[1]), tile->index[2],
                      tile->index[3]);
}

static vp_status run_tile(const void *user, const vp_region *tile, void *scratch)
{
    const box *own = user;
    const int64_t step = own->in.components, across = own->radius[0], down = own->radius[1];
    const int64_t first = tile->index[0] - across, end = tile->index[0] + tile->size[0] + across;
    const int64_t from = vp_most(first, 0), to = vp_least(end, own->size[0]), top = tile->index[1];
    uint16_t *zeros = (uint16_t *)((int32_t *)scratch + 2 * own->samples);
    uint16_t *sums = zeros + VP_BYTES_STRIDE * step, *inside = sums + (from - first) * step;
    memset(zeros, 0, own->samples * sizeof *zeros);
    for (int64_t y = top - 2 * down; y < top + tile->size[1]; y++) {
        own->loops->slide(inside, row_at(own, from, y + down, tile),
                          y > top ? row_at(own, from, y - down - 1, tile) : NULL,
                          (to - from) * step);
        if (y < top) continue;
        for (int64_t x = first < from ? first : to; x < end; x = x + 1 == from ? to : x + 1) {
            const uint16_t *shown =
                sums + (vp_border_index(own->border, x, own->size[0]) - first) * step;
            for (int64_t c = 0; c < step; c++) sums[(x - first) * step + c] = shown[c];
        }
        own->loops->finish(vp_view_at(&own->out, tile->index[0], y, tile->index[2], tile->index[3]),
                           own->out.type == VP_U8, sums, scratch, tile->size[0] * step,
                           2 * across + 1, step, (float)((2 * across + 1) * (2 * down + 1)));
    }
    return VP_OK;
}

vp_status vp_mean_of_bytes(vp_job *job, const vp_filter *filter, const int radius[3])
{
    const vp_info *info = vp_filter_input_info(filter, 0);
    const int64_t shape[4] = {vp_divide_up(TILE_SAMPLES, info->components),
                              TILE_ROWS + 4 * (int64_t)radius[1], 1, 1};
    const int64_t pixels = shape[0] + 2 * (int64_t)radius[0] + VP_BYTES_STRIDE;
    box own = {VP_FOR_JOB(vp_bytes_loops, job), radius, info->size, filter->border,
               .samples = (size_t)vp_round_up(pixels * info->components, 32)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &own.in);
    if (status == VP_OK) status = vp_job_output(job, &own.out);
    size_t bytes = own.samples * (2 * sizeof(int32_t) + sizeof(uint16_t));
    return status != VP_OK ? status
                           : vp_tiles_run(job, &own.out.region, shape, bytes, run_tile, &own);
}

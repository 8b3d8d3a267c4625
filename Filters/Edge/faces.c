/* Deals a job's rows to the threads, and cuts them at the image's edges. */
#include "faces.h"

#include "Core/checked.h"
#include "Core/geometry.h"

enum { PIXELS_AN_ITEM = 1 << 15, MOST_INPUTS = 2, WHOLE_VECTORS = 64 };

typedef struct sweep {
    vp_faces_row *row;
    const int32_t *axes;
    const double *args;
    const int64_t *whole;
    int64_t shape[4];
    int inputs;
    vp_view in[MOST_INPUTS], out;
} sweep;

/* If the run touches an end of the image's row, it has only one pixel. */
static void make_run(const sweep *all, const int64_t at[4], int64_t pixels)
{
    vp_faces faces[MOST_INPUTS];
    for (int i = 0; i < all->inputs; i++) {
        const char *centre = faces[i].centre = vp_view_at(&all->in[i], at[0], at[1], at[2], at[3]);
        for (int k = 0; k < 3; k++) {
            int axis = all->axes[k];
            ptrdiff_t stride = all->in[i].stride_bytes[axis];
            faces[i].before[k] = at[axis] > 0 ? centre - stride : centre;
            faces[i].after[k] = at[axis] + 1 < all->whole[axis] ? centre + stride : centre;
        }
    }
    all->row(vp_view_at(&all->out, at[0], at[1], at[2], at[3]), faces, all->args,
             pixels * all->in[0].components);
}

static vp_status make_tile(void *user, size_t item, int worker)
{
    (void)worker;
    const sweep *all = user;
    vp_region tile = vp_region_tile(&all->out.region, all->shape, item);
    int64_t end = tile.index[0] + tile.size[0], inner_end = vp_least(end, all->whole[0] - 1);
    for (int64_t y = tile.index[1]; y < tile.index[1] + tile.size[1]; y++) {
        for (int64_t x = tile.index[0], pixels; x < end; x += pixels) {
            pixels = x > 0 && x < inner_end ? inner_end - x : 1;
            /* Whole vectors, of which the last overlaps the one before, beat a scalar remainder. */
            if (pixels > WHOLE_VECTORS && pixels % WHOLE_VECTORS != 0) {
                make_run(all, (const int64_t[]){x, y, tile.index[2], tile.index[3]},
                         pixels - pixels % WHOLE_VECTORS);
                x = inner_end - WHOLE_VECTORS;
                pixels = WHOLE_VECTORS;
            }
            make_run(all, (const int64_t[]){x, y, tile.index[2], tile.index[3]}, pixels);
        }
    }
    return VP_OK;
}

vp_status vp_run_faces(vp_job *job, const vp_filter *filter, const vp_faces_loop *loop,
                       const int32_t axes[3], const double *args)
{
    vp_type type = vp_filter_real_type(filter);
    sweep all = {type == VP_F32 ? loop->f32 : loop->f64, axes, args,
                 vp_filter_input_info(filter, 0)->size,
                 .inputs = vp_filter_input_info(filter, 1) ? 2 : 1};
    vp_status status = vp_job_output(job, &all.out);
    for (int i = 0; i < all.inputs && status == VP_OK; i++)
        status = vp_job_input(job, i, type, &all.in[i]);
    if (status != VP_OK) return status;
    all.shape[0] = vp_least(all.out.region.size[0], PIXELS_AN_ITEM);
    all.shape[1] = PIXELS_AN_ITEM / all.shape[0];
    all.shape[2] = all.shape[3] = 1;
    return vp_job_parallel(job, vp_region_tile_count(&all.out.region, all.shape), make_tile, &all);
}

/* Deals a job's rows to the threads, and cuts them at the image's edges. */
#include "faces.h"

#include "Core/Cpu/sweep.h"

#include <string.h>

enum { PIXELS_AN_ITEM = 1 << 15, MOST_INPUTS = 2, WHOLE_VECTORS = 64 };
enum { BAND_BYTES = 4096, SHORT_ROW_BYTES = 512 };

typedef struct sweep {
    vp_faces_row *row;
    const int32_t *axes;
    const double *args;
    const int64_t *whole;
    int64_t shape[4];
    int inputs;
    int64_t band; /* how many whole rows may pass for one, or 0 */
    vp_view in[MOST_INPUTS], out;
} sweep;

static vp_faces faces_at(const sweep *all, const vp_view *in, const int64_t at[4])
{
    const char *centre = vp_view_at(in, at[0], at[1], at[2], at[3]);
    vp_faces faces = {centre};
    for (int k = 0; k < 3; k++) {
        int axis = all->axes[k];
        faces.before[k] = at[axis] > 0 ? centre - in->stride_bytes[axis] : centre;
        faces.after[k] = at[axis] + 1 < all->whole[axis] ? centre + in->stride_bytes[axis] : centre;
    }
    return faces;
}

/* If the run touches an end of the image's row, it has only one pixel. */
static void make_run(const sweep *all, const int64_t at[4], int64_t pixels)
{
    vp_faces faces[MOST_INPUTS];
    for (int i = 0; i < all->inputs; i++) faces[i] = faces_at(all, &all->in[i], at);
    all->row(vp_view_at(&all->out, at[0], at[1], at[2], at[3]), faces, all->args,
             pixels * all->in[0].components);
}

/* Whole rows, none of them the first or the last unless it is alone. Their neighbours along x are
 * shifted copies, whose ends have been put right. */
static void make_band(const sweep *all, const int64_t at[4], int64_t rows)
{
    _Alignas(VP_CACHE_LINE) char shifted[MOST_INPUTS][2][BAND_BYTES];
    vp_faces faces[MOST_INPUTS];
    for (int i = 0; i < all->inputs; i++) {
        faces[i] = faces_at(all, &all->in[i], at);
        const ptrdiff_t pixel = all->in[i].stride_bytes[0], row = all->whole[0] * pixel;
        const char *centre = faces[i].centre;
        char *before = shifted[i][0], *after = shifted[i][1];
        memcpy(before + pixel, centre, (size_t)(rows * row - pixel));
        memcpy(after, centre + pixel, (size_t)(rows * row - pixel));
        vp_copy_rows(before, row, centre, row, pixel, rows);
        vp_copy_rows(after + row - pixel, row, centre + row - pixel, row, pixel, rows);
        for (int k = 0; k < 3; k++)
            if (all->axes[k] == 0) faces[i].before[k] = before, faces[i].after[k] = after;
    }
    all->row(vp_view_at(&all->out, at[0], at[1], at[2], at[3]), faces, all->args,
             rows * all->whole[0] * all->in[0].components);
}

static vp_status make_bands(void *user, size_t item, int worker)
{
    (void)worker;
    const sweep *all = user;
    const vp_region tile = vp_region_tile(&all->out.region, all->shape, item);
    const int64_t end = tile.index[1] + tile.size[1], inner_end = vp_least(end, all->whole[1] - 1);
    for (int64_t y = tile.index[1], rows; y < end; y += rows) {
        rows = y > 0 && y < inner_end ? vp_least(all->band, inner_end - y) : 1;
        make_band(all, (const int64_t[]){0, y, tile.index[2], tile.index[3]}, rows);
    }
    return VP_OK;
}

static int64_t choose_band(const sweep *all)
{
    const int64_t width = all->whole[0];
    bool is_packed = all->out.region.size[0] == width &&
                     all->out.stride_bytes[1] == width * all->out.stride_bytes[0];
    int64_t row_bytes = 1;
    for (const vp_view *in = all->in; in < all->in + all->inputs; in++) {
        is_packed &= in->stride_bytes[1] == width * in->stride_bytes[0];
        row_bytes = vp_most(row_bytes, in->stride_bytes[1]);
    }
    return is_packed && row_bytes <= SHORT_ROW_BYTES ? BAND_BYTES / row_bytes : 0;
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
    all.band = choose_band(&all);
    return vp_job_parallel(job, vp_region_tile_count(&all.out.region, all.shape),
                           all.band ? make_bands : make_tile, &all);
}

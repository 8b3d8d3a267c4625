/* The medians of whole lines, on the host. */
#include "shrink.h"

#include "Core/checked.h"
#include "Filters/Measure/keys.h"
#include "move.h"
#include "tiles.h"

#include <string.h>

/* Lines are fetched in batches: as many side by side as make a stretch of memory worth reading. */
enum { MOST_LINES = 256, BATCH_BYTES = 128 << 10, TILE_SAMPLES = 1 << 15 };

typedef struct work {
    const vp_view *in, *out;
    const vp_rows *rows;
    const vp_move_loops *moves;
    vp_middle_function *middle;
    int axis;
    int64_t length, bytes, batch;
    int64_t pitch; /* from one line to the next, in scratch memory */
    uint64_t limit;
} work;

/* The lines start at consecutive samples. */
static void run_batch(const work *all, char *to, const char *from, int64_t lines, char *scratch)
{
    const vp_type type = all->in->type;
    char *keys = scratch + all->batch * all->pitch;
    uint64_t middles[2][MOST_LINES], samples[MOST_LINES];
    double values[2][MOST_LINES];
    if (lines == 1)
        all->moves->pack(scratch, from, all->in->stride_bytes[all->axis], all->length, all->bytes);
    else
        all->moves->transpose(scratch, all->pitch, from, all->in->stride_bytes[all->axis],
                              all->length, lines, all->bytes);
    for (int64_t line = 0; line < lines; line++) {
        all->rows->to_key[type](keys, scratch + line * all->pitch, all->length);
        all->middle(keys, all->length, all->limit, (char *)middles[0] + line * all->bytes,
                    (char *)middles[1] + line * all->bytes);
    }
    for (int side = 0; side < 2; side++) {
        all->rows->from_key[type](samples, middles[side], lines);
        all->rows->convert[VP_F64][type](values[side], samples, lines);
    }
    for (int64_t line = 0; line < lines; line++) {
        double low = values[0][line], high = values[1][line], sum = low + high;
        values[0][line] = isinf(sum) ? low / 2 + high / 2 : sum / 2;
    }
    all->rows->convert[all->out->type][VP_F64](to, values[0], lines);
}

static vp_status run_tile(const void *user, const vp_region *tile, void *scratch)
{
    const work *all = user;
    const int64_t lines = tile->size[0] * all->in->components,
                  result_bytes = (int64_t)vp_type_size(all->out->type);
    int64_t at[4];
    memcpy(at, tile->index, sizeof at);
    do {
        for (int64_t done = 0; done < lines; done += all->batch)
            run_batch(all, vp_view_pixel(all->out, at) + done * result_bytes,
                      vp_view_pixel(all->in, at) + done * all->bytes,
                      vp_least(all->batch, lines - done), scratch);
    } while (vp_tile_next_row(tile, at));
    return VP_OK;
}

vp_status vp_shrink_medians(vp_job *job, const vp_shrink *shrink, const vp_view *in,
                            const vp_view *out)
{
    work all = {in, out, vp_tiles_rows(job), VP_FOR_JOB(vp_move_loops, job),
                .bytes = (int64_t)vp_type_size(in->type)};
    all.middle = VP_FOR_JOB(vp_shrink_loops, job)->middle[all.bytes];
    all.limit = vp_key_last_number(in->type);
    while (all.axis < 3 && shrink->box[all.axis] == 1) all.axis++;
    all.length = shrink->box[all.axis];
    all.pitch = vp_round_up(all.length * all.bytes, 64) | 64;
    all.batch = vp_least(vp_least(MOST_LINES, out->region.size[0] * in->components),
                         vp_divide_up(BATCH_BYTES, all.pitch));
    if (all.batch > 16) all.batch = vp_round_up(all.batch, 16);
    int64_t shape[4];
    vp_region_run_shape(&out->region,
                        vp_most(all.batch, TILE_SAMPLES / all.length) / in->components, shape);
    return vp_tiles_run(job, &out->region, shape, (size_t)((all.batch + 1) * all.pitch), run_tile,
                        &all);
}

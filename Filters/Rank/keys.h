/* A job on the CPU as tiles, whose rows are read and written as sort keys. */
#ifndef VP_FILTERS_RANK_KEYS_H
#define VP_FILTERS_RANK_KEYS_H

#include "Core/checked.h"
#include "Filters/Geometry/tiles.h"

#include <voxpipe/kernel/border.h>

typedef struct vp_keys {
    const vp_job *job;
    const vp_rows *rows;
    vp_view in, out;
    int64_t size[3]; /* of the whole input */
    ptrdiff_t sample_bytes, pixel_bytes;
    int64_t allowance_bytes; /* the working memory that a worker should keep within */
    bool streams, is_turned;
    vp_border border;
    uint64_t outside; /* begins with the key of a constant border */
    int64_t shape[4]; /* of a tile; it starts as the job's region at one time */
} vp_keys;

/* A value's key in that type, in the first bytes of the result. */
uint64_t vp_key_of(vp_type type, double value);

vp_status vp_keys_open(vp_job *job, vp_border border, uint64_t outside, vp_keys *keys);
/* Whether an image's rows are so short that its columns had better serve as rows. */
bool vp_keys_should_turn(const vp_info *input);
/* Exchanges x and y, in the views and in all the calls that follow. */
void vp_keys_turn(vp_keys *keys);
/* Reads a row from the pixel `at` on, which may lie outside the image as far as the radius. */
void vp_keys_load(const vp_keys *keys, char *to, const int64_t at[4], int64_t pixels);
/* Writes a row. `spare` has room for it. */
void vp_keys_store(const vp_keys *keys, const int64_t at[4], const char *from, int64_t pixels,
                   char *spare);
/* Sets `count` keys to that of the constant border. */
void vp_keys_fill(const vp_keys *keys, char *to, int64_t count);

/* Cuts the tiles along an axis into equal parts, of about `most` pixels at most. */
void vp_keys_limit(vp_keys *keys, int axis, int64_t most);
/* Halves the tiles until each thread has a few. A cut along an axis costs as much as that axis's
 * `overlap` in further pixels. */
void vp_keys_share(vp_keys *keys, const int overlap[3]);

static inline vp_status vp_keys_run(vp_job *job, const vp_keys *keys, int64_t worker_bytes,
                                    vp_tiles_work *work, const void *user)
{
    return vp_tiles_run(job, &keys->out.region, keys->shape, (size_t)worker_bytes, work, user);
}

/* For work that takes long over one tile: fails if the update has been cancelled. */
vp_status vp_keys_check(const vp_keys *keys);

/* Room for a row and a vector past its end. It is an odd number of cache lines, so that rows do not
 * compete for the same sets. */
static inline ptrdiff_t vp_keys_pitch(const vp_keys *keys, int64_t pixels)
{
    return ((vp_divide_up(pixels * keys->pixel_bytes, VP_CACHE_LINE) + 1) | 1) * VP_CACHE_LINE;
}

#endif

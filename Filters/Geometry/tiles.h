/* What hand-written `generate` hooks share on the host. */
#ifndef VP_FILTERS_GEOMETRY_TILES_H
#define VP_FILTERS_GEOMETRY_TILES_H

#include "Core/Cpu/rows.h"

#include <voxpipe/kernel/types.h>

/* `scratch` is the calling thread's own, and is aligned to 64 bytes. */
typedef vp_status vp_tiles_work(const void *user, const vp_region *tile, void *scratch);

/* Cuts a region into tiles of `shape` and shares them among the threads. `work` may use
 * vp_rows.stream. */
vp_status vp_tiles_run(vp_job *job, const vp_region *region, const int64_t shape[4],
                       size_t scratch_bytes, vp_tiles_work *work, const void *user);

/* The conversions for the job's vector level. */
const vp_rows *vp_tiles_rows(const vp_job *job);
/* Whether an output is too large to stay in the caches, and had better bypass them. */
bool vp_tiles_should_stream(const vp_view *out);

/* A value as a sample of the type, in the first bytes. */
static inline uint64_t vp_sample_bits(vp_type type, double value)
{
    uint64_t sample = 0;
    vp_rows_baseline.convert[type][VP_F64](&sample, &value, 1);
    return sample;
}

/* Moves `at`, which starts as the tile's first pixel, to the next row; false after the last. */
static inline bool vp_tile_next_row(const vp_region *tile, int64_t at[4])
{
    for (int axis = 1; axis < 4; axis++) {
        if (++at[axis] < tile->index[axis] + tile->size[axis]) return true;
        at[axis] = tile->index[axis];
    }
    return false;
}

/* Asks memory for a cache line that may lie outside the image. */
VP_INLINE void vp_prefetch(const void *base, ptrdiff_t offset_bytes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset_bytes), 0, 2);
}

static inline char *vp_view_pixel(const vp_view *view, const int64_t at[4])
{
    return vp_view_at(view, at[0], at[1], at[2], at[3]);
}

#endif

/* The mechanism of the filters that only move pixels. Each has a vp_move as its state. */
#ifndef VP_FILTERS_GEOMETRY_MOVE_H
#define VP_FILTERS_GEOMETRY_MOVE_H

#include "Filters/level.h"

/* Coordinate i along an axis of the result shows coordinate start + step * i along the input's axis
 * `from`, with the border rule applied. A move that has a border neither turns nor reverses. */
typedef struct vp_move {
    int64_t from[4], start[4], step[4];
    int border;
} vp_move;

/* The move that changes nothing. */
#define VP_MOVE_NONE ((vp_move){.from = {0, 1, 2, 3}, .step = {1, 1, 1, 1}})

void vp_move_request(const vp_filter *filter, int input, const vp_region *region,
                     vp_region *needed);
vp_status vp_move_generate(vp_job *job, const vp_filter *filter, const vp_region *region);

#define VP_MOVE_HOOKS                                                                              \
    .output = VP_OUTPUT_SAME_TYPE, .state_size = sizeof(vp_move), .request = vp_move_request,      \
    .generate = vp_move_generate

/* These move elements of `bytes` each. Steps are in bytes, and may be negative or 0. */
typedef struct vp_move_loops {
    /* Packs `count` elements that lie `step` apart. */
    void (*pack)(char *to, const char *from, ptrdiff_t step, int64_t count, ptrdiff_t bytes);
    /* Element x of row y of `to` becomes element y of row x of `from`. */
    void (*transpose)(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                      int64_t width, int64_t height, ptrdiff_t bytes);
} vp_move_loops;

VP_DECLARE_LEVELS(vp_move_loops, vp_move_loops);

#endif

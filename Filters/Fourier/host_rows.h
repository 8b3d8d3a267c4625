/* Moves rows of one component between a convolution's views and its work type, on the host. */
#ifndef VP_FILTERS_FOURIER_HOST_ROWS_H
#define VP_FILTERS_FOURIER_HOST_ROWS_H

#include "Core/Cpu/rows.h"
#include "convolution.h"
#include "convolution_loops.h"

typedef struct vp_host_rows {
    const vp_convolution *task;
    const vp_rows *rows;
    const vp_convolution_loops *loops;
    vp_type work;
    ptrdiff_t sample_bytes;
    bool streams; /* the target is too large to be worth caching, and is made in long rows */
} vp_host_rows;

/* `count` pixels along x from `at`, in one component. */
typedef struct vp_stretch {
    int64_t at[4], count;
    int component;
} vp_stretch;

vp_host_rows vp_host_rows_of(const vp_convolution *task);
/* The stretch may lie outside the view. */
void vp_host_rows_load(const vp_host_rows *host, const vp_view *view, const vp_stretch *stretch,
                       char *to);
/* Asks memory for what the view has of the stretch `rows` further along y. */
void vp_host_rows_prefetch(const vp_view *view, const vp_stretch *stretch, int rows);
/* Finishes sums, which it may change, and stores them in the target. `spare` has room for as many
 * doubles. vp_rows_settle() must follow on the same thread. */
void vp_host_rows_store(const vp_host_rows *host, const vp_stretch *stretch, char *sums,
                        char *spare);

#endif

/* The mean of u8 pixels over a flat box, on the CPU. The sums are whole numbers that slide along.
 * A float holds them exactly, so the bits are those of the separable engine. */
#ifndef VP_FILTERS_SMOOTHING_BYTES_H
#define VP_FILTERS_SMOOTHING_BYTES_H

#include "Filters/level.h"

enum { VP_BYTES_MOST_RADIUS = 127, VP_BYTES_STRIDE = 16 };

typedef struct vp_bytes_loops {
    /* Adds a row to the columns' sums, and takes one from them unless that is NULL. */
    void (*slide)(uint16_t *sums, const uint8_t *enters, const uint8_t *leaves, ptrdiff_t count);
    /* Makes `count` means, as u8 or f32, of `width` sums that lie `step` apart. Before `sums` lie
     * VP_BYTES_STRIDE steps of zeros, and `work` has room for twice as many i32 as there are sums
     * and zeros. */
    void (*finish)(void *out, bool rounds, const uint16_t *sums, int32_t *work, ptrdiff_t count,
                   ptrdiff_t width, ptrdiff_t step, float pixels);
} vp_bytes_loops;

VP_DECLARE_LEVELS(vp_bytes_loops, vp_bytes_loops);

/* For an outline of u8 or f32, and a border that neither wraps nor is constant. */
vp_status vp_mean_of_bytes(vp_job *job, const vp_filter *filter, const int radius[3]);

#endif

/* The inner loops of a convolution on the host, for one work type. */
#ifndef VP_FILTERS_FOURIER_CONVOLUTION_LOOPS_H
#define VP_FILTERS_FOURIER_CONVOLUTION_LOOPS_H

#include "Filters/level.h"
#include "convolution_frame.h"

/* A weight that is not 0, and where its pixel is. */
typedef struct vp_tap {
    union {
        float f32;
        double f64;
    } weight;
    ptrdiff_t offset_bytes;
    int32_t plane;
    bool ends_group; /* the last tap does */
} vp_tap;

typedef struct vp_convolution_loops {
    /* Sums for a row that starts `start_bytes` into each plane. It reads and writes up to 64 bytes
     * past `count` samples. */
    void (*weigh)(void *sums, const char *const *planes, ptrdiff_t start_bytes, const vp_tap *taps,
                  const vp_tap *end, ptrdiff_t count);
    /* Complex numbers times `scale` and the spectrum, or its conjugate. */
    void (*multiply)(void *numbers, const void *spectrum, double scale, bool conjugate,
                     ptrdiff_t count);
    bool (*all_finite)(const void *samples, ptrdiff_t count);
    void (*combine)(void *sums, const void *operand, vp_combination combination, ptrdiff_t count);
} vp_convolution_loops;

/* For float, then double. */
typedef vp_convolution_loops vp_convolution_loop_pair[2];
VP_DECLARE_LEVELS(vp_convolution_loop_pair, vp_convolution_loops);

#endif

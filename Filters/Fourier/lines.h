/* The Fourier transform of a few lines on the host, one in each lane of a vector. A line's bits do
 * not depend on the others, or on how many lanes there are. */
#ifndef VP_FILTERS_FOURIER_LINES_H
#define VP_FILTERS_FOURIER_LINES_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VP_MOST_LINES = 16 };

typedef struct vp_line_group {
    const char *from[VP_MOST_LINES];
    char *to[VP_MOST_LINES]; /* may be `from` */
    int count;
    /* If not 0, these are the bytes from one sample to the next, and the lines are complex and lie
     * side by side, so only the first has an address. Otherwise each line is packed. */
    ptrdiff_t from_step, to_step;
    bool widens; /* `from` is real, although the plan is not */
    bool inverse;
    double scale;
} vp_line_group;

/* For one floating-point type. */
typedef struct vp_line_loops {
    int lanes;
    /* `work` is aligned, and holds length + 1 complex numbers for each lane. False if memory ran
     * out. */
    bool (*transform)(const void *plan, const vp_line_group *lines, void *work);
} vp_line_loops;

/* For float, then double. */
extern const vp_line_loops vp_line_loops_scalar[2], vp_line_loops_baseline[2],
    vp_line_loops_avx2[2], vp_line_loops_avx512[2];

/* A plan serves all loops of its type, on any threads. `real` is as in vp_fft_shape. NULL if memory
 * ran out. */
void *vp_line_plan_new(bool doubles, size_t length, bool real);
void vp_line_plan_free(bool doubles, void *plan);

#ifdef __cplusplus
}
#endif

#endif

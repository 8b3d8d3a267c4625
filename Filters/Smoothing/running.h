/* Weighted sums over a long window along one axis, at a cost that does not grow with its length.
 *
 * The results are cut into blocks of the window's length, from coordinate 0. A result's window is
 * then the end of one block of the input and the start of the next: a sum that runs backwards, and
 * one that runs forwards. Nothing is ever subtracted, so errors do not build up and a NaN reaches
 * only the windows that hold it. Weights that are a sum of waves c exp(rate u) factor into one
 * number for the input's place in its block and one for the result's, so each wave takes two sums.
 */
#ifndef VP_FILTERS_SMOOTHING_RUNNING_H
#define VP_FILTERS_SMOOTHING_RUNNING_H

#include "Filters/level.h"

#include <complex.h>

/* The terms of a group are added from the first on, and then to the result. */
enum { VP_TERM_GROUP = 4, VP_MOST_TERMS = 32 };

typedef struct vp_running_window {
    int start, length; /* its first pixel is counted from the result's */
    /* For each place in a block, in the work type: the factors of the input, of the backward sums
     * and of the forward sums, each for all terms. NULL for a plain sum. */
    void *table;
} vp_running_window;

typedef struct vp_running {
    int count; /* of windows; 0 if the axis has none */
    vp_running_window windows[2];
    int terms;
    vp_type work;
    double divisor; /* of the result */
    double outside; /* the constant border */
} vp_running;

/* The last pixel that a result needs, counted from its own. */
static inline int vp_running_end(const vp_running *running)
{
    const vp_running_window *last = &running->windows[running->count - 1];
    return last->start + last->length - 1;
}

/* Pixel u of a window, from 0, has the real part of `factor` exp(`rate` u) as its weight. */
typedef struct vp_wave {
    double complex factor, rate;
} vp_wave;

/* waves.c */
void vp_running_plain(vp_running *running, vp_type work, int radius);
/* Adds a window of an even number of waves. */
vp_status vp_running_add(vp_running *running, vp_type work, int start, int length,
                         const vp_wave *waves, int count);
/* Adds one that gives a kernel's result to near the precision of `work`, if `most` terms can. */
vp_status vp_running_fit(vp_running *running, vp_type work, const double *half, int radius,
                         bool odd, int most);
void vp_running_free(vp_running *running);

/* running.c: a part of a filter whose state is a vp_weights. */
vp_filter *vp_running_part(vp_filter *whole, vp_filter *input, int axis);

/* running_host.c */
vp_status vp_running_on_host(vp_job *job, const vp_filter *part, const vp_running *running,
                             int axis);

/* Many lines side by side, for the results at `from` up to `to` along them. */
typedef struct vp_running_lines {
    const vp_running *running;
    int64_t from, to;
    ptrdiff_t lanes;
    /* The input at each place from `from` plus the first window's start. */
    const void *const *in;
    /* Unless NULL, makes the work type of every such row but `outside`. */
    void (*convert)(void *to, const void *from, ptrdiff_t count);
    const void *outside;
    char *out; /* for `from` */
    ptrdiff_t out_pitch;
    void *scratch; /* `lanes` values for each term, and for one more */
} vp_running_lines;

/* running.level.h: for f32, then f64. */
typedef struct vp_running_loops {
    void (*run[2])(const vp_running_lines *lines);
} vp_running_loops;
VP_DECLARE_LEVELS(vp_running_loops, vp_running_loops);

#endif

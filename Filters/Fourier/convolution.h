/* One convolution between views on a job's device, directly or by FFT. `convolve` makes one for
 * each job, and `richardson_lucy` two. */
#ifndef VP_FILTERS_FOURIER_CONVOLUTION_H
#define VP_FILTERS_FOURIER_CONVOLUTION_H

#include "Core/checked.h"
#include "Core/job.h"
#include "convolution_frame.h"
#include "transform.h"

#include <pthread.h>

#define VP_KERNEL_PARAMETER(help)                                                                  \
    {                                                                                              \
        "kernel", VP_PARAMETER_INPUT, NULL, help ", pixel for pixel whatever its spacing",         \
            VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID                                          \
    }
#define VP_METHOD_PARAMETER                                                                        \
    {                                                                                              \
        "method", VP_PARAMETER_CHOICE, "auto", "how to convolve", .choices = "auto|direct|fft"     \
    }
enum { VP_KERNEL_INPUT = 1 };
typedef enum vp_method { VP_METHOD_AUTO, VP_METHOD_DIRECT, VP_METHOD_FFT } vp_method;

typedef struct vp_taps {
    int64_t size[3];
    double *values; /* x fastest */
} vp_taps;

static inline int64_t vp_taps_count(const vp_taps *weights)
{
    return weights->size[0] * weights->size[1] * weights->size[2];
}

/* What the jobs of one execution share. The first of them fills it in. */
typedef struct vp_convolver {
    pthread_mutex_t lock;
    bool is_open;
    vp_type work;
    vp_taps kernel;
    /* The direct method applies these in turn: the kernel, or its factors along z, y and x. */
    vp_taps stages[3];
    int stage_count;
    bool by_fft;
    bool may_contract; /* the sums need not have the direct method's bits */
    struct vp_spectrum *spectra;
} vp_convolver;

typedef struct vp_convolution {
    vp_job *job;
    vp_convolver *convolver;
    bool correlates; /* the kernel is not flipped */
    vp_region region;
    int channels; /* the first so many components of each view take part */
    /* A pixel outside a view's region is the one that the border shows, in an image of this size.
     */
    int64_t size[3];
    vp_border border;
    double border_value;
    bool clears_margin;
    vp_view source, target;
    /* For Richardson-Lucy. The operand is of the work type, with the estimate in its first
     * components and the observed image from component `observed` on. If `carries`, that is
     * copied to the target after the result. */
    vp_combination combination;
    vp_view operand;
    int observed;
    bool carries;
} vp_convolution;

/* How many pixels of a window come before its centre. */
static inline int64_t vp_window_back(const vp_convolution *task, const vp_taps *weights, int axis)
{
    return (weights->size[axis] - !task->correlates) / 2;
}

/* ---- convolver.c, for a filter that has both parameters above and a vp_convolver as its state */

vp_status vp_convolver_check(const vp_filter *filter);
/* For `inform`; adds the cost of one convolution to the outline's. */
vp_status vp_convolver_inform(vp_filter *filter, vp_outline *outline);
void vp_convolver_finish(vp_filter *filter);
void vp_convolver_clear(vp_filter *filter);
/* Describes a plain convolution from the job's first input to its output, but for the views. */
vp_status vp_convolution_study(vp_job *job, vp_convolution *task);
/* Sets those. */
vp_status vp_convolution_bind(vp_convolution *task);
vp_status vp_convolution_run(const vp_convolution *task);

/* ---- taps.c ---- */

/* Sets `factors` to kernels along z, y and x, leaving out the axes of size 1, and `count` to how
 * many there are; it is 0 unless their product is the kernel to the precision of `work`. The caller
 * frees their values whatever happens. */
vp_status vp_taps_separate(const vp_job *job, const vp_taps *kernel, vp_type work,
                           vp_taps factors[3], int *count);

/* The direct method adds its products in one order on every device: a column at a time, the columns
 * along x, and then along the remaining axis. A group of columns is summed by itself before it
 * joins the total, which keeps the rounding error of a large kernel small. */
static inline int vp_column_axis(const vp_taps *weights)
{
    return weights->size[1] == 1 && weights->size[2] > 1 ? 2 : 1;
}

static inline int64_t vp_columns_a_group(const vp_taps *weights)
{
    return vp_divide_up(32, weights->size[vp_column_axis(weights)]);
}

/* The weight that comes at `turn` in that order, rounded to the work type, and its pixel's place in
 * the window. */
double vp_weight_in_turn(const vp_convolution *task, const vp_taps *weights, int64_t turn,
                         int64_t place[3]);

/* ---- blocks.c: overlap-save. The region is covered by blocks, each of which is transformed with
 * its halo. Along an axis that wraps, one block may span the image and need none. ---- */

typedef struct vp_blocks {
    vp_fft_shape shape;        /* of one block */
    int64_t step[3], count[3]; /* the pixels that a block makes, and the blocks of the region */
    int64_t lead[3], skip[3];  /* its first sample from its first pixel, and that pixel in it */
    int64_t end[3];            /* no result depends on a sample from here on */
    size_t room;               /* for all blocks in hand, in bytes */
} vp_blocks;

vp_blocks vp_blocks_of(const vp_convolution *task);
/* The cost of the FFT for each pixel of an image, in weights of the direct method. */
double vp_blocks_cost(const int64_t kernel[3], const int64_t image[3]);
/* The part of a block that is transformed, which the kernel's transform has the shape of. */
vp_fft_shape vp_blocks_core(const vp_blocks *blocks);

/* The kernel's transform on the job's device, made only if no earlier job has left it. */
typedef struct vp_spectrum {
    struct vp_spectrum *next;
    vp_device *device;
    vp_fft_shape shape;
    vp_buffer buffer;
    int users;
} vp_spectrum;

vp_status vp_spectrum_borrow(const vp_convolution *task, const vp_fft_shape *shape,
                             vp_spectrum **spectrum);
void vp_spectrum_return(vp_convolver *convolver, vp_spectrum *spectrum);
void vp_spectra_free(vp_convolver *convolver);

/* ---- The methods. Where the FFT gives a value that is not finite, they sum directly. ---- */

vp_status vp_direct_on_host(const vp_convolution *task);
vp_status vp_direct_on_device(const vp_convolution *task);
vp_status vp_blocks_on_host(const vp_convolution *task);
vp_status vp_blocks_on_device(const vp_convolution *task);
/* A GPU's quicker way with a middling kernel: direct sums, by fused multiply-adds. */
bool vp_sheets_suit(const vp_convolution *task);
vp_status vp_sheets_on_device(const vp_convolution *task);
/* These put the kernel in the corner of a real array of zeros. */
vp_status vp_place_kernel_on_host(const vp_convolution *task, const vp_fft_shape *shape,
                                  void *array);
vp_status vp_place_kernel_on_device(const vp_convolution *task, const vp_fft_shape *shape,
                                    vp_scratch *array);

#endif

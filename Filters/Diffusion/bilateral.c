/* The mean of the pixels that are near in both place and value. */
#include "Core/builtin.h"
#include "Core/error.h"
#include "Filters/window.h"
#include "bilateral.kernels.h"

#include <float.h>
#include <stdlib.h>

/* In sigmas, as in ITK. */
static const double REACH = 2.5;
/* A product of three smaller weights could be a slow denormal. */
static const double LEAST_WEIGHT = 1e-9;

static const vp_parameter parameters[] = {
    {"sigma", VP_PARAMETER_LENGTH, NULL, "the standard deviation in space; 0 leaves an axis alone",
     VP_PARAMETER_REQUIRED, 0, DBL_MAX},
    {"range_sigma", VP_PARAMETER_NUMBER, NULL, "the standard deviation in value",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_ABOVE_MIN, 0, DBL_MAX},
    {0},
};

typedef struct state {
    double *weights;
    size_t count;
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    int *radius = outline->radius;
    double sigma[3];
    vp_status status = vp_get_sigma(filter, "sigma", sigma);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 3; axis++) {
        if (REACH * sigma[axis] > VP_MAX_RADIUS)
            return vp_fail(VP_ERR_ARGUMENT,
                           "sigma=%s is %g pixels along %c; a window reaches at most %d",
                           vp_get_text(filter, "sigma"), sigma[axis], "xyz"[axis], VP_MAX_RADIUS);
        /* Converting the length to pixels may have left it a hair too long. */
        radius[axis] = (int)ceil(REACH * sigma[axis] * (1 - 4 * DBL_EPSILON));
        own->count += 2 * (size_t)radius[axis] + 1;
    }
    status = vp_window_check(radius);
    if (status != VP_OK) return status;
    double *next = own->weights = malloc(own->count * sizeof *next);
    if (!next) return vp_fail_memory();
    for (int axis = 0; axis < 3; axis++) {
        for (int k = -radius[axis]; k <= radius[axis]; k++) {
            double weight = k ? exp(-0.5 * (k / sigma[axis]) * (k / sigma[axis])) : 1;
            *next++ = weight < LEAST_WEIGHT ? 0 : weight;
        }
    }
    outline->cost = 20 * vp_window_pixels(radius);
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *own = vp_filter_state(filter);
    return vp_run_stencil(job, &(vp_launch){VP_LAUNCH(bilateral),
                                            .args = {1 / vp_get_number(filter, "range_sigma")},
                                            .table = own->weights, .table_count = own->count});
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    free(own->weights);
}

const vp_filter_class vp_bilateral_class = {
    VP_FILTER_CLASS,
    .name = "bilateral",
    .summary = "Smooths among the pixels that are near in both place and value",
    .example = "sigma=0.8px range_sigma=0.1",
    .help = "The window reaches 2.5 sigmas, rounded up, and the time grows with its volume. Pixels "
            "that differ from its centre by 4 range sigmas or more are left out. At an edge, the "
            "pixel outside is the nearest one inside. Each component has its own weights. A NaN "
            "or an infinity stays as it is, and is left out of its neighbours' means.",
    .itk_name = "Bilateral",
    .itk_difference =
        "The weight for a difference in value is within 0.3% of the Gaussian, in every type. ITK "
        "takes it from a table of 100 steps, so results differ by up to about 2% of range_sigma.",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .clear = clear,
};

vp_filter *vp_bilateral(vp_filter *input, double sigma, double range_sigma)
{
    vp_filter *filter = vp_builtin_after(input, "bilateral");
    vp_set_number(filter, "sigma", sigma);
    vp_set_number(filter, "range_sigma", range_sigma);
    return vp_filter_checked(filter);
}

/* Smoothing that stops at edges. Each iteration measures the mean squared gradient, then steps. */
#include "anisotropic_diffusion.kernels.h"

#include "Core/builtin.h"
#include "Core/error.h"

#include <float.h>
#include <stdlib.h>

static const vp_parameter parameters[] = {
    {"iterations", VP_PARAMETER_INTEGER, "5", "how many steps to take", .max = 1e6},
    {"time_step", VP_PARAMETER_NUMBER, NULL,
     "the length of a step; by default the largest stable one", VP_PARAMETER_ABOVE_MIN, 0, DBL_MAX},
    {"conductance", VP_PARAMETER_NUMBER, "3",
     "the gradient that counts as an edge, in mean gradients", VP_PARAMETER_ABOVE_MIN, 0, DBL_MAX},
    {"method", VP_PARAMETER_CHOICE, "gradient", "curvature sharpens edges less, and is slower",
     .choices = "gradient|curvature"},
    {0},
};

typedef struct state {
    vp_launch launch;
    double *falloff; /* the launch's table */
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *info = outline->info;
    state *own = vp_filter_state(filter);
    static const vp_engine_kernel *const kernels[2][2] = {
        {&vp_kernel_diffusion_2d, &vp_kernel_diffusion_3d},
        {&vp_kernel_curvature_diffusion_2d, &vp_kernel_curvature_diffusion_3d}};
    own->launch = (vp_launch){VP_LAUNCH(diffusion_2d)};
    own->launch.kernel = kernels[(int)vp_get_number(filter, "method")][info->size[2] > 1];
    double finest = INFINITY, divisor = 2;
    for (int axis = 0; axis < 3; axis++) {
        outline->radius[axis] = 1;
        if (info->size[axis] == 1) continue;
        own->launch.args[axis] = 1 / info->spacing[axis];
        finest = fmin(finest, info->spacing[axis]);
        divisor *= 2;
    }
    double stable = finest / divisor, step = vp_get_number(filter, "time_step");
    if (step > stable * (1 + 1e-6))
        return vp_fail(VP_ERR_ARGUMENT,
                       "time_step=%g is unstable: with a spacing of %g the most is %.7g", step,
                       finest, stable);
    own->launch.args[3] = isfinite(step) ? step : isfinite(stable) ? stable : 0;

    own->launch.table_count = (size_t)info->size[3] * (size_t)info->components;
    own->launch.table = own->falloff = calloc(own->launch.table_count, sizeof *own->falloff);
    outline->passes = 2 * (int)vp_get_number(filter, "iterations");
    outline->cost = 130.0 * outline->passes;
    return own->falloff ? VP_OK : vp_fail_memory();
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    int last = 2 * (int)vp_get_number(filter, "iterations") - 1;
    *kind = pass >= last ? VP_PASS_LAST : pass % 2 == 0 ? VP_PASS_MEASURE : VP_PASS_STEP;
    const vp_info *info = vp_filter_input_info(filter, 0);
    const state *own = vp_filter_state(filter);
    double conductance = vp_get_number(filter, "conductance");
    double pixels = (double)(info->size[0] * info->size[1] * info->size[2]);
    for (int64_t t = 0; t < info->size[3] && totals; t++) {
        for (int c = 0; c < info->components; c++) {
            double scale = 2 * conductance * conductance * vp_total(totals, 0, c, t) / pixels;
            /* Kept finite, so that a flat place gives 0 and not NaN. */
            own->falloff[t * info->components + c] = -fmin(1 / scale, FLT_MAX);
        }
    }
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    if (vp_get_number(filter, "iterations") == 0) return vp_run_point(job, NULL);
    vp_launch launch = ((const state *)vp_filter_state(filter))->launch;
    if (vp_job_pass(job) % 2 == 1) return vp_run_stencil(job, &launch);
    launch.kernel = &vp_kernel_diffusion_energy;
    return vp_run_reduce(job, &launch, 1, 0);
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    free(own->falloff);
}

const vp_filter_class vp_anisotropic_diffusion_class = {
    VP_FILTER_CLASS,
    .name = "anisotropic_diffusion",
    .summary = "Smooths within regions but not across edges",
    .example = "iterations=1",
    .help =
        "The largest stable time step is the least spacing over 8 in 2D, or over 16 in 3D. Each "
        "component and time point has its own mean gradient, which leaves out what is not finite. "
        "A NaN or an infinity spreads by at most a pixel in each step.",
    .itk_name = "GradientAnisotropicDiffusion, CurvatureAnisotropicDiffusion",
    .itk_difference = "The time step defaults to the largest stable one. A larger one is refused, "
                      "where ITK only warns, as the result would be noise.",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .clear = clear,
};

vp_filter *vp_anisotropic_diffusion(vp_filter *input, int iterations)
{
    vp_filter *filter = vp_builtin_after(input, "anisotropic_diffusion");
    vp_set_number(filter, "iterations", iterations);
    return vp_filter_checked(filter);
}

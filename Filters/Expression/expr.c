/* A formula for each sample: interpreted on the CPU, and compiled for a device. */
#include "expr.kernels.h"
#include "program.h"

#include "Core/builtin.h"
#include "Core/error.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

static const vp_parameter parameters[] = {
    {"expression", VP_PARAMETER_TEXT, NULL, "the formula, such as 'a > 100 ? log(a) : b'",
     VP_PARAMETER_REQUIRED},
    {"b", VP_PARAMETER_INPUT, NULL, "a second image, on the input's grid"},
    {"c", VP_PARAMETER_INPUT, NULL, "a third"},
    {"d", VP_PARAMETER_INPUT, NULL, "a fourth"},
    {0},
};

typedef struct state {
    vp_expr_program program;
    char *kernel;
    bool has_angles; /* which are reduced in double */
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    bool connected[VP_MAX_INPUTS];
    for (int i = 0; i < VP_MAX_INPUTS; i++) connected[i] = vp_filter_input_info(filter, i);
    vp_status status = vp_expr_parse(vp_get_text(filter, "expression"), connected, &own->program);
    if (status != VP_OK) return status;
    for (int i = 0; i < own->program.count; i++) {
        double code = own->program.steps[i][0];
        outline->cost += code >= VP_EXPR_fmod && code <= VP_EXPR_tanh ? 40 : 3;
        own->has_angles |= code >= VP_EXPR_sin && code <= VP_EXPR_tan;
    }
    own->kernel = vp_expr_translate(&own->program);
    return own->kernel ? VP_OK : vp_fail_memory();
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *own = vp_filter_state(filter);
    vp_launch launch = {VP_LAUNCH(expr), .integers = {own->program.count}};
    if (vp_job_is_opencl(job)) {
        if (own->has_angles && !vp_job_device(job)->has_f64)
            return vp_fail(VP_ERR_UNSUPPORTED,
                           "sin, cos and tan need double precision, which %s lacks; use device=cpu",
                           vp_job_device(job)->id);
        launch = (vp_launch){VP_LAUNCH_SOURCE(own->kernel)};
    }
    launch.table = (const double *)own->program.steps;
    launch.table_count = 2 * (size_t)own->program.count;
    return vp_run_point(job, &launch);
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    free(own->kernel);
}

const vp_filter_class vp_expr_class = {
    VP_FILTER_CLASS,
    .name = "expr",
    .summary = "Computes a formula of up to four images and the pixel's index",
    .example = "a*b+0.5 b=@b",
    .help = "The input is a, and x, y, z and t count pixels from 0. There are C's arithmetic, "
            "comparison and logical operators and ?:, the numbers pi, inf and nan, and the "
            "functions abs sign copysign clamp min max fmin fmax floor ceil trunc round rint fmod "
            "sqrt cbrt hypot pow exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan "
            "atan2 sinh cosh tanh isnan isinf isfinite. Every value is floating-point, so 1/2 is "
            "0.5. A formula has at most 1000 values and operations, nested at most 64 deep.",
    .parameters = parameters,
    .flags = VP_FILTER_POINT,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .clear = clear,
};

vp_filter *vp_expr(vp_filter *input, const char *expression)
{
    vp_filter *filter = vp_builtin_after(input, "expr");
    vp_set(filter, "expression", expression);
    return vp_filter_checked(filter);
}

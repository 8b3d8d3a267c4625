/* The change of volume that a displacement field makes. It has fewer components than its input,
 * which no engine allows, so it has loops of its own. They are a part, which gives the work type.
 */
#include "jacobian.h"

#include "Core/builtin.h"
#include "determinant.h"
#include "jacobian_text.h"

#include <string.h>
#include <voxpipe/opencl.h>

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    double *args = vp_filter_state(filter), direction[3][3];
    vp_info *info = outline->info;
    if (info->components != 3 && (info->components != 2 || info->size[2] > 1))
        return vp_fail(VP_ERR_ARGUMENT,
                       "the input has %d component%s, but a field has 3, or 2 if it is one slice",
                       info->components, info->components > 1 ? "s" : "");
    for (int axis = 0; axis < 3; axis++) {
        outline->radius[axis] = info->size[axis] > 1;
        args[VP_JACOBIAN_PER_SPAN + axis] = 0.5 / info->spacing[axis];
    }
    memcpy(direction, info->direction, sizeof direction);
    memcpy(args + VP_JACOBIAN_DIRECTION, direction, sizeof direction);
    args[VP_JACOBIAN_SCALE] = 1 / VP_DETERMINANT(direction);
    info->components = 1;
    if (vp_filter_cast_type(filter)) info->type = vp_filter_cast_type(filter);
    outline->cost = 50;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    const double *args = vp_filter_state(part);
    if (!vp_job_is_opencl(job)) {
        const vp_jacobian_loops *loops = VP_FOR_JOB(vp_jacobian_loops, job);
        const bool planar = vp_filter_input_info(part, 0)->components == 2;
        return vp_run_faces(job, part, planar ? &loops->planar : &loops->spatial,
                            (const int32_t[]){0, 1, 2}, args);
    }
    float narrow[VP_JACOBIAN_ARGS];
    for (int i = 0; i < VP_JACOBIAN_ARGS; i++) narrow[i] = (float)args[i];
    const vp_type work = vp_filter_real_type(part);
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_DATA("args",
                                                  work == VP_F32 ? (const void *)narrow : args,
                                                  VP_JACOBIAN_ARGS * vp_type_size(work)),
                                     {0}};
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_jacobian_text), .arguments = arguments});
}

static const vp_filter_class determinant_class = {
    VP_FILTER_CLASS,
    .name = "determinant",
    .summary = "The Jacobian determinant, in the type that it is computed in",
    .state_size = VP_JACOBIAN_ARGS * sizeof(double),
    .inform = inform,
    .generate = generate,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_part_real(vp_part_new(filter, &determinant_class, vp_filter_input(filter, 0)));
}

const vp_filter_class vp_jacobian_class = {
    VP_FILTER_CLASS,
    .name = "jacobian",
    .summary = "The factor by which a displacement field changes volumes",
    .help = "The input has physical displacements in LPS, as demons makes them: three components, "
            "or two if it is one slice. The result is the determinant of the derivative of "
            "p + field(p). It is 1 where volumes are kept, over 1 where the moving image's "
            "structure is the larger, and 0 or less where the field folds. It takes central "
            "differences. At an edge, the pixel outside is the nearest one inside, which halves "
            "the derivative across it; so the outer pixels of a field with a large turn can be "
            "far from 1. A NaN or an infinity spoils the pixels beside it.",
    .itk_name = "DisplacementFieldJacobianDeterminant",
    .itk_difference = "The direction is applied, which ITK ignores; its result is wrong for an "
                      "image whose axes are not L, P and S.",
    .state_size = VP_JACOBIAN_ARGS * sizeof(double),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_jacobian(vp_filter *field)
{
    return vp_builtin_after(field, "jacobian");
}

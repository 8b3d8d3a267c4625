/* Canny's edge detector: smooths, marks the ridges of the gradient, and keeps those of the weak
 * ones that are connected to a strong one. */
#include "Core/builtin.h"
#include "Core/geometry.h"
#include "Filters/Flood/flood.h"
#include "Filters/bounds.h"
#include "canny.kernels.h"
#include "faces.h"
#include "ridge_text.h"

#include <float.h>
#include <voxpipe/opencl.h>

static const vp_parameter parameters[] = {
    {"sigma", VP_PARAMETER_LENGTH, NULL, "the standard deviation of the smoothing; 0 for none",
     VP_PARAMETER_REQUIRED, 0, DBL_MAX},
    {"lower", VP_PARAMETER_NUMBER, NULL, "the least gradient, per pixel, that continues an edge",
     VP_PARAMETER_REQUIRED, 0, DBL_MAX},
    {"upper", VP_PARAMETER_NUMBER, NULL, "the least that starts one", VP_PARAMETER_REQUIRED, 0,
     DBL_MAX},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    return vp_bounds_check(filter);
}

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    (void)part;
    outline->radius[0] = outline->radius[1] = 1;
    outline->radius[2] = outline->info->size[2] > 1;
    outline->cost = 60;
    return VP_OK;
}

static vp_status find_bends(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    vp_launch launch = {VP_LAUNCH(canny_bend_2d)};
    if (vp_filter_input_info(part, 0)->size[2] > 1) launch.kernel = &vp_kernel_canny_bend_3d;
    return vp_run_stencil(job, &launch);
}

static const vp_filter_class bend_class = {
    VP_FILTER_CLASS,
    .name = "bend",
    .summary = "The second derivative along the gradient",
    .inform = inform_part,
    .generate = find_bends,
};

static void request_faces(const vp_filter *part, int input, const vp_region *region,
                          vp_region *needed)
{
    vp_region grown = vp_region_widen(region, (const int[]){1, 1, 1});
    vp_region whole = vp_info_region(vp_filter_input_info(part, input));
    vp_region_intersect(&grown, &whole, needed);
}

static vp_status mark_ridges(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    double lower = vp_get_number(vp_filter_whole(part), "lower");
    double upper = vp_get_number(vp_filter_whole(part), "upper");
    const double bounds[] = {lower * lower, upper * upper};
    if (!vp_job_is_opencl(job))
        return vp_run_faces(job, part, &VP_FOR_JOB(vp_edge_loops, job)->ridge,
                            (const int32_t[]){0, 1, 2}, bounds);
    const vp_argument arguments[] = {VP_BIND_INPUT("smooth", 0),
                                     VP_BIND_INPUT("bend", 1),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_NUMBER("lower", bounds[0]),
                                     VP_BIND_NUMBER("upper", bounds[1]),
                                     {0}};
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_ridge_text), .arguments = arguments});
}

static const vp_parameter ridge_parameters[] = {
    {"bend", VP_PARAMETER_INPUT, NULL, "the input's bends", VP_PARAMETER_REQUIRED},
    {0},
};

static const vp_filter_class ridge_class = {
    VP_FILTER_CLASS,
    .name = "mark_ridges",
    .summary = "Marks weak edges with 1 and strong ones with 2",
    .parameters = ridge_parameters,
    .output = VP_OUTPUT_MASK,
    .inform = inform_part,
    .request = request_faces,
    .generate = mark_ridges,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *smooth = vp_builtin_after(vp_filter_input(filter, 0), "discrete_gaussian");
    vp_part_real(vp_part_inherit(smooth, "sigma"));
    vp_filter *bend = vp_part_new(filter, &bend_class, smooth);
    vp_filter *marks = vp_part_new(filter, &ridge_class, smooth);
    vp_set_input(marks, "bend", bend);
    return vp_part_flood(filter, marks, VP_FLOOD_FULL);
}

const vp_filter_class vp_canny_class = {
    VP_FILTER_CLASS,
    .name = "canny",
    .summary = "A mask of thin edges, by Canny's method",
    .example = "sigma=1px lower=0.05 upper=0.1",
    .help = "It smooths with discrete_gaussian, and finds where the gradient is steepest along its "
            "own direction. Of those pixels it keeps the ones that reach upper, and the ones that "
            "reach lower and are joined to them, through faces, edges or corners. Only sigma heeds "
            "the spacing; gradients are per pixel. There is no edge where the smoothing, or two "
            "pixels more, reach a NaN or an infinity.",
    .itk_name = "CannyEdgeDetection",
    .itk_difference = "It takes sigma where ITK takes the variance, and gives a mask. The bounds "
                      "are inclusive, as all bounds are, and the Gaussian's width has no cap.",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_canny(vp_filter *input, double sigma, double lower, double upper)
{
    vp_filter *filter = vp_builtin_after(input, "canny");
    vp_set_number(filter, "sigma", sigma);
    vp_set_number(filter, "lower", lower);
    vp_set_number(filter, "upper", upper);
    return vp_filter_checked(filter);
}

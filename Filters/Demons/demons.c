/* Deformable registration: the descriptor, and the part that solves. That part's first input is the
 * fixed image, so that lengths are in its pixels and unit. */
#include "plan.h"

#include "Core/builtin.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"
#include "Filters/Geometry/motions.h"
#include "Filters/parts.h"

#include <float.h>

#define SIGMA_PARAMETERS                                                                           \
    {"sigma", VP_PARAMETER_LENGTH,                                                                 \
     "0.8px", "the Gaussian that smooths the field in each iteration",                             \
     0,       0,                                                                                   \
     DBL_MAX},                                                                                     \
    {                                                                                              \
        "update_sigma", VP_PARAMETER_LENGTH, "2px",                                                \
            "the Gaussian over which the forces are pooled", 0, 0, DBL_MAX                         \
    }

static const vp_parameter parameters[] = {
    {"fixed", VP_PARAMETER_INPUT, NULL, "the image to align the input with",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID},
    {"initial", VP_PARAMETER_TRANSFORM, NULL,
     "a transform to start from, which takes the points of fixed to the input's"},
    {"iterations", VP_PARAMETER_INTEGER, "200",
     "the most at each level; or a list, the coarsest level first", VP_PARAMETER_LIST, 0, 1e6},
    SIGMA_PARAMETERS,
    {"levels", VP_PARAMETER_INTEGER, NULL,
     "the most resolutions to use; by default, down to about 20 pixels", 0, 1, VP_DEMONS_LEVELS},
    {"method", VP_PARAMETER_CHOICE, "diffeomorphic", "whether steps are composed or added",
     .choices = "diffeomorphic|classic"},
    {"contrast", VP_PARAMETER_CHOICE, "auto",
     "what to compare: the values as they are, or through a fitted curve, or the edges",
     .choices = "auto|same|curve|edges"},
    {"tolerance", VP_PARAMETER_NUMBER, "0.0005",
     "a level ends when an iteration lowers the metric by less than this share; 0 never ends it "
     "early",
     0, 0, 1},
    {0},
};

static const vp_parameter part_parameters[] = {
    {"moving", VP_PARAMETER_INPUT, NULL, "the image to deform",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID},
    SIGMA_PARAMETERS,
    {0},
};

enum { FIXED = 1 };

/* Both have a vp_demons_plan as their state. The part's is the whole's, with the sigmas added. */

static vp_status check_images(const vp_info *fixed, const vp_info *moving)
{
    if (fixed->components > 1 || moving->components > 1)
        return vp_fail(VP_ERR_ARGUMENT,
                       "%s has %d components, but must have one; choose it with channel",
                       moving->components > 1 ? "the input" : "'fixed'",
                       moving->components > 1 ? moving->components : fixed->components);
    if (fixed->size[3] != 1 && fixed->size[3] != moving->size[3])
        return vp_fail(
            VP_ERR_ARGUMENT,
            "'fixed' is %s, but must have one time point or as many as the input, which is %s",
            vp_size_text(fixed->size).text, vp_size_text(moving->size).text);
    return VP_OK;
}

/* A list is matched to the levels from the finest on, as an image may allow fewer than it names. */
static vp_status lay_out(vp_filter *filter, vp_demons_plan *plan, const vp_info *fixed)
{
    double counts[VP_DEMONS_LEVELS];
    const size_t listed = vp_get_numbers(filter, "iterations", counts, VP_DEMONS_LEVELS);
    int levels = vp_has(filter, "levels") ? (int)vp_get_number(filter, "levels") : 0;
    if (listed == 0 || listed > VP_DEMONS_LEVELS)
        return vp_fail(VP_ERR_ARGUMENT, "iterations has %zu values, but may have 1 to %d", listed,
                       VP_DEMONS_LEVELS);
    if (listed > 1 && levels && (size_t)levels != listed)
        return vp_fail(VP_ERR_ARGUMENT,
                       "iterations has %zu values, but levels=%d: give one, or one for each level",
                       listed, levels);
    if (listed > 1) levels = (int)listed;
    vp_affine initial;
    vp_status status = vp_affine_get(filter, "initial", fixed->unit, &initial);
    if (status == VP_OK)
        status = vp_demons_lay_out(plan, fixed, vp_filter_input_info(filter, 0), initial, levels);
    for (int level = 0; level < plan->level_count && status == VP_OK; level++)
        plan->levels[level].iterations = (int)counts[listed > 1 ? listed - 1 - (size_t)level : 0];
    return status;
}

/* Whether no vector can have a part along z, to a millionth of a pixel. */
static bool stays_in_plane(const vp_demons_plan *plan, const vp_info *fixed)
{
    double reach = fabs(plan->drift.offset[2]);
    for (int axis = 0; axis < 2; axis++)
        reach += fabs(plan->gain.matrix[2][axis]) +
                 fabs(plan->drift.matrix[2][axis]) * (double)fixed->size[axis];
    return fixed->size[2] == 1 && reach <= 1e-6 * fixed->spacing[0];
}

static void describe_field(const vp_demons_plan *plan, const vp_info *fixed, const vp_info *moving,
                           vp_info *info)
{
    const vp_type type = info->type;
    *info = *fixed;
    info->type = type;
    info->size[3] = moving->size[3];
    info->spacing[3] = moving->spacing[3];
    info->origin[3] = moving->origin[3];
    info->components = stays_in_plane(plan, fixed) ? 2 : 3;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_demons_plan *plan = vp_filter_state(filter);
    const vp_info *moving = vp_filter_input_info(filter, 0),
                  *fixed = vp_filter_input_info(filter, FIXED);
    vp_status status = check_images(fixed, moving);
    if (status == VP_OK) status = lay_out(filter, plan, fixed);
    if (status != VP_OK) return status;
    vp_check_motions(filter, 0);
    plan->composes = vp_get_number(filter, "method") == 0;
    plan->contrast = (vp_demons_contrast)vp_get_number(filter, "contrast");
    plan->tolerance = vp_get_number(filter, "tolerance");
    describe_field(plan, fixed, moving, outline->info);
    return VP_OK;
}

static vp_status get_sigma(const vp_filter *part, const char *name, double pixels[3])
{
    vp_status status = vp_get_sigma(part, name, pixels);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++)
        if (pixels[axis] > VP_DEMONS_WIDEST)
            return vp_fail(VP_ERR_ARGUMENT, "%s=%s is %g pixels along %c, over the limit of %d",
                           name, vp_get_text(part, name), pixels[axis], "xyz"[axis],
                           VP_DEMONS_WIDEST);
    return status;
}

static double volume_pixels(const vp_info *info)
{
    return (double)info->size[0] * (double)info->size[1] * (double)info->size[2];
}

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    vp_demons_plan *plan = vp_filter_state(part);
    *plan = *(const vp_demons_plan *)vp_filter_state(vp_filter_whole(part));
    describe_field(plan, vp_filter_input_info(part, VP_DEMONS_FIXED),
                   vp_filter_input_info(part, VP_DEMONS_MOVING), outline->info);
    part->scratch_bytes = 90 * volume_pixels(vp_filter_input_info(part, VP_DEMONS_FIXED)) +
                          10 * volume_pixels(vp_filter_input_info(part, VP_DEMONS_MOVING));
    outline->cost = 4000;
    vp_status status = get_sigma(part, "sigma", plan->sigma);
    return status == VP_OK ? get_sigma(part, "update_sigma", plan->update_sigma) : status;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    /* A global filter has one job, so it can publish from there. */
    return vp_demons_solve(job, (vp_filter *)part, vp_filter_state(part));
}

static const vp_filter_class solver_class = {
    VP_FILTER_CLASS,
    .name = "demons_solver",
    .summary = "The field that takes the input to another image, both f32",
    .parameters = part_parameters,
    .flags = VP_FILTER_GLOBAL,
    .state_size = sizeof(vp_demons_plan),
    .inform = inform_part,
    .generate = generate,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *moving = vp_part_floats(filter, 0);
    vp_filter *part =
        moving ? vp_part_new(filter, &solver_class, vp_part_floats(filter, FIXED)) : NULL;
    vp_set_input(part, "moving", moving);
    /* With a type of its own, it gets a cast after it, and one program serves all types. */
    vp_set(part, "type", "f32");
    return vp_part_publish(vp_part_inherit(part, "sigma update_sigma"));
}

const vp_filter_class vp_demons_class = {
    VP_FILTER_CLASS,
    .name = "demons",
    .summary = "The displacement field that deforms the input to match another image",
    .help =
        "The input is the moving image. The result lies on the grid of fixed, and point p there "
        "matches the input's point p + field(p), in LPS and in the unit of fixed. It includes "
        "initial, so resample needs only field=. It has three components, or two if fixed is one "
        "slice and nothing leaves the x-y plane. The images may differ in grid, unit and type, but "
        "should be roughly aligned, by register if need be. Each time point is solved on its "
        "own.\n\n"
        "It works from coarse to fine, halving the finer axes for each level. The coarse levels "
        "see only where the images overlap at the start. The sigmas are for the finest, and grow "
        "with the pixels; the limit is 32px. Raise sigma for a stiffer field, and lower both for a "
        "more detailed one. diffeomorphic composes steps of at most a pixel, which follow both "
        "images' gradients, and smooths a field that folds until its Jacobian is positive. classic "
        "adds steps along the gradient of fixed, and may fold.\n\n"
        "contrast=curve fits a curve from the input's values to those of fixed, every five "
        "iterations. That covers another scale or an inverted contrast, and is the most exact. "
        "edges compares the lengths of the gradients through such a curve, which also suits "
        "shading, or T1 with T2. auto runs the coarse levels, or the only one, both ways, and "
        "takes edges if they do clearly better. Strong edges count the most, so clamp a CT to the "
        "tissue of interest. Pixels that are NaN or infinite, or that lead outside the input, do "
        "not pull, and the field there follows its surroundings.\n\n"
        "metric_before and metric are the mean squared difference between the values of fixed and "
        "of the warped, mapped input, over the share of fixed that overlap gives. A deformation "
        "that raises the metric is left out, which gives initial alone; unless the images then "
        "match, it warns, and converged is 0. min_jacobian leaves initial out, iterations counts "
        "all levels, converged is also 0 if the finest ran out of them, and edges is 1 if edges "
        "were compared. Over time points, the metrics are means and the others are the worst. "
        "Images that do not overlap are an error. A warning says if they hardly overlap or hardly "
        "match, if it has not converged, or if an image is constant, which gives initial "
        "alone.\n\n"
        "It computes in f32, and needs both images whole and about 75 bytes for each pixel of "
        "fixed, or 90 on OpenCL, and 10 more for edges. A time point must have under 2^31 pixels.",
    .itk_difference =
        "The fields are alike but not equal. ITK has one level, one grid and one contrast. It "
        "divides each pixel's force by its own gradient, where here forces and divisors are "
        "pooled first and damped by the image's mean gradient, so noise in flat regions pulls "
        "little. diffeomorphic also carries 0.9 of each force into the next iteration.",
    .itk_name = "DiffeomorphicDemonsRegistration, DemonsRegistration",
    .example = "fixed=@b",
    .parameters = parameters,
    .state_size = sizeof(vp_demons_plan),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_demons(vp_filter *moving, vp_filter *fixed)
{
    vp_filter *filter = vp_builtin_after(moving, "demons");
    vp_set_input(filter, "fixed", fixed);
    return vp_filter_checked(filter);
}

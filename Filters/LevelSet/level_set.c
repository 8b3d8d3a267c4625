/* Segmentation by a moving surface. Its parts make the inputs f32, smooth the feature for
 * advection, and evolve. */
#include "evolve.h"

#include "Core/builtin.h"
#include "Core/checked.h"
#include "Filters/bounds.h"
#include "Filters/parts.h"

#include <stdio.h>

enum { WIDEST_DEFAULT_SIGMA_PX = 4, WIDEST_SIGMA_PX = VP_MAX_RADIUS / 4 };

static const vp_parameter parameters[] = {
    {"feature", VP_PARAMETER_INPUT, NULL,
     "for geodesic a speed, near 1 in regions and near 0 at edges; otherwise the image itself",
     VP_PARAMETER_REQUIRED},
    {"method", VP_PARAMETER_CHOICE, "geodesic", "what moves the surface",
     .choices = "geodesic|threshold|chan_vese"},
    {"propagation", VP_PARAMETER_NUMBER, NULL,
     "the weight of growth, or of shrinking if negative; by default 1, and 0 for chan_vese", 0,
     -1e30, 1e30},
    {"curvature", VP_PARAMETER_NUMBER, "1",
     "the weight of smoothness; it is a length, so lower it for fine pixels", .max = 1e30},
    {"advection", VP_PARAMETER_NUMBER, NULL,
     "for geodesic, the weight of the pull towards edges; by default 1", 0, -1e30, 1e30},
    {"sigma", VP_PARAMETER_LENGTH, NULL,
     "for geodesic, the scale of that pull's gradient; by default 1, but at most 4px", .max = 1e30},
    VP_BOUND_PARAMETERS("for threshold, the least value to grow into",
                        "for threshold, the greatest"),
    {"inside_weight", VP_PARAMETER_NUMBER, NULL,
     "for chan_vese, the weight of the variance inside; by default 1", .max = 1e30},
    {"outside_weight", VP_PARAMETER_NUMBER, NULL, "likewise outside", .max = 1e30},
    {"iterations", VP_PARAMETER_INTEGER, "1000", "the most iterations", .max = 1e9},
    {"tolerance", VP_PARAMETER_NUMBER, NULL,
     "stop when change is below this; by default 0.01 for geodesic, and otherwise 0.02", .max = 1},
    {0},
};

static const struct {
    const char *parameter;
    int method;
    const char *method_name;
} specific[] = {
    {"advection", VP_BAND_GEODESIC, "geodesic"},
    {"sigma", VP_BAND_GEODESIC, "geodesic"},
    {"lower", VP_BAND_THRESHOLD, "threshold"},
    {"upper", VP_BAND_THRESHOLD, "threshold"},
    {"inside_weight", VP_BAND_CHAN_VESE, "chan_vese"},
    {"outside_weight", VP_BAND_CHAN_VESE, "chan_vese"},
};

static vp_status check_bounds(const vp_filter *filter)
{
    const vp_status status = vp_bounds_check(filter);
    if (status != VP_OK || isfinite(vp_get_number(filter, "lower")) ||
        isfinite(vp_get_number(filter, "upper")))
        return status;
    return vp_fail(VP_ERR_ARGUMENT, "method=threshold needs a finite lower or upper, or both");
}

/* Of the variance, a third of a square pixel is left to the central differences and their blur. */
static void divide_gaussian(double sigma, double *smoothing, double *blur)
{
    double side = exp(-0.5 / (sigma * sigma)), rest = fmax(sigma * sigma - 1.0 / 3, 0);
    *blur = fmin(side / (1 + 2 * side), 1.0 / 6);
    /* A bell of only three samples needs a greater sigma to have that variance. */
    *smoothing = sqrt(rest < 0.33 ? -0.5 / log(rest / (2 - 2 * rest)) : rest);
}

static vp_status choose_sigma(vp_filter *filter, const vp_info *info)
{
    vp_level_set_state *own = vp_filter_state(filter);
    double sigma[3], usual = fmin(1, WIDEST_DEFAULT_SIGMA_PX * vp_evolve_unit(info));
    for (int axis = 0; axis < 3; axis++)
        sigma[axis] = info->size[axis] > 1 ? usual / info->spacing[axis] : 0;
    vp_status status = vp_has(filter, "sigma") ? vp_get_sigma(filter, "sigma", sigma) : VP_OK;
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        if (sigma[axis] > WIDEST_SIGMA_PX)
            return vp_fail(VP_ERR_ARGUMENT, "sigma=%s is %g pixels along %c, over the limit of %d",
                           vp_get_text(filter, "sigma"), sigma[axis], "xyz"[axis], WIDEST_SIGMA_PX);
        divide_gaussian(sigma[axis], &own->sigma[axis], &own->blur[axis]);
    }
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    if (outline->info->components > 1)
        return vp_fail(VP_ERR_UNSUPPORTED, "the start has %d components; take one with 'channel'",
                       outline->info->components);
    int method = (int)vp_get_number(filter, "method");
    for (size_t i = 0; i < VP_COUNT(specific); i++)
        if (specific[i].method != method && isfinite(vp_get_number(filter, specific[i].parameter)))
            vp_warn(filter, "%s has no effect without method=%s", specific[i].parameter,
                    specific[i].method_name);
    if (method == VP_BAND_THRESHOLD) return check_bounds(filter);
    bool advects = method == VP_BAND_GEODESIC && vp_get_number(filter, "advection") != 0;
    return advects ? choose_sigma(filter, outline->info) : VP_OK;
}

/* The surface of a mask lies between its pixels and the others. It is put a little nearer to the
 * others, which are then the active ones: an active pixel with no lower neighbour could not grow.
 */
static vp_filter *as_start(const vp_filter *filter)
{
    if (!vp_level_set_starts_from_mask(filter)) return vp_part_floats(filter, 0);
    vp_filter *signs = vp_threshold(vp_filter_input(filter, 0), 0, 0);
    vp_set_number(signs, "outside", -1 - 0x1p-10);
    vp_set(signs, "type", "f32");
    return signs;
}

static vp_filter *smoothed(vp_filter *feature, const double sigma[3])
{
    if (sigma[0] + sigma[1] + sigma[2] == 0) return feature;
    /* Whole numbers read the same in any locale. */
    char text[96];
    snprintf(text, sizeof text, "%.0fe-6,%.0fe-6,%.0fe-6px", sigma[0] * 1e6, sigma[1] * 1e6,
             sigma[2] * 1e6);
    vp_filter *smooth = vp_builtin_after(feature, "gaussian");
    vp_set(smooth, "sigma", text);
    return smooth;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    const vp_level_set_state *own = vp_filter_state(filter);
    vp_filter *feature = vp_part_floats(filter, 1), *smooth = smoothed(feature, own->sigma);
    vp_filter *evolve = vp_part_new(filter, &vp_evolve_class, as_start(filter));
    vp_set_input(evolve, "feature", feature);
    vp_set_input(evolve, "smooth", smooth);
    return vp_part_publish(evolve);
}

const vp_filter_class vp_level_set_class = {
    VP_FILTER_CLASS,
    .name = "level_set",
    .summary = "Moves a surface until it fits an object",
    .example = "feature=@b method=chan_vese iterations=20",
    .help =
        "The input is the start. If its type is unsigned, it is a mask or labels, and all that is "
        "not 0 is inside. Otherwise it is negative inside and positive outside, and only its zero "
        "level matters. "
        "The result is negative inside, is roughly the distance to the surface within 2.5 pixels "
        "of it, and is plus or minus 3 times the least spacing elsewhere; `threshold upper=0` "
        "makes it a mask. "
        "With geodesic the surface moves at the feature's speed, and is drawn into its valleys. "
        "With threshold it grows where the feature is within the bounds, and retreats where it is "
        "not. With chan_vese it moves to make the feature even on both sides. "
        "The surface can split and merge, but no new one appears away from it. "
        "It publishes iterations; change, the root mean square of the last one's movement in "
        "pixels of the least spacing; and band, the most pixels that any worked on. It stops early "
        "when change is below tolerance, or when in 1 / tolerance iterations no part of the "
        "surface has gone further than about a pixel. "
        "A NaN in the start is outside. The surface stands still where it meets a NaN or an "
        "infinity in the feature. Each time point evolves on its own, and the greatest of their "
        "numbers are published. The whole image must fit in memory.",
    .itk_name = "GeodesicActiveContourLevelSet, ThresholdSegmentationLevelSet, "
                "ScalarChanAndVeseDenseLevelSet",
    .itk_difference =

        "For geodesic and threshold, the weights and the time step are ITK's. "
        "Here tolerance is in pixels, not lengths; the surface can enter the image's outermost "
        "pixels; and the direction does not turn the advection. "
        "For chan_vese, curvature, propagation and the two weights are ITK's CurvatureWeight, "
        "AreaWeight, Lambda1 and Lambda2. But the surface moves by up to a pixel in an iteration "
        "whatever the contrast, it jumps no gaps, and the means are those of the two sides, "
        "unweighted. ITK's result is a mask that lacks the object's outermost layer of pixels.",
    .parameters = parameters,
    .state_size = sizeof(vp_level_set_state),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_level_set(vp_filter *start, vp_filter *feature)
{
    vp_filter *filter = vp_builtin_after(start, "level_set");
    vp_set_input(filter, "feature", feature);
    return vp_filter_checked(filter);
}

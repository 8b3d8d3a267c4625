/* The parameters `lower` and `upper`, which are inclusive, and infinite by default. */
#ifndef VP_FILTERS_BOUNDS_H
#define VP_FILTERS_BOUNDS_H

#include <voxpipe/filter.h>

#define VP_BOUND_PARAMETERS(lower_help, upper_help)                                                \
    {"lower", VP_PARAMETER_NUMBER, "-inf", lower_help, 0, -INFINITY, INFINITY},                    \
    {                                                                                              \
        "upper", VP_PARAMETER_NUMBER, "inf", upper_help, 0, -INFINITY, INFINITY                    \
    }

static inline vp_status vp_bounds_check(const vp_filter *filter)
{
    double lower = vp_get_number(filter, "lower"), upper = vp_get_number(filter, "upper");
    if (lower <= upper) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "lower=%g is above upper=%g", lower, upper);
}

/* The same for the ends of a window, where an infinite one stands for the samples' own. */
static inline vp_status vp_bounds_check_ends(const vp_filter *filter)
{
    if (vp_get_number(filter, "lower") == INFINITY || vp_get_number(filter, "upper") == -INFINITY)
        return vp_fail(VP_ERR_ARGUMENT, "lower=inf and upper=-inf leave no finite value");
    return vp_bounds_check(filter);
}

/* The least value of the type that is at least `bound`. A kernel may compare in float, where a
 * bound that was rounded to the nearest would let a wrong pixel in. */
static inline double vp_bound_above(double bound, vp_type type)
{
    if (type == VP_F64) return bound;
    if (type != VP_F32 && type != VP_F16) return ceil(bound);
    float nearest = (float)bound;
    return nearest < bound ? nextafterf(nearest, INFINITY) : nearest;
}

static inline double vp_bound_below(double bound, vp_type type)
{
    return -vp_bound_above(-bound, type);
}

#endif

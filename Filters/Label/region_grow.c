/* The pixels within two bounds that are connected to seeds. */
#include "Core/builtin.h"
#include "Filters/Flood/flood.h"
#include "Filters/Flood/seeds.h"
#include "Filters/bounds.h"

#include <stdlib.h>

static const vp_parameter parameters[] = {
    VP_SEEDS_PARAMETER,
    VP_BOUND_PARAMETERS("the least value that it grows into", "the greatest such value"),
    VP_CONNECTIVITY_PARAMETER(
        "whether it grows only through faces, or through edges and corners too"),
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    vp_seeds seeds;
    vp_status status = vp_seeds_get(filter, &seeds);
    free(seeds.at);
    return status == VP_OK ? vp_bounds_check(filter) : status;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *within = vp_builtin_after(vp_filter_input(filter, 0), "threshold");
    return vp_part_flood_from_seeds(filter, vp_part_inherit(within, "lower upper"),
                                    vp_connectivity_of(filter));
}

const vp_filter_class vp_region_grow_class = {
    VP_FILTER_CLASS,
    .name = "region_grow",
    .summary = "A mask of the pixels from lower to upper that are connected to seeds",
    .example = "seeds=0,0,0 upper=0.5",
    .help =
        "Both bounds are included, and NaN is outside them. A seed whose own value is outside "
        "them grows nothing, and a warning says if all are. Each component and time point grows on "
        "its own, from the same seeds.",
    .itk_name = "ConnectedThreshold",
    .itk_difference = "A seed outside the image is an error, where ITK ignores it.",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_region_grow(vp_filter *input, const int64_t *seeds, size_t seed_count, double lower,
                          double upper)
{
    vp_filter *filter = vp_builtin_after(input, "region_grow");
    vp_seeds_set(filter, seeds, seed_count);
    vp_set_number(filter, "lower", lower);
    vp_set_number(filter, "upper", upper);
    return vp_filter_checked(filter);
}

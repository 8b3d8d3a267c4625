/* Fills the holes of a mask: the background that a flood from the border does not reach. */
#include "Core/builtin.h"
#include "Filters/Flood/flood.h"

static const vp_parameter parameters[] = {
    VP_CONNECTIVITY_PARAMETER(
        "whether the background passes only through faces, or through edges and corners too"),
    {"per_slice", VP_PARAMETER_BOOLEAN, "false", "fills each slice as a picture by itself"},
    {0},
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_part_fill(filter, vp_filter_input(filter, 0), vp_connectivity_of(filter),
                        vp_get_number(filter, "per_slice") != 0);
}

const vp_filter_class vp_fill_holes_class = {
    VP_FILTER_CLASS,
    .name = "fill_holes",
    .summary = "A mask with its holes filled",
    .help =
        "Any pixel that is not 0 is inside. A hole is background that no path through the "
        "background joins to the image's border, so connectivity=full fills less. An axis of "
        "size 1 has no border: a single slice is filled as a picture. In a stack, a hollow that "
        "opens on the first or last slice is no hole; per_slice=true fills it.",
    .itk_name = "BinaryFillhole",
    .itk_difference = "Every value but 0 is foreground, and the result is 0 or 1.",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .expand = expand,
};

vp_filter *vp_fill_holes(vp_filter *mask)
{
    return vp_builtin_after(mask, "fill_holes");
}

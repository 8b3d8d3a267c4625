/* A picture of the middle slices, for a quick look. */
#include "Core/builtin.h"
#include "Filters/Measure/picture.h"
#include "Filters/bounds.h"

#include <string.h>
#include <strings.h>

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL, "the PNG file", VP_PARAMETER_REQUIRED},
    VP_BOUND_PARAMETERS("the value that is black; if infinite, the slices' 0.5th percentile",
                        "the value that is white; if infinite, their 99.5th"),
    {"style", VP_PARAMETER_CHOICE, "auto",
     "auto is rgb for 3 or 4 components, labels for u32 and u64, and otherwise grey",
     .choices = "auto|grey|labels|rgb"},
    {"max_size", VP_PARAMETER_INTEGER, "2048", "the most pixels along a slice's side", 0, 1, 32768},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    const char *path = vp_get_text(filter, "path"), *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".png") != 0)
        return vp_fail(VP_ERR_ARGUMENT, "a preview is a PNG, so \"%s\" must end in .png", path);
    return vp_bounds_check_ends(filter);
}

/* The middle time point's middle slice across an axis, or all of it for an axis of 3. */
static vp_filter *middle_slice(vp_filter *input, const vp_info *info, int across)
{
    double index[4], size[4];
    for (int axis = 0; axis < 4; axis++) {
        bool cut = axis == across || axis == 3;
        index[axis] = cut ? floor((double)info->size[axis] / 2) : 0;
        size[axis] = cut ? 1 : (double)info->size[axis];
    }
    vp_filter *slice = vp_builtin_after(input, "crop");
    vp_set_numbers(slice, "index", index, 4);
    vp_set_numbers(slice, "size", size, 4);
    return slice;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    vp_filter *input = vp_filter_input(filter, 0);
    const vp_info *info = outline->info;
    bool is_volume = info->size[0] > 1 && info->size[1] > 1 && info->size[2] > 1;
    vp_filter *picture =
        vp_part_new(filter, &vp_picture_class, middle_slice(input, info, is_volume ? 2 : 3));
    if (is_volume) {
        vp_filter *const others[] = {middle_slice(input, info, 1), middle_slice(input, info, 0)};
        vp_set_inputs(picture, "with", others, 2);
    }
    return vp_part_inherit(vp_builtin_after(picture, "write"), "path type");
}

const vp_filter_class vp_preview_class = {
    VP_FILTER_CLASS,
    .name = "preview",
    .summary = "Writes a PNG of the three middle slices, and passes the image on",
    .help =
        "The xy, xz and yz slices of the middle time point stand side by side, or a 2D image "
        "alone. Pixels are square, at the finest spacing, and take the nearest sample. Rows are "
        "in their stored order, but z rises upwards. Labels each get a colour, with 0 black. "
        "RGB of u8 is shown as it is, without any alpha; in grey, several components show "
        "their magnitude. NaN is black, and infinities take no part in the window. The steps "
        "before it compute their whole image; for a quick look at one slice, `crop` first.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_WRITER,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_preview(vp_filter *input, const char *path)
{
    vp_filter *filter = vp_builtin_after(input, "preview");
    vp_set(filter, "path", path);
    return vp_filter_checked(filter);
}

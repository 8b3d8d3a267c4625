/* A smaller image, of the means of boxes. */
#include "axes.h"
#include "shrink.h"

#include "Core/builtin.h"

#include <inttypes.h>

static const vp_parameter parameters[] = {
    {"factor", VP_PARAMETER_INTEGER, NULL, "how many pixels become one",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_PER_AXIS, 1, 0x1p53},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_shrink *shrink = vp_filter_state(filter);
    vp_info *info = outline->info;
    *shrink = (vp_shrink){{1, 1, 1, 1}, VP_SHRINK_SUM, .divisor = 1};
    vp_status status = vp_axes_get_list(filter, "factor", info->size, shrink->box);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 4; axis++) {
        int64_t factor = shrink->box[axis], size = info->size[axis];
        if (factor > size)
            return vp_fail(VP_ERR_ARGUMENT,
                           "the factor along %c is %" PRId64
                           ", but the image's size is only %" PRId64
                           "; give one for each axis, as factor=4,4,1",
                           "xyzt"[axis], factor, size);
        vp_axes_move_origin(info, axis, (double)(factor - 1) / 2);
        info->size[axis] /= factor;
        info->spacing[axis] *= (double)factor;
        shrink->divisor *= (double)factor;
    }
    vp_shrink_outline(filter, outline);
    return VP_OK;
}

const vp_filter_class vp_bin_class = {
    VP_FILTER_CLASS,
    .name = "bin",
    .summary = "Shrinks the image by averaging boxes of pixels",
    .help =
        "A new pixel lies at its box's centre, and pixels that fill no box are dropped. It adds in "
        "double and rounds once. A NaN or an infinity affects only its own box. " VP_LIST_HELP,
    .itk_name = "BinShrink",
    .itk_difference = "The means are floating-point numbers unless a type is given, so that none "
                      "is rounded unasked.",
    .example = "factor=2",
    .parameters = parameters,
    .inform = inform,
    VP_SHRINK_HOOKS,
};

vp_filter *vp_bin(vp_filter *input, int factor)
{
    vp_filter *filter = vp_builtin_after(input, "bin");
    vp_set_number(filter, "factor", factor);
    return vp_filter_checked(filter);
}

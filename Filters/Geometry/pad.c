/* A margin around the image. */
#include "axes.h"
#include "move.h"

#include "Core/builtin.h"

static const vp_parameter parameters[] = {
    {"before", VP_PARAMETER_INTEGER, "0", "the pixels to add at the start of each axis",
     VP_PARAMETER_PER_AXIS, 0, 0x1p53},
    {"after", VP_PARAMETER_INTEGER, "0", "the pixels to add at its end", VP_PARAMETER_PER_AXIS, 0,
     0x1p53},
    VP_BORDER_PARAMETERS,
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_move *move = vp_filter_state(filter);
    vp_info *info = outline->info;
    int64_t before[4] = {0}, after[4] = {0};
    vp_status status = vp_axes_get_list(filter, "before", info->size, before);
    if (status == VP_OK) status = vp_axes_get_list(filter, "after", info->size, after);
    *move = VP_MOVE_NONE;
    move->border = (int)vp_get_number(filter, "border");
    for (int axis = 0; axis < 4; axis++) {
        move->start[axis] = -before[axis];
        info->size[axis] += before[axis] + after[axis];
        vp_axes_move_origin(info, axis, (double)-before[axis]);
    }
    return status;
}

const vp_filter_class vp_pad_class = {
    VP_FILTER_CLASS,
    .name = "pad",
    .summary = "Adds a margin around the image",
    .help = "Pixels keep their physical places, and NaN and infinity are moved as any values are. "
            "The border_value is rounded to the input's type. " VP_LIST_HELP,
    .itk_name = "ZeroFluxNeumannPad, ConstantPad, MirrorPad, WrapPad",
    .itk_difference = "The borders have ndimage's names, as in every other filter: ITK's mirror is "
                      "border=reflect.",
    .example = "before=8 after=8",
    .parameters = parameters,
    .inform = inform,
    VP_MOVE_HOOKS,
};

vp_filter *vp_pad(vp_filter *input, const int64_t before[3], const int64_t after[3])
{
    vp_filter *filter = vp_builtin_after(input, "pad");
    vp_axes_set_list(filter, "before", before);
    vp_axes_set_list(filter, "after", after);
    return vp_filter_checked(filter);
}

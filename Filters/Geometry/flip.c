/* A mirror image. */
#include "axes.h"
#include "move.h"

#include "Core/builtin.h"

static const vp_parameter parameters[] = {
    {"axes", VP_PARAMETER_TEXT, NULL, "the axes to reverse, such as x or y,z",
     VP_PARAMETER_REQUIRED},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_move *move = vp_filter_state(filter);
    const char *text = vp_get_text(filter, "axes");
    int axes[4], count = vp_axes_parse(text, "xyzt", axes);
    if (count == 0)
        return vp_fail(VP_ERR_ARGUMENT,
                       "axes=%s is not allowed: give some of x, y, z and t, each once, as axes=x,z",
                       text);
    *move = VP_MOVE_NONE;
    for (int i = 0; i < count; i++) {
        move->start[axes[i]] = outline->info->size[axes[i]] - 1;
        move->step[axes[i]] = -1;
    }
    return VP_OK;
}

const vp_filter_class vp_flip_class = {
    VP_FILTER_CLASS,
    .name = "flip",
    .summary = "Mirrors the image along some axes",
    .help = "The origin and the direction stay, so the object is mirrored in space. NaN and "
            "infinity are moved as any values are.",
    .itk_name = "Flip",
    .itk_difference = "ITK also reverses the direction, which undoes the mirroring in any viewer "
                      "that follows the geometry. For that, use reorient.",
    .example = "axes=x",
    .parameters = parameters,
    .inform = inform,
    VP_MOVE_HOOKS,
};

vp_filter *vp_flip(vp_filter *input, const char *axes)
{
    vp_filter *filter = vp_builtin_after(input, "flip");
    vp_set(filter, "axes", axes);
    return vp_filter_checked(filter);
}

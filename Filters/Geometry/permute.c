/* The same object on other axes: `permute` and `reorient`. */
#include "axes.h"
#include "move.h"

#include "Core/builtin.h"

#include <ctype.h>
#include <string.h>

/* Completes a move whose `from` and `step` are set, and keeps each pixel in its physical place. */
static void rearrange(vp_move *move, vp_info *info)
{
    const vp_info input = *info;
    for (int axis = 0; axis < 3; axis++) {
        int64_t from = move->from[axis];
        bool reversed = move->step[axis] < 0;
        info->size[axis] = input.size[from];
        info->spacing[axis] = input.spacing[from];
        for (int64_t row = 0; row < 3; row++) {
            double cosine = input.direction[3 * row + from];
            info->direction[3 * row + axis] = reversed ? 0 - cosine : cosine;
        }
        move->start[axis] = reversed ? input.size[from] - 1 : 0;
        vp_axes_move_origin(info, axis, (double)-move->start[axis]);
    }
}

static vp_status inform_permute(vp_filter *filter, vp_outline *outline)
{
    vp_move *move = vp_filter_state(filter);
    const char *text = vp_get_text(filter, "order");
    int axes[4] = {0, 1, 2, 3}, count = vp_axes_parse(text, "xyzt0123", axes);
    if (count < 2 || axes[0] + axes[1] + axes[2] != 3 || axes[3] != 3 ||
        (count == 2 && axes[0] + axes[1] != 1))
        return vp_fail(
            VP_ERR_ARGUMENT,
            "order=%s is not allowed: give x, y and z once each, as order=z,x,y, or only x and y",
            text);
    *move = VP_MOVE_NONE;
    for (int axis = 0; axis < 3; axis++) move->from[axis] = axes[axis];
    rearrange(move, outline->info);
    return VP_OK;
}

/* Pairs each coordinate of space with the image's axis that runs most nearly along it: first the
 * closest of all pairs, then the closest of the rest. */
static void nearest_axes(const double direction[9], int axes[3])
{
    unsigned rows = 0, columns = 0;
    for (int round = 0; round < 3; round++) {
        int best = -1;
        for (int column = 0; column < 3; column++)
            for (int row = 0; row < 3; row++)
                if (!(rows >> row & 1) && !(columns >> column & 1) &&
                    (best < 0 || fabs(direction[3 * row + column]) >= fabs(direction[best])))
                    best = 3 * row + column;
        axes[best / 3] = best % 3;
        rows |= 1U << best / 3;
        columns |= 1U << best % 3;
    }
}

static vp_status inform_reorient(vp_filter *filter, vp_outline *outline)
{
    static const char letters[] = "LPSRAI";
    vp_move *move = vp_filter_state(filter);
    const char *text = vp_get_text(filter, "to");
    const double *direction = outline->info->direction;
    int axes[3] = {0};
    unsigned seen = 0;
    nearest_axes(direction, axes);
    *move = VP_MOVE_NONE;
    for (int axis = 0; axis < 3 && strlen(text) == 3; axis++) {
        const char *found = strchr(letters, toupper((unsigned char)text[axis]));
        if (!found) break;
        int row = (int)(found - letters) % 3;
        seen |= 1U << row;
        move->from[axis] = axes[row];
        move->step[axis] = (direction[3 * row + axes[row]] > 0) == (found < letters + 3) ? 1 : -1;
    }
    if (seen != 7)
        return vp_fail(VP_ERR_ARGUMENT,
                       "to=%s is not allowed: give one letter each of L or R, P or A, and S or I, "
                       "in any order, as to=RAS",
                       text);
    rearrange(move, outline->info);
    return VP_OK;
}

static const vp_parameter permute_parameters[] = {
    {"order", VP_PARAMETER_TEXT, NULL,
     "the input's axis for each of the result's, such as z,x,y or 2,0,1", VP_PARAMETER_REQUIRED},
    {0},
};

static const vp_parameter reorient_parameters[] = {
    {"to", VP_PARAMETER_TEXT, "LPS",
     "where x, y and z are to point: left or right, posterior or anterior, superior or inferior"},
    {0},
};

const vp_filter_class vp_permute_class = {
    VP_FILTER_CLASS,
    .name = "permute",
    .summary = "Puts the spatial axes in another order",
    .help = "Pixels keep their physical places. NaN and infinity are moved as any values are.",
    .itk_name = "PermuteAxes",
    .example = "order=y,x",
    .parameters = permute_parameters,
    .inform = inform_permute,
    VP_MOVE_HOOKS,
};

const vp_filter_class vp_reorient_class = {
    VP_FILTER_CLASS,
    .name = "reorient",
    .summary = "Permutes and reverses the axes to come nearest to an anatomical orientation",
    .help = "A letter says where its axis points to, as in DICOM and NiBabel. Pixels keep their "
            "physical places and nothing is interpolated, so an oblique image stays oblique. NaN "
            "and infinity are moved as any values are.",
    .itk_name = "DICOMOrient",
    .example = "to=RAS",
    .parameters = reorient_parameters,
    .inform = inform_reorient,
    VP_MOVE_HOOKS,
};

vp_filter *vp_permute(vp_filter *input, const char *order)
{
    vp_filter *filter = vp_builtin_after(input, "permute");
    vp_set(filter, "order", order);
    return vp_filter_checked(filter);
}

vp_filter *vp_reorient(vp_filter *input, const char *to)
{
    vp_filter *filter = vp_builtin_after(input, "reorient");
    vp_set(filter, "to", to);
    return vp_filter_checked(filter);
}

/* A projection along an axis. It is a chain of stages, each of which shortens the lines by making
 * one pixel of every block of them. A stage needs only a block at a time, so a stack streams and
 * splits along the very axis that is collapsed; and blocks are at fixed places, so sums have one
 * order. */
#include "shrink.h"

#include "Core/builtin.h"
#include "Core/checked.h"

/* A tile may need this many slices. Along other axes, tiles seldom cut through lines. */
enum { SLOWEST_BLOCK = 32, OTHER_BLOCK = 4096 };
enum { MAX, MIN, SUM, MEAN, MEDIAN };

static const vp_parameter parameters[] = {
    {"axis", VP_PARAMETER_CHOICE, "z", "the axis to project along", .choices = "x|y|z|t"},
    {"op", VP_PARAMETER_CHOICE, "max", "what to make of each line",
     .choices = "max|min|sum|mean|median"},
    {0},
};

/* For a stage whose lines have `length`. */
static int64_t block_of(const vp_filter *whole, int64_t length)
{
    const int64_t *size = vp_filter_input_info(whole, 0)->size;
    int axis = (int)vp_get_number(whole, "axis");
    bool slowest = axis > 0;
    for (int other = axis + 1; other < 4; other++) slowest &= size[other] == 1;
    /* A second stage in blocks would need 32 times 32 slices for a tile. By asking for all of the
     * first's result, it has that made in a sweep of its own. */
    if (vp_get_number(whole, "op") == MEDIAN || (slowest && length < size[axis])) return length;
    return vp_least(length, slowest ? SLOWEST_BLOCK : OTHER_BLOCK);
}

static vp_status inform_stage(vp_filter *stage, vp_outline *outline)
{
    static const vp_shrink_op ops[] = {VP_SHRINK_MAX, VP_SHRINK_MIN, VP_SHRINK_SUM, VP_SHRINK_SUM,
                                       VP_SHRINK_MEDIAN};
    const vp_filter *whole = vp_filter_whole(stage);
    vp_shrink *shrink = vp_filter_state(stage);
    int axis = (int)vp_get_number(whole, "axis"), op = (int)vp_get_number(whole, "op");
    int64_t *size = &outline->info->size[axis];
    *shrink = (vp_shrink){{1, 1, 1, 1}, ops[op], axis == 0 && op != MEDIAN, 1};
    shrink->box[axis] = block_of(whole, *size);
    *size = vp_divide_up(*size, shrink->box[axis]);
    if (op == MEAN && *size == 1)
        shrink->divisor = (double)vp_filter_input_info(whole, 0)->size[axis];
    vp_shrink_outline(stage, outline);
    return VP_OK;
}

static const vp_filter_class stage_class = {
    VP_FILTER_CLASS,
    .name = "collapse_blocks",
    .summary = "Makes one pixel of each block of a line",
    .inform = inform_stage,
    VP_SHRINK_HOOKS,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    int64_t *size = &outline->info->size[(int)vp_get_number(filter, "axis")];
    if (*size == 1)
        vp_warn(filter, "the input has one pixel along %s already", vp_get_text(filter, "axis"));
    *size = 1;
    if (vp_get_number(filter, "op") < SUM)
        outline->info->type = vp_filter_input_info(filter, 0)->type;
    return VP_OK;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    int64_t length = vp_filter_input_info(filter, 0)->size[(int)vp_get_number(filter, "axis")];
    vp_filter *last = vp_filter_input(filter, 0);
    while ((length = vp_divide_up(length, block_of(filter, length))) > 1) {
        last = vp_part_new(filter, &stage_class, last);
        if (vp_get_number(filter, "op") >= SUM) vp_set(last, "type", "f64");
    }
    return vp_part_new(filter, &stage_class, last);
}

const vp_filter_class vp_collapse_class = {
    VP_FILTER_CLASS,
    .name = "collapse",
    .summary = "Projects the image along an axis, which is left with size 1",
    .help =
        "As NumPy's functions of those names: a NaN makes its line's result NaN, an infinity is "
        "a value like any other, and the median of an even number is the mean of the middle "
        "two. Sums are in double and are rounded once, so with "
        "type=f64 or type=i64 those of whole numbers are exact up to 2^53. The median needs "
        "whole lines; the others read a stack of any depth once, 32 slices at a time.",
    .itk_name =
        "MaximumProjection, MinimumProjection, SumProjection, MeanProjection, MedianProjection",
    .itk_difference =
        "The origin and the spacing stay as they are, so that projections of stacks of "
        "different depths share a grid; ITK stretches the one pixel. ITK's median of an even "
        "number is the upper "
        "of the middle two.",
    .example = "axis=y",
    .result = "an image of the input's type for max and min; otherwise f32, or f64 if the input is",
    .parameters = parameters,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_collapse(vp_filter *input, const char *axis, const char *op)
{
    vp_filter *filter = vp_builtin_after(input, "collapse");
    vp_set(filter, "axis", axis);
    vp_set(filter, "op", op);
    return vp_filter_checked(filter);
}

/* References for the filters that move pixels, or make one of many. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>
#include <string.h>

/* A list's value for an axis: one value serves the spatial axes that are longer than 1. */
static int64_t listed(const scene *stage, const char *name, int axis, int64_t absent)
{
    char key[32] = " ";
    const char *text = strstr(stage->step, strncat(key, name, sizeof key - 2));
    int commas = 0;
    for (const char *at = text ? text + 1 : ""; *at && *at != ' '; at++) commas += *at == ',';
    if (commas ? axis > commas : axis == 3 || stage->grid.size[axis] == 1) return absent;
    return (int64_t)setting_number(stage, name, axis, (double)absent);
}

static const char *text_of(const scene *stage, const char *key, const char *absent)
{
    const char *text = strstr(stage->step, key);
    return text ? text + strlen(key) : absent;
}

/* Puts the result's origin on a pixel of the input. */
static void start_at(const scene *stage, vp_info *info, const double pixel[4])
{
    const vp_info *grid = &stage->grid;
    for (int row = 0; row < 3; row++)
        for (int axis = 0; axis < 3; axis++)
            info->origin[row] +=
                grid->direction[3 * row + axis] * grid->spacing[axis] * pixel[axis];
    info->origin[3] += grid->spacing[3] * pixel[3];
}

static void resize(expectation *result)
{
    free(result->values);
    result->count = sample_count(&result->info);
    result->values = allocate(result->count, sizeof *result->values);
}

static wide input_at(const scene *stage, const int64_t at[4], int component)
{
    return picture_at(&stage->input, sample_index(&stage->grid, at) + (size_t)component);
}

/* The result's first pixel is `first` of the input, and its axes run along `from` by `steps`. */
static void take(const scene *stage, expectation *result, const double first[4], const int from[4],
                 const int steps[4])
{
    const border rule = border_of(stage);
    resize(result);
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4], source[4];
        int component = sample_place(&result->info, i, at);
        bool inside = true;
        for (int axis = 0; axis < 4; axis++) {
            int own = from[axis];
            source[own] =
                seen_at(rule, (int64_t)first[own] + steps[axis] * at[axis], stage->grid.size[own]);
            inside &= source[own] >= 0;
        }
        result->values[i] =
            inside ? input_at(stage, source, component)
                   : round_to(stage->grid.type, setting_number(stage, "border_value", 0, 0));
    }
}

static const int in_order[4] = {0, 1, 2, 3}, forwards[4] = {1, 1, 1, 1};

void expect_crop(const scene *stage, expectation *result)
{
    double first[4];
    for (int axis = 0; axis < 4; axis++) {
        int64_t index = listed(stage, "index", axis, 0);
        first[axis] = (double)index;
        result->info.size[axis] = listed(stage, "size", axis, stage->grid.size[axis] - index);
    }
    start_at(stage, &result->info, first);
    take(stage, result, first, in_order, forwards);
}

void expect_change_geometry(const scene *stage, expectation *result)
{
    vp_info *info = &result->info;
    for (int axis = 0; axis < 3; axis++) {
        info->origin[axis] = setting_number(stage, "origin", axis, 0);
        info->spacing[axis] = setting_number(stage, "spacing", axis, info->spacing[axis]);
    }
    for (int i = 0; i < 9; i++)
        info->direction[i] = setting_number(stage, "direction", i, info->direction[i]);
}

void expect_pad(const scene *stage, expectation *result)
{
    double first[4];
    for (int axis = 0; axis < 4; axis++) {
        first[axis] = (double)-listed(stage, "before", axis, 0);
        result->info.size[axis] +=
            listed(stage, "before", axis, 0) + listed(stage, "after", axis, 0);
    }
    start_at(stage, &result->info, first);
    take(stage, result, first, in_order, forwards);
}

void expect_flip(const scene *stage, expectation *result)
{
    const char *axes = text_of(stage, "axes=", "");
    double first[4];
    int steps[4];
    for (int axis = 0; axis < 4; axis++) {
        bool flipped = memchr(axes, "xyzt"[axis], strcspn(axes, " "));
        first[axis] = flipped ? (double)stage->grid.size[axis] - 1 : 0;
        steps[axis] = flipped ? -1 : 1;
    }
    take(stage, result, first, in_order, steps);
}

static void turn(const scene *stage, expectation *result, const int from[4], const int steps[4])
{
    double first[4] = {0};
    for (int axis = 0; axis < 3; axis++) {
        result->info.size[axis] = stage->grid.size[from[axis]];
        result->info.spacing[axis] = stage->grid.spacing[from[axis]];
        for (int row = 0; row < 3; row++)
            result->info.direction[3 * row + axis] =
                steps[axis] * stage->grid.direction[3 * row + from[axis]];
        if (steps[axis] < 0) first[from[axis]] = (double)result->info.size[axis] - 1;
    }
    start_at(stage, &result->info, first);
    take(stage, result, first, from, steps);
}

void expect_permute(const scene *stage, expectation *result)
{
    int from[4] = {0, 1, 2, 3}, axis = 0;
    for (const char *at = text_of(stage, "order=", ""); *at && *at != ' '; at++)
        if (*at != ',') from[axis++] = *at >= 'x' ? *at - 'x' : *at - '0';
    turn(stage, result, from, forwards);
}

/* The harness's grids have one axis that is clearly the nearest to each direction. */
void expect_reorient(const scene *stage, expectation *result)
{
    const char *to = text_of(stage, "to=", "LPS");
    int from[4] = {0, 1, 2, 3}, steps[4] = {1, 1, 1, 1};
    for (int axis = 0; axis < 3; axis++) {
        int row = strchr("LR", to[axis]) ? 0 : strchr("PA", to[axis]) ? 1 : 2;
        for (int own = 0; own < 3; own++) {
            double cosine =
                stage->grid.direction[3 * row + own] * (strchr("LPS", to[axis]) ? 1 : -1);
            if (fabs(cosine) < 0.75) continue;
            from[axis] = own;
            steps[axis] = cosine > 0 ? 1 : -1;
        }
    }
    turn(stage, result, from, steps);
}

/* A result that is computed in double and rounded once. */
static void allow_double_error(const scene *stage, expectation *result, wide peak)
{
    result->work = VP_F64;
    allow_error(result, 1e-7, peak);
    result->any_non_finite = stage->grid.type == VP_F64;
}

void expect_bin(const scene *stage, expectation *result)
{
    const wide peak = peak_of(result->values, result->count);
    vp_info box = vp_info_make(VP_U8, 1, 1, 1);
    double first[4];
    for (int axis = 0; axis < 4; axis++) {
        box.size[axis] = listed(stage, "factor", axis, 1);
        first[axis] = ((double)box.size[axis] - 1) / 2;
        result->info.size[axis] /= box.size[axis];
        result->info.spacing[axis] *= (double)box.size[axis];
    }
    start_at(stage, &result->info, first);
    resize(result);
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4], source[4];
        int component = sample_place(&result->info, i, at);
        for (size_t k = 0; k < sample_count(&box); k++) {
            sample_place(&box, k, source);
            for (int axis = 0; axis < 4; axis++) source[axis] += at[axis] * box.size[axis];
            result->values[i] += input_at(stage, source, component);
        }
        result->values[i] /= (wide)sample_count(&box);
    }
    allow_double_error(stage, result, peak);
}

static wide collapsed(const scene *stage, wide *line, size_t length)
{
    wide sum = 0;
    for (size_t k = 0; k < length; k++) {
        if (isnan(line[k])) return NAN;
        sum += line[k];
    }
    if (setting_is(stage, "op", "sum")) return sum;
    if (setting_is(stage, "op", "mean")) return sum / (wide)length;
    qsort(line, length, sizeof *line, rising);
    if (setting_is(stage, "op", "median")) return (line[(length - 1) / 2] + line[length / 2]) / 2;
    return line[setting_is(stage, "op", "min") ? 0 : length - 1];
}

void expect_collapse(const scene *stage, expectation *result)
{
    const wide peak = peak_of(result->values, result->count);
    const int axis = (int)strcspn("xyzt", (char[]){*text_of(stage, "axis=", "z"), 0});
    const size_t length = (size_t)stage->grid.size[axis];
    wide *line = allocate(length, sizeof *line);
    result->info.size[axis] = 1;
    resize(result);
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4];
        int component = sample_place(&result->info, i, at);
        for (; at[axis] < (int64_t)length; at[axis]++)
            line[at[axis]] = input_at(stage, at, component);
        result->values[i] = collapsed(stage, line, length);
    }
    free(line);
    if (setting_is(stage, "op", "sum"))
        allow_double_error(stage, result, peak * (wide)length);
    else if (setting_is(stage, "op", "mean") || setting_is(stage, "op", "median"))
        allow_double_error(stage, result, peak);
    else if (!stage->recipe.types.cast)
        result->info.type = stage->grid.type;
}

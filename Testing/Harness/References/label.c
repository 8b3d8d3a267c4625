/* Objects, holes and grown regions, by a search from pixel to pixel. */
#include "Testing/Harness/reference.h"

#include <stdlib.h>
#include <string.h>

/* What a search may enter, and has. */
typedef struct search {
    const vp_info *info;
    bool full, flat;
    bool *open;
    size_t *stack;
    wide *values;
} search;

/* Opens the samples that are not 0, or those that are, and sets all to `value`. */
static search start_search(const scene *stage, expectation *result, bool zeros, wide value)
{
    search all = {&stage->grid,
                  setting_is(stage, "connectivity", "full"),
                  setting_is(stage, "per_slice", "true"),
                  allocate(result->count, sizeof *all.open),
                  allocate(result->count, sizeof *all.stack),
                  result->values};
    for (size_t i = 0; i < result->count; i++) {
        all.open[i] = (result->values[i] == 0) == zeros;
        result->values[i] = value;
    }
    return all;
}

static void end_search(search *all)
{
    free(all->open);
    free(all->stack);
}

/* Sets and closes every open sample that a path leads to. */
static void spread(search *all, size_t start, wide value)
{
    size_t depth = 0;
    if (all->open[start]) all->stack[depth++] = start;
    all->open[start] = false;
    while (depth > 0) {
        int64_t here[4];
        size_t index = all->stack[--depth],
               component = (size_t)sample_place(all->info, index, here);
        all->values[index] = value;
        for (int cell = 0; cell < 27; cell++) {
            int64_t there[4] = {[3] = here[3]};
            int moves = 0;
            bool inside = true;
            for (int axis = 0, rest = cell; axis < 3; axis++, rest /= 3) {
                there[axis] = here[axis] + rest % 3 - 1;
                inside &= there[axis] >= 0 && there[axis] < all->info->size[axis];
                moves += there[axis] != here[axis];
            }
            if (!inside || (moves > 1 && !all->full) || (all->flat && there[2] != here[2]))
                continue;
            size_t next = sample_index(all->info, there) + component;
            if (all->open[next]) all->stack[depth++] = next;
            all->open[next] = false;
        }
    }
}

void expect_label(const scene *stage, expectation *result)
{
    if (!stage->recipe.types.cast) result->info.type = VP_U32;
    search all = start_search(stage, result, false, 0);
    size_t step = (size_t)stage->grid.components,
           each = result->count / (size_t)stage->grid.size[3];
    wide total = 0;
    for (size_t time = 0; time < result->count; time += each) {
        for (size_t component = 0; component < step; component++) {
            wide objects = 0;
            for (size_t i = time + component; i < time + each; i += step)
                if (all.open[i]) spread(&all, i, ++objects);
            total += objects;
        }
    }
    add_number(result, "count", total, 0);
    end_search(&all);
}

void expect_fill_holes(const scene *stage, expectation *result)
{
    search all = start_search(stage, result, true, 1);
    const int64_t *size = stage->grid.size;
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4];
        sample_place(&stage->grid, i, at);
        bool on_border = false, alone = true;
        for (int axis = 0; axis < (all.flat ? 2 : 3); axis++) {
            on_border |= size[axis] > 1 && (at[axis] == 0 || at[axis] == size[axis] - 1);
            alone &= size[axis] == 1;
        }
        if (on_border || alone) spread(&all, i, 0);
    }
    end_search(&all);
}

void expect_region_grow(const scene *stage, expectation *result)
{
    double lower = setting_number(stage, "lower", 0, -INFINITY);
    double upper = setting_number(stage, "upper", 0, INFINITY);
    for (size_t i = 0; i < result->count; i++)
        result->values[i] = result->values[i] >= lower && result->values[i] <= upper;
    search all = start_search(stage, result, false, 0);
    char *rest = strstr(stage->step, "seeds=") + strlen("seeds");
    while (*rest == '=' || *rest == ',') {
        int64_t at[4];
        for (int axis = 0; axis < 3; axis++) at[axis] = strtol(rest + 1, &rest, 10);
        for (at[3] = 0; at[3] < stage->grid.size[3]; at[3]++)
            for (int component = 0; component < stage->grid.components; component++)
                spread(&all, sample_index(&stage->grid, at) + (size_t)component, 1);
    }
    end_search(&all);
}

/* References for the filters that only move pixels. */
#include "Testing/Harness/reference.h"

void expect_crop(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    vp_info *info = &result->info;
    int64_t index[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (grid->size[axis] == 1) continue;
        index[axis] = (int64_t)setting_number(stage, "index", 0, 0);
        info->size[axis] =
            (int64_t)setting_number(stage, "size", 0, (double)(grid->size[axis] - index[axis]));
        for (int row = 0; row < 3; row++)
            info->origin[row] +=
                grid->direction[3 * row + axis] * grid->spacing[axis] * (double)index[axis];
    }
    result->count = 0;
    for (size_t i = 0; i < stage->input.count; i++) {
        int64_t rest = (int64_t)i / grid->components;
        bool inside = true;
        for (int axis = 0; axis < 3; rest /= grid->size[axis++]) {
            int64_t place = rest % grid->size[axis] - index[axis];
            inside &= place >= 0 && place < info->size[axis];
        }
        if (inside) result->values[result->count++] = result->values[i];
    }
}

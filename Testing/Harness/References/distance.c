/* References for distances and arrival times. */
#include "Testing/Harness/reference.h"

#include <stdlib.h>

static size_t stride_of(const vp_info *info, int axis)
{
    size_t stride = (size_t)info->components;
    while (axis-- > 0) stride *= (size_t)info->size[axis];
    return stride;
}

static bool touches_background(const picture *mask, size_t index)
{
    int64_t at[4];
    const size_t component = (size_t)sample_place(&mask->info, index, at);
    for (int cell = 0; cell < 27; cell++) {
        const int64_t there[4] = {at[0] + cell % 3 - 1, at[1] + cell / 3 % 3 - 1,
                                  at[2] + cell / 9 - 1, at[3]};
        bool exists = true;
        for (int axis = 0; axis < 3; axis++)
            exists &= there[axis] >= 0 && there[axis] < mask->info.size[axis];
        if (exists && picture_at(mask, sample_index(&mask->info, there) + component) == 0)
            return true;
    }
    return false;
}

/* Each sample offers itself along its line, both ways, up to one that has a better offer. */
static void spread_squares(const vp_info *info, int axis, double *squares)
{
    const int64_t count = (int64_t)sample_count(info), stride = (int64_t)stride_of(info, axis);
    double *offers = allocate((size_t)count, sizeof *offers);
    for (int64_t i = 0; i < count; i++) offers[i] = squares[i];
    for (int64_t i = 0; i < count; i++) {
        const int64_t own = i / stride % info->size[axis];
        for (int way = -1; way <= 1 && isfinite(offers[i]); way += 2)
            for (int64_t steps = way; own + steps >= 0 && own + steps < info->size[axis];
                 steps += way) {
                const double apart = (double)steps * info->spacing[axis];
                const double offer = offers[i] + apart * apart;
                const int64_t other = i + steps * stride;
                if (offers[other] < offer) break;
                if (offer < squares[other]) squares[other] = offer;
            }
    }
    free(offers);
}

void expect_distance(const scene *stage, expectation *result)
{
    const picture *mask = &stage->input;
    const bool is_signed = setting_is(stage, "signed", "true");
    double *squares = allocate(result->count, sizeof *squares);
    for (size_t i = 0; i < result->count; i++) {
        const bool inside = picture_at(mask, i) != 0;
        squares[i] = (is_signed ? inside && touches_background(mask, i) : !inside) ? 0 : INFINITY;
    }
    for (int axis = 0; axis < 3; axis++) spread_squares(&mask->info, axis, squares);
    for (size_t i = 0; i < result->count; i++)
        result->values[i] = sqrtl(squares[i]) * (is_signed && picture_at(mask, i) != 0 ? -1 : 1);
    free(squares);
    result->work = result->info.type == VP_F64 ? VP_F64 : VP_F32;
    allow_error(result, 3e-7, 0);
}

/* References for distances and arrival times. */
#include "Testing/Harness/reference.h"

#include <float.h>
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

/* The root of the upwind equation over the neighbours whose times are final. */
static double upwind_time(const vp_info *info, const double *times, const bool *final, size_t index,
                          double speed)
{
    double before[3], time = INFINITY;
    int64_t at[4];
    sample_place(info, index, at);
    for (int axis = 0; axis < 3; axis++) {
        const size_t stride = stride_of(info, axis);
        before[axis] = at[axis] > 0 && final[index - stride] ? times[index - stride] : INFINITY;
        if (at[axis] + 1 < info->size[axis] && final[index + stride])
            before[axis] = fmin(before[axis], times[index + stride]);
    }
    const double soonest = fmin(fmin(before[0], before[1]), before[2]);
    double a = 0, b = 0, c = -1 / (speed * speed);
    for (int turn = 0; turn < 3; turn++) {
        int axis = before[1] < before[0];
        if (before[2] < before[axis]) axis = 2;
        if (before[axis] >= time) break;
        const double weight = pow(info->spacing[axis], -2), lag = before[axis] - soonest;
        a += weight, b += weight * lag, c += weight * lag * lag;
        time = soonest + (b + sqrt(b * b - a * c)) / a;
        before[axis] = INFINITY;
    }
    return time;
}

/* Sethian's method, with a search through the front for its earliest sample. */
static void march(const picture *speeds, double *times, size_t *front, size_t front_count)
{
    const vp_info *info = &speeds->info;
    bool *final = allocate(speeds->count, sizeof *final);
    while (front_count > 0) {
        size_t first = 0;
        for (size_t i = 1; i < front_count; i++)
            if (times[front[i]] < times[front[first]]) first = i;
        const size_t here = front[first];
        front[first] = front[--front_count];
        final[here] = true;
        int64_t at[4];
        sample_place(info, here, at);
        for (int face = 0; face < 6; face++) {
            if (at[face / 2] == (face % 2 ? info->size[face / 2] - 1 : 0)) continue;
            const size_t stride = stride_of(info, face / 2);
            const size_t there = face % 2 ? here + stride : here - stride;
            const double speed = (float)picture_at(speeds, there);
            if (final[there] || !(speed > 0)) continue;
            if (isinf(times[there])) front[front_count++] = there;
            times[there] = fmin(times[there], upwind_time(info, times, final, there, speed));
        }
    }
    free(final);
}

void expect_fast_marching(const scene *stage, expectation *result)
{
    const vp_info *info = &stage->grid;
    double *times = allocate(result->count, sizeof *times);
    size_t *front = allocate(result->count, sizeof *front), front_count = 0;
    for (size_t i = 0; i < result->count; i++) times[i] = INFINITY;
    /* Every scene has two seeds, which may be the same. */
    for (int seed = 0; seed < 2; seed++) {
        int64_t at[4] = {0};
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (int64_t)setting_number(stage, "seeds", 3 * seed + axis, 0);
        for (; at[3] < info->size[3]; at[3]++)
            for (int component = 0; component < info->components; component++) {
                const size_t index = sample_index(info, at) + (size_t)component;
                if (times[index] > 0) front[front_count++] = index;
                times[index] = 0;
            }
    }
    march(&stage->input, times, front, front_count);

    const double stop = fmin(setting_number(stage, "stop", 0, INFINITY), FLT_MAX);
    result->open = allocate(result->count, sizeof *result->open);
    for (size_t i = 0; i < result->count; i++) {
        result->values[i] = times[i] <= stop ? times[i] : INFINITY;
        result->open[i] = fabs(times[i] - stop) < 1e-5 * stop;
    }
    free(times);
    free(front);
    result->work = VP_F32;
    allow_error(result, 1e-5, 0);
}

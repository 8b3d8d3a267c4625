/* References for the operators on whole lines and images. */
#include "Testing/Harness/reference.h"

#include <stdlib.h>

/* The samples from one pixel to the next along an axis. */
static size_t stride_of(const vp_info *info, int axis)
{
    size_t stride = (size_t)info->components;
    while (axis-- > 0) stride *= (size_t)info->size[axis];
    return stride;
}

void expect_prefix_sum(const scene *stage, expectation *result)
{
    int axis = setting_is(stage, "axis", "y") + 2 * setting_is(stage, "axis", "z") +
               3 * setting_is(stage, "axis", "t");
    size_t stride = stride_of(&stage->grid, axis), length = (size_t)stage->grid.size[axis];
    wide peak = peak_of(result->values, result->count);
    for (size_t i = 0; i < result->count; i++)
        if (i / stride % length > 0) result->values[i] += result->values[i - stride];
    /* A sum is rounded to float only once. */
    allow_error(result, 1e-7, peak);
}

/* The orthonormal cosine transform, whose basis the Laplacian with its edges only scales. */
static void transform(const vp_info *info, wide **values, bool back)
{
    for (int axis = 0; axis < 3; axis++) {
        size_t count = sample_count(info), stride = stride_of(info, axis);
        size_t length = (size_t)info->size[axis], period = 4 * length;
        if (length < 2 || period == 0) continue;
        wide *made = allocate(count, sizeof *made), *cosines = allocate(period, sizeof *made);
        for (size_t k = 0; k < period; k++) cosines[k] = cosl(M_PIl * (wide)k / (2 * (wide)length));
        wide norms[2] = {sqrtl(1 / (wide)length), sqrtl(2 / (wide)length)};
        for (size_t i = 0; i < count; i++) {
            size_t own = i / stride % length;
            for (size_t other = 0; other < length; other++) {
                size_t wave = back ? other : own, place = back ? own : other;
                made[i] += (*values)[i - own * stride + other * stride] * norms[wave > 0] *
                           cosines[wave * (2 * place + 1) % period];
            }
        }
        free(cosines);
        free(*values);
        *values = made;
    }
}

/* What belongs to one component of one time point. */
typedef struct channel {
    wide squares, energy; /* b b and b A b, for the input b */
} channel;

static size_t channel_of(const vp_info *info, size_t index)
{
    size_t components = (size_t)info->components;
    return index / stride_of(info, 3) * components + index % components;
}

/* (A b)[index], term by term. */
static wide screened(const vp_info *info, const wide *values, size_t index, wide weight)
{
    int64_t at[4];
    sample_place(info, index, at);
    wide sum = values[index];
    for (int axis = 0; axis < 3; axis++) {
        wide pull = weight / info->spacing[axis] / info->spacing[axis];
        size_t stride = stride_of(info, axis);
        if (at[axis] > 0) sum += pull * (values[index] - values[index - stride]);
        if (at[axis] + 1 < info->size[axis]) sum += pull * (values[index] - values[index + stride]);
    }
    return sum;
}

static void solve_directly(const vp_info *info, wide **values, wide weight)
{
    transform(info, values, false);
    for (size_t i = 0; i < sample_count(info); i++) {
        int64_t at[4];
        sample_place(info, i, at);
        wide eigenvalue = 1;
        for (int axis = 0; axis < 3; axis++)
            eigenvalue += weight * (2 - 2 * cosl(M_PIl * at[axis] / info->size[axis])) /
                          info->spacing[axis] / info->spacing[axis];
        (*values)[i] /= eigenvalue;
    }
    transform(info, values, true);
}

/* The rows ask for a solution, or for one iteration, which is the best multiple of the input. */
void expect_poisson(const scene *stage, expectation *result)
{
    const vp_info *info = &stage->grid;
    wide weight = setting_number(stage, "weight", 0, NAN),
         peak = peak_of(result->values, result->count);
    wide tolerance = setting_number(stage, "tolerance", 0, 1e-6), longest = 0;
    bool once = weight == 0 || setting_is(stage, "iterations", "1"), finite = true;
    channel *channels =
        allocate((size_t)info->components * (size_t)info->size[3], sizeof *channels);
    for (size_t i = 0; i < result->count; i++) {
        channel *own = &channels[channel_of(info, i)];
        own->squares += result->values[i] * result->values[i];
        own->energy += result->values[i] * screened(info, result->values, i, weight);
    }
    if (!once) solve_directly(info, &result->values, weight);
    for (size_t i = 0; i < result->count; i++) {
        const channel *own = &channels[channel_of(info, i)];
        if (once && own->squares > 0) result->values[i] *= own->squares / own->energy;
        if (isfinite(own->squares))
            longest = fmaxl(longest, sqrtl(own->squares));
        else
            result->values[i] = NAN, finite = false;
    }
    free(channels);

    /* No eigenvalue is below 1, so no error is above the residual's length. */
    allow_error(result, 1e-5, peak);
    if (!once) result->tolerance += tolerance * longest;
    /* Testing/Operators checks these closely. */
    add_number(result, "iterations", 0, once ? 1 : 200);
    wide rounding = (1 + 100 * weight) * (result->work == VP_F32 ? FLT_EPSILON : DBL_EPSILON);
    add_number(result, "residual", finite ? 0 : NAN,
               once && weight > 0 ? 100 : tolerance + rounding);
}

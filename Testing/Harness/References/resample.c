/* The reference for resample: point by point in physical space, with the spline solved for. */
#include "Testing/Harness/reference.h"
#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

/* What turn.tfm does: p goes to turn * p + shift. */
static const wide turn[3][3] = {
    {0.9375, 0.125, 0.046875}, {-0.03125, 1.0625, -0.09375}, {0.00390625, -0.015625, 0.875}};
static const wide shift[3] = {0.3125, -0.1875, 0.0625};

/* Writes that file, and makes the second input a field of a few pixels. */
void prepare_resample(scene *stage)
{
    FILE *file = fopen("turn.tfm", "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "Transform: AffineTransform_double_3_3\nFixedParameters: 0 0 0\nParameters:");
    for (int i = 0; i < 12; i++)
        fprintf(file, " %.10Lf", i < 9 ? turn[i / 3][i % 3] : shift[i - 9]);
    ck_assert_int_eq(fclose(file), 0);
    if (!stage->second.samples) return;

    uint64_t state = stage->recipe.seed;
    vp_info info = stage->grid;
    info.type = stage->second.info.type;
    info.components = info.size[2] == 1 && random_bits(&state) % 4 ? 2 : 3;
    if (random_bits(&state) % 2) info.size[3] = 1;
    picture_free(&stage->second);
    stage->second = picture_new(&info);
    for (size_t i = 0; i < stage->second.count; i++)
        store_sample(info.type, stage->second.samples, i,
                     i % 97 == 96 ? NAN : 4 * random_share(&state) - 2);
}

static void redivide(const scene *stage, vp_info *info)
{
    const vp_info *grid = &stage->grid;
    const bool spaced = strstr(stage->step, "spacing="), in_pixels = strstr(stage->step, "px");
    for (int axis = 0; axis < 3; axis++) {
        double extent = (double)grid->size[axis] * grid->spacing[axis];
        double size = setting_number(stage, "size", axis, 0);
        double spacing = setting_number(stage, "spacing", axis, 0);
        if (grid->size[axis] == 1 || (!spaced && size == 0)) continue;
        info->spacing[axis] = !spaced     ? extent / size
                              : in_pixels ? spacing * grid->spacing[axis]
                                          : spacing;
        info->size[axis] =
            (int64_t)(size > 0 ? size : fmax(1, round(extent / info->spacing[axis])));
        double first =
            (extent - grid->spacing[axis] - (double)(info->size[axis] - 1) * info->spacing[axis]) /
            2;
        for (int row = 0; row < 3; row++)
            info->origin[row] += grid->direction[3 * row + axis] * first;
    }
}

/* The matrix is near enough to the identity for its inverse to be found by iteration. */
static void transform(wide point[3], bool inverse)
{
    wide given[3], guess[3];
    memcpy(given, point, sizeof given);
    for (int round = 0; round < (inverse ? 40 : 1); round++) {
        memcpy(guess, point, sizeof guess);
        for (int row = 0; row < 3; row++) {
            wide image = shift[row] + turn[row][0] * guess[0] + turn[row][1] * guess[1] +
                         turn[row][2] * guess[2];
            point[row] = inverse ? guess[row] + given[row] - image : image;
        }
    }
}

/* The input's coordinates for a pixel of the result; false if they are outside. */
static bool locate(const scene *stage, const vp_info *info, const int64_t at[4], wide position[3])
{
    const vp_info *grid = &stage->grid, *field = &stage->second.info;
    wide point[3];
    for (int row = 0; row < 3; row++) {
        point[row] = info->origin[row];
        for (int axis = 0; axis < 3; axis++)
            point[row] += (wide)info->direction[3 * row + axis] * info->spacing[axis] * at[axis];
        if (row < field->components)
            point[row] += picture_at(
                &stage->second,
                sample_index(field, (int64_t[]){at[0], at[1], at[2], at[3] % field->size[3]}) +
                    (size_t)row);
    }
    if (setting_is(stage, "transform", "turn.tfm"))
        transform(point, setting_is(stage, "invert", "true"));
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) {
        wide along = 0; /* the harness's directions are orthonormal */
        for (int row = 0; row < 3; row++)
            along += grid->direction[3 * row + axis] * (point[row] - grid->origin[row]);
        position[axis] = roundl(along / grid->spacing[axis] * 0x1p28L) / 0x1p28L;
        inside &= position[axis] >= -0.5 && position[axis] < grid->size[axis] - 0.5L;
    }
    return inside;
}

static int64_t mirrored(int64_t index, int64_t size)
{
    while (size > 1 && (index < 0 || index >= size))
        index = index < 0 ? -index : 2 * size - 2 - index;
    return size > 1 ? index : 0;
}

/* Makes (c[i - 1] + 4 c[i] + c[i + 1]) / 6 the values along each axis in turn, by relaxation. */
static void solve_spline(const vp_info *grid, wide *values, size_t count)
{
    wide *wanted = allocate(count, sizeof *wanted);
    ptrdiff_t stride = grid->components;
    for (size_t i = 0; i < count; i++) values[i] = isfinite(values[i]) ? values[i] : 0;
    for (int axis = 0; axis < 3; stride *= grid->size[axis++]) {
        const int64_t size = grid->size[axis];
        memcpy(wanted, values, count * sizeof *wanted);
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count && size > 1; i++) {
            for (int64_t step = 0; i / stride % size == 0 && step < 24 * size; step++) {
                int64_t k = step % size;
                wide around = values[i + mirrored(k - 1, size) * stride] +
                              values[i + mirrored(k + 1, size) * stride];
                values[i + k * stride] = (6 * wanted[i + k * stride] - around) / 4;
            }
        }
    }
    free(wanted);
}

static wide weight_at(wide distance, bool cubic)
{
    wide near = fmaxl(0, 1 - fabsl(distance)), far = fmaxl(0, 2 - fabsl(distance));
    return cubic ? (far * far * far - 4 * near * near * near) / 6 : near;
}

static wide interpolate(const vp_info *grid, const wide *values, const wide position[3],
                        int64_t time, bool cubic)
{
    const int taps = cubic ? 4 : 2;
    const int64_t cells[3] = {(int64_t)floorl(position[0]), (int64_t)floorl(position[1]),
                              (int64_t)floorl(position[2])};
    wide weights[3][4], sum = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int tap = 0; tap < taps; tap++)
            weights[axis][tap] =
                weight_at(position[axis] - (wide)(cells[axis] - cubic + tap), cubic);
    for (int tap = 0; tap < taps * taps * taps; tap++) {
        int64_t at[4] = {[3] = time};
        wide weight = 1;
        for (int axis = 0, rest = tap; axis < 3; axis++, rest /= taps) {
            int64_t index = cells[axis] - cubic + rest % taps, size = grid->size[axis];
            at[axis] = cubic          ? mirrored(index, size)
                       : index < 0    ? 0
                       : index < size ? index
                                      : size - 1;
            weight *= weights[axis][rest % taps];
        }
        if (weight != 0) sum += weight * values[sample_index(grid, at)];
    }
    return sum;
}

/* For each sample, whether one of its channel that is not finite is within `reach` on every axis.
 */
static bool *spoilt_samples(const scene *stage, int64_t reach)
{
    const vp_info *grid = &stage->grid;
    const ptrdiff_t count = (ptrdiff_t)stage->input.count;
    bool *spoilt = allocate((size_t)count, 1), *before = allocate((size_t)count, 1);
    for (ptrdiff_t i = 0; i < count; i++)
        spoilt[i] = !isfinite(picture_at(&stage->input, (size_t)i));
    ptrdiff_t stride = grid->components;
    for (int axis = 0; axis < 3; stride *= grid->size[axis++]) {
        memcpy(before, spoilt, (size_t)count);
        for (ptrdiff_t i = 0; i < count; i++)
            for (int64_t k = -reach, own = i / stride % grid->size[axis]; k <= reach && before[i];
                 k++)
                if (own + k >= 0 && own + k < grid->size[axis]) spoilt[i + k * stride] = true;
    }
    free(before);
    return spoilt;
}

void expect_resample(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    const bool nearest = setting_is(stage, "interpolation", "nearest"),
               cubic = setting_is(stage, "interpolation", "cubic");
    wide *input = result->values, peak = peak_of(input, result->count),
         outside = setting_number(stage, "outside", 0, 0);
    bool *spoilt = cubic ? spoilt_samples(stage, result->work == VP_F64 ? 22 : 12) : NULL;
    if (cubic) solve_spline(grid, input, result->count);
    if (nearest && !stage->recipe.types.cast) result->info.type = grid->type;
    redivide(stage, &result->info);
    result->count = sample_count(&result->info);
    result->values = allocate(result->count, sizeof *result->values);
    result->open = allocate(result->count, sizeof *result->open);
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4];
        wide position[3];
        size_t component = (size_t)sample_place(&result->info, i, at);
        result->values[i] = outside;
        if (!locate(stage, &result->info, at, position)) continue;
        for (int axis = 0; axis < 3; axis++) at[axis] = (int64_t)floorl(position[axis] + 0.5L);
        size_t closest = sample_index(grid, at) + component;
        result->values[i] =
            nearest ? input[closest] : interpolate(grid, input + component, position, at[3], cubic);
        result->open[i] = cubic && spoilt[closest];
    }
    /* In double, what is left is the rounding of positions. */
    if (!nearest) allow_error(result, result->work == VP_F64 ? 0.5 : cubic ? 1e-5 : 2e-6, peak);
    result->any_non_finite = !nearest;
    free(input);
    free(spoilt);
}

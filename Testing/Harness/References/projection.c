/* The filters that prepare projections, from their definitions. */
#include "Testing/Harness/References/field.h"

#include <stdlib.h>
#include <string.h>

/* The sample that is `dx` and `dy` from sample `index`, in the same slice. */
static size_t beside(const vp_info *info, size_t index, int dx, int dy, border rule)
{
    int64_t at[4];
    const int component = sample_place(info, index, at);
    at[0] = seen_at(rule, at[0] + dx, info->size[0]);
    at[1] = seen_at(rule, at[1] + dy, info->size[1]);
    return sample_index(info, at) + (size_t)component;
}

static size_t slice_samples(const vp_info *info)
{
    return (size_t)(info->size[0] * info->size[1] * info->components);
}

static wide median_of(wide *values, size_t count)
{
    qsort(values, count, sizeof *values, rising);
    return values[count / 2];
}

/* ---- flat_field ---- */

/* Any number of frames, on a grid of their own. */
void prepare_flats(scene *stage)
{
    const vp_info *grid = &stage->grid;
    const uint64_t seed = stage->recipe.seed;
    vp_info info = vp_info_make(stage->second.info.type, grid->size[0], grid->size[1],
                                (int64_t[]){1, 2, 1, 35}[seed % 4]);
    info.size[3] = seed % 5 == 0 ? 2 : 1;
    info.components = grid->components;
    picture_free(&stage->second);
    stage->second = picture_new(&info);
    fill(&stage->second, is_floating(info.type) ? stage->recipe.content : CONTENT_NOISE, ~seed);
}

static wide mean_frame(const picture *frames, size_t index)
{
    const size_t slice = slice_samples(&frames->info), count = frames->count / slice;
    wide sum = 0;
    for (size_t i = 0; i < count; i++) sum += picture_at(frames, i * slice + index);
    return sum / count;
}

void expect_flat_field(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    const size_t slice = slice_samples(grid);
    wide *dark = allocate(2 * slice, sizeof *dark), *response = dark + slice;
    wide *ratios = allocate(result->count, sizeof *ratios), gain = 0;
    bool *is_close = allocate(result->count, sizeof *is_close);
    for (size_t i = 0; i < slice; i++) {
        dark[i] = strstr(stage->step, "dark=") ? mean_frame(&stage->input, i) : 0;
        response[i] = mean_frame(&stage->second, i) - dark[i];
    }
    for (size_t i = 0; i < slice; i++) {
        int brighter = 0;
        for (int k = 0; k < 9; k++) {
            const wide other = response[beside(grid, i, k % 3 - 1, k / 3 - 1, NEAREST)];
            brighter += other > 16 * response[i];
            is_close[i] |= response[i] > 0 && fabsl(other / response[i] - 16) < 1e-6;
        }
        is_close[i] |= fabsl(response[i]) < 1e-6 * fabsl(dark[i]);
        const bool lives = response[i] > 0 && isfinite(round_to(result->work, response[i])) &&
                           round_to(result->work, response[i]) > 0 && brighter < 3;
        for (size_t k = i; k < result->count; k += slice) {
            ratios[k] = lives ? round_to(result->work, (result->values[k] - dark[i]) /
                                                           round_to(result->work, response[i]))
                              : NAN;
            is_close[k] = is_close[i];
            if (isfinite(ratios[k])) gain = fmaxl(gain, fabsl(dark[i] / response[i]));
        }
    }
    result->open = allocate(result->count, sizeof *result->open);
    for (size_t i = 0; i < result->count; i++) {
        wide sum = 0, count = 0;
        for (int k = 0; k < 9; k++) {
            const size_t other = beside(grid, i, k % 3 - 1, k / 3 - 1, NEAREST);
            if (isfinite(ratios[other])) sum += ratios[other], count++;
            result->open[i] |= is_close[other];
        }
        result->values[i] = isfinite(ratios[i]) ? ratios[i] : count > 0 ? sum / count : 1;
    }
    allow_error(result, 1e-5, gain);
    free(is_close);
    free(ratios);
    free(dark);
}

/* ---- minus_log and remove_outliers ---- */

void expect_minus_log(const scene *stage, expectation *result)
{
    const wide lower = setting_number(stage, "lower", 0, 1e-6);
    for (wide *value = result->values; value < result->values + result->count; value++)
        *value = isnan(*value) || *value == INFINITY ? 0 : -logl(fmaxl(*value, lower));
    allow_error(result, 1e-6, 1);
}

void expect_remove_outliers(const scene *stage, expectation *result)
{
    const int rx = (int)setting_pixels(stage, "radius", 0, true);
    const int ry = (int)setting_pixels(stage, "radius", 1, true);
    const vp_type work = result->work;
    for (size_t i = 0; i < result->count; i++) {
        wide window[25];
        size_t count = 0;
        for (int dy = -ry; dy <= ry; dy++)
            for (int dx = -rx; dx <= rx; dx++)
                window[count++] =
                    picture_at(&stage->input, beside(&stage->grid, i, dx, dy, REFLECT));
        const wide median = round_to(work, median_of(window, count));
        const wide own = round_to(work, result->values[i]);
        const wide limit = strstr(stage->step, "difference=")
                               ? setting_number(stage, "difference", 0, 0)
                               : round_to(work, round_to(work, 0.2) * fabsl(median));
        const bool stays = round_to(work, fabsl(own - median)) <= limit || !isfinite(median);
        result->values[i] = stays ? own : median;
    }
}

/* ---- remove_stripes ---- */

typedef struct entry {
    wide value;
    size_t index;
} entry;

static int by_value_and_view(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    const int order = rising(&a->value, &b->value);
    return order ? order : a->index < b->index ? -1 : 1;
}

void expect_remove_stripes(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    const size_t slice = slice_samples(grid), views = (size_t)grid->size[2];
    const int hundredth = (int)grid->size[0] / 100 | 1;
    const int width = (int)setting_number(stage, "width", 0, fmin(fmax(hundredth, 5), 21));
    entry *sorted = allocate(result->count, sizeof *sorted),
          *column = allocate(views, sizeof *column);
    for (size_t start = 0; start < result->count; start += slice * views) {
        for (size_t i = start; i < start + slice; i++) {
            for (size_t z = 0; z < views; z++)
                column[z] =
                    (entry){round_to(result->work, result->values[i + z * slice]), i + z * slice};
            qsort(column, views, sizeof *column, by_value_and_view);
            for (size_t z = 0; z < views; z++) sorted[i + z * slice] = column[z];
        }
    }
    for (size_t i = 0; i < result->count; i++) {
        wide window[255];
        for (int k = 0; k < width; k++)
            window[k] = sorted[beside(grid, i, k - width / 2, 0, REFLECT)].value;
        result->values[sorted[i].index] = median_of(window, (size_t)width);
    }
    free(column);
    free(sorted);
}

/* ---- paganin ---- */

static int padded_size(int size, double length)
{
    if (size == 1) return 1;
    for (int padded = size + 2 * (int)fmin(ceil(8 * length) + 8, 2 * size);; padded++) {
        int rest = padded;
        for (int prime = 2; prime <= 5; prime++)
            while (rest % prime == 0) rest /= prime;
        if (rest == 1 && padded % 2 == 0) return padded;
    }
}

/* Along one axis: for each frequency, what pixel `from` and its copies in the margin give to `to`.
 */
static void fill_waves(int size, int padded, wide *waves)
{
    wide *cosines = allocate((size_t)padded, sizeof *cosines);
    for (int k = 0; k < padded; k++) cosines[k] = cosl(2 * acosl(-1) * k / padded) / padded;
    const int after = (padded - size) / 2;
    for (int to = 0; to < size; to++)
        for (int from = size + after - padded; from < size + after; from++)
            for (int k = 0; k < padded; k++)
                waves[(to * (int64_t)size + seen_at(NEAREST, from, size)) * padded + k] +=
                    cosines[abs(to - from) * k % padded];
    free(cosines);
}

void expect_paganin(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    const wide pi = acosl(-1), wavelength = 1.239841984e-6 / setting_number(stage, "energy", 0, 0);
    const wide distance =
        setting_number(stage, "distance", 0, 0) * (strstr(stage->step, "0.5m") ? 1000 : 1);
    const wide strength = pi * wavelength * distance * setting_number(stage, "delta_beta", 0, 100);
    wide *waves[2], steps[2];
    int64_t size[2], padded[2];
    for (int axis = 0; axis < 2; axis++) {
        const double pixel =
            setting_number(stage, "pixel", axis, grid->spacing[axis] * 1000) / 1000;
        size[axis] = grid->size[axis];
        padded[axis] = padded_size((int)size[axis], (double)(sqrtl(strength) / 2 / pi / pixel));
        steps[axis] = 1 / (wide)pixel / padded[axis];
        waves[axis] = allocate((size_t)(size[axis] * size[axis] * padded[axis]), sizeof(wide));
        fill_waves((int)size[axis], (int)padded[axis], waves[axis]);
    }
    /* For each pair of rows, the gain at each frequency along x. */
    wide *gains = allocate((size_t)(size[1] * size[1] * padded[0]), sizeof *gains);
    for (int64_t rows = 0; rows < size[1] * size[1]; rows++)
        for (int64_t kx = 0; kx < padded[0]; kx++)
            for (int64_t ky = 0; ky < padded[1]; ky++) {
                const wide fx = (wide)(2 * kx < padded[0] ? kx : padded[0] - kx) * steps[0];
                const wide fy = (wide)(2 * ky < padded[1] ? ky : padded[1] - ky) * steps[1];
                gains[rows * padded[0] + kx] +=
                    waves[1][rows * padded[1] + ky] / (1 + strength * (fx * fx + fy * fy));
            }
    const size_t slice = slice_samples(grid), components = (size_t)grid->components;
    const wide peak = fmaxl(1, peak_of(result->values, result->count));
    wide *inputs = allocate(result->count, sizeof *inputs);
    for (size_t i = 0; i < result->count; i++) {
        inputs[i] = isfinite(result->values[i]) ? result->values[i] : 1;
        result->values[i] = 0;
    }
    for (int64_t to = 0; to < size[0] * size[1]; to++)
        for (int64_t from = 0; from < size[0] * size[1]; from++) {
            const wide *wave = waves[0] + (to % size[0] * size[0] + from % size[0]) * padded[0];
            const wide *gain = gains + (to / size[0] * size[1] + from / size[0]) * padded[0];
            wide weight = 0;
            for (int64_t k = 0; k < padded[0]; k++) weight += wave[k] * gain[k];
            for (size_t start = 0; start < result->count; start += slice)
                for (size_t c = 0; c < components; c++)
                    result->values[start + (size_t)to * components + c] +=
                        weight * inputs[start + (size_t)from * components + c];
        }
    allow_error(result, 1e-5, peak);
    free(inputs);
    free(gains);
    free(waves[0]);
    free(waves[1]);
}

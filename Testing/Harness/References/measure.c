/* References for the measuring steps. Counts and selected values are expected exactly. */
#include "Testing/Harness/reference.h"

static bool in_mask(const scene *stage, size_t index)
{
    return !stage->second.samples || second_at(stage, index) != 0;
}

void expect_statistics(const scene *stage, expectation *result)
{
    const wide *values = result->values;
    wide count = 0, nans = 0, sum = 0, magnitude = DBL_MIN, squares = 0, least = NAN, most = NAN;
    for (size_t i = 0; i < result->count; i++) {
        if (!in_mask(stage, i)) continue;
        if (isnan(values[i])) {
            nans++;
            continue;
        }
        if (count == 0 || values[i] < least) least = values[i];
        if (count == 0 || values[i] > most) most = values[i];
        count++;
        sum += values[i];
        if (isfinite(values[i])) magnitude += fabsl(values[i]);
    }
    wide mean = count > 0 ? sum / count : NAN, residue = 0;
    /* Even a long double's sum drifts enough to give a flat image a spread. */
    for (size_t i = 0; i < result->count && isfinite(mean); i++)
        if (in_mask(stage, i) && !isnan(values[i])) residue += values[i] - mean;
    mean += residue / count;
    for (size_t i = 0; i < result->count; i++)
        if (in_mask(stage, i) && !isnan(values[i]))
            squares += (values[i] - mean) * (values[i] - mean);
    wide std = count > 1 ? sqrtl(squares / (count - 1)) : NAN;
    wide typical = magnitude / fmaxl(count, 1);

    add_number(result, "count", count, 0);
    add_number(result, "min", least, 0);
    add_number(result, "max", most, 0);
    add_number(result, "sum", sum, 1e-12 * magnitude);
    add_number(result, "mean", mean, 1e-12 * typical);
    /* The second term is the rounding of the samples themselves to double. */
    add_number(result, "std", std, (isfinite(std) ? 1e-9 * std : 0) + DBL_EPSILON * typical);
    add_number(result, "nan_count", nans, 0);
}

void expect_compare(const scene *stage, expectation *result)
{
    wide largest = 0, squares = 0, differing = 0, common = 0, sizes = 0, peak = 0;
    for (size_t i = 0; i < result->count; i++) {
        wide a = result->values[i], b = second_at(stage, i);
        /* Samples of different types meet in the working precision. */
        if (stage->input.info.type != stage->second.info.type) {
            a = round_to(result->work, a);
            b = round_to(result->work, b);
        }
        sizes += (a != 0) + (b != 0);
        common += a != 0 && b != 0;
        if (a == b || (isnan(a) && isnan(b))) continue;
        wide distance = isnan(a) || isnan(b) ? INFINITY : fabsl(a - b);
        differing++;
        squares += distance * distance;
        largest = fmaxl(largest, distance);
        if (isfinite(distance)) peak = fmaxl(peak, fmaxl(fabsl(a), fabsl(b)));
    }
    /* Samples may be rounded to double before they are subtracted. */
    wide tolerance = (isfinite(largest) ? 1e-12 * largest : 0) + DBL_EPSILON * peak + DBL_MIN;
    add_number(result, "max_abs", largest, tolerance);
    add_number(result, "rmse", sqrtl(squares / result->count), tolerance);
    add_number(result, "differing", differing, 0);
    if (stage->input.info.type == VP_U8 && stage->second.info.type == VP_U8)
        add_number(result, "dice", sizes > 0 ? 2 * common / sizes : 1, DBL_EPSILON);
}

void expect_inner_product(const scene *stage, expectation *result)
{
    wide sum = 0, magnitude = DBL_MIN;
    for (size_t i = 0; i < result->count; i++) {
        wide product = result->values[i] * second_at(stage, i);
        sum += product;
        if (isfinite(product)) magnitude += fabsl(product);
    }
    add_number(result, "value", sum, 1e-13 * magnitude);
}

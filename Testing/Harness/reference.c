/* What all references share: the rules for the result's type, the precision and the tolerance. */
#include "Testing/Harness/reference.h"

#include "Testing/Harness/families.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

expectation expect(const scene *stage)
{
    typing types = stage->recipe.types;
    if (stage->family->role == ROLE_KERNEL) types.second = VP_TYPE_NONE;
    expectation result = {.info = stage->grid, .count = sample_count(&stage->grid)};
    result.info.type = types.input == VP_F64 || types.second == VP_F64 ? VP_F64 : VP_F32;
    if (stage->family->result == RESULT_SAME_TYPE || stage->family->result == RESULT_INPUT)
        result.info.type = types.input;
    if (stage->family->result == RESULT_MASK) result.info.type = VP_U8;
    if (types.cast) result.info.type = types.cast;
    bool doubles =
        needs_double(types.input) || needs_double(types.second) || needs_double(result.info.type);
    result.work = doubles ? VP_F64 : VP_F32;

    result.values = allocate(result.count, sizeof *result.values);
    for (size_t i = 0; i < stage->input.count; i++) result.values[i] = picture_at(&stage->input, i);
    stage->family->expect(stage, &result);
    return result;
}

void expectation_free(expectation *expected)
{
    free(expected->values);
    free(expected->open);
}

wide peak_of(const wide *values, size_t count)
{
    wide peak = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]) && fabsl(values[i]) > peak) peak = fabsl(values[i]);
    return peak;
}

void allow_error(expectation *result, wide share, wide input_scale)
{
    if (result->work == VP_F64) share *= 1e-7;
    wide scale = fmaxl(peak_of(result->values, result->count), input_scale);
    /* Never quite 0, as the sign of a computed zero is not defined. */
    result->tolerance = share * scale + (result->work == VP_F64 ? DBL_TRUE_MIN : FLT_TRUE_MIN);
}

void add_number(expectation *result, const char *name, wide value, wide tolerance)
{
    number *entry = &result->numbers[result->number_count++];
    *entry = (number){.value = value, .tolerance = tolerance};
    snprintf(entry->name, sizeof entry->name, "%s", name);
}

wide digest_with(wide digest, double value)
{
    uint64_t state = UINT64_MAX;
    value += 0;
    if (!isnan(value)) memcpy(&state, &value, sizeof state);
    state = random_bits(&state) + (uint64_t)digest;
    return random_bits(&state) >> 11;
}

void add_column(expectation *result, const char *name, const wide *values, size_t count)
{
    wide digest = 0;
    for (size_t i = 0; i < count; i++) digest = digest_with(digest, (double)values[i]);
    add_number(result, name, digest, 0);
}

wide second_at(const scene *stage, size_t index)
{
    return picture_at(&stage->second, index / (stage->input.count / stage->second.count));
}

/* References for the point filters. Each is one operation, so each is expected to the bit. */
#include "Testing/Harness/reference.h"

#include <stdlib.h>
#include <string.h>

void expect_same(const scene *stage, expectation *result)
{
    (void)stage, (void)result;
}

/* A double has over twice a float's digits, so for floats rounding this again changes nothing
 * from rounding the true result once. */
static double operate(char operation, double a, double b)
{
    switch (operation) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    default: return a / b;
    }
}

static void expect_arithmetic(const scene *stage, expectation *result, char operation)
{
    wide value = setting_number(stage, "value", 0, NAN);
    for (size_t i = 0; i < result->count; i++) {
        wide a = round_to(result->work, result->values[i]);
        wide b = round_to(result->work, stage->second.samples ? second_at(stage, i) : value);
        result->values[i] = round_to(result->work, operate(operation, (double)a, (double)b));
    }
}

void expect_add(const scene *stage, expectation *result)
{
    expect_arithmetic(stage, result, '+');
}

void expect_subtract(const scene *stage, expectation *result)
{
    expect_arithmetic(stage, result, '-');
}

void expect_multiply(const scene *stage, expectation *result)
{
    expect_arithmetic(stage, result, '*');
}

void expect_divide(const scene *stage, expectation *result)
{
    expect_arithmetic(stage, result, '/');
}

static void expect_extremum(const scene *stage, expectation *result, int sign)
{
    const typing *types = &stage->recipe.types;
    wide value = setting_number(stage, "value", 0, NAN);
    /* Only these need no floating-point type in which to meet. */
    bool whole = types->cast != VP_F16 && types->cast != VP_F32 && types->cast != VP_F64;
    bool exact = (types->input == VP_I64 || types->input == VP_U64) &&
                 (types->second ? types->second == types->input : whole);
    for (size_t i = 0; i < result->count; i++) {
        wide a = result->values[i], b = types->second ? second_at(stage, i) : value;
        if (!exact) a = round_to(result->work, a), b = round_to(result->work, b);
        result->values[i] = isnan(b) || sign * b > sign * a ? b : a;
    }
}

void expect_minimum(const scene *stage, expectation *result)
{
    expect_extremum(stage, result, -1);
}

void expect_maximum(const scene *stage, expectation *result)
{
    expect_extremum(stage, result, 1);
}

/* The formulas of Families/point.c. Testing/Operators has the grammar and the functions. */
void expect_expr(const scene *stage, expectation *result)
{
    vp_type work = result->work;
    for (size_t i = 0; i < result->count; i++) {
        double a = (double)round_to(work, result->values[i]);
        int64_t at[4];
        sample_place(&stage->grid, i, at);
        if (setting_is(stage, "expression", "a>b?c*0.1:-d")) {
            double b = (double)round_to(work, second_at(stage, i));
            result->values[i] = a > b ? round_to(work, a * (double)round_to(work, 0.1)) : -b;
        } else {
            int64_t place = at[0] % 7 - at[1] * 3 + at[2] * at[3] - at[2];
            result->values[i] = round_to(work, a + (double)place);
        }
    }
}

void expect_threshold(const scene *stage, expectation *result)
{
    wide lower = setting_number(stage, "lower", 0, -INFINITY);
    wide upper = setting_number(stage, "upper", 0, INFINITY);
    wide inside = round_to(result->work, setting_number(stage, "inside", 0, 1));
    wide outside = round_to(result->work, setting_number(stage, "outside", 0, 0));
    for (wide *value = result->values; value < result->values + result->count; value++)
        *value = *value >= lower && *value <= upper ? inside : outside;
}

void expect_clamp(const scene *stage, expectation *result)
{
    const typing *types = &stage->recipe.types;
    bool exact = (types->input == VP_I64 || types->input == VP_U64) && !is_floating(types->cast);
    wide lower = setting_number(stage, "lower", 0, -INFINITY);
    wide upper = setting_number(stage, "upper", 0, INFINITY);
    if (!exact) lower = round_to(result->work, lower), upper = round_to(result->work, upper);
    for (wide *value = result->values; value < result->values + result->count; value++) {
        if (!exact) *value = round_to(result->work, *value);
        *value = *value < lower ? lower : *value > upper ? upper : *value;
    }
}

void expect_mask(const scene *stage, expectation *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (second_at(stage, i) == 0) result->values[i] = setting_number(stage, "outside", 0, 0);
}

/* How many items the list has. */
static int list_length(const scene *stage, const char *name)
{
    int count = 1;
    for (const char *at = strstr(stage->step, name); at && *at && *at != ' '; at++)
        count += *at == ',';
    return count;
}

static void set_components(expectation *result, int components)
{
    result->count = result->count / (size_t)result->info.components * (size_t)components;
    result->info.components = components;
    free(result->values);
    result->values = allocate(result->count, sizeof *result->values);
}

void expect_channel(const scene *stage, expectation *result)
{
    size_t had = (size_t)stage->grid.components, taken = (size_t)list_length(stage, "index=");
    set_components(result, (int)taken);
    for (size_t i = 0; i < result->count; i++) {
        double index = setting_number(stage, "index", (int)(i % taken), 0);
        size_t component = (size_t)(index < 0 ? index + (double)had : index);
        result->values[i] = picture_at(&stage->input, i / taken * had + component);
    }
}

/* The list is the second input, or else the first again and again. */
void expect_compose(const scene *stage, expectation *result)
{
    const picture *other = stage->second.samples ? &stage->second : &stage->input;
    size_t own = (size_t)stage->grid.components, others = (size_t)other->info.components;
    size_t all = own + others * (size_t)list_length(stage, "with=");
    set_components(result, (int)all);
    for (size_t i = 0; i < result->count; i++)
        result->values[i] = i % all < own
                                ? picture_at(&stage->input, i / all * own + i % all)
                                : picture_at(other, i / all * others + (i % all - own) % others);
}

/* expr: its grammar against the C compiler's, its functions against libm's, its errors, and what it
 * compiles. */
#include "Testing/Core/fixture.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static vp_image *updated(vp_filter *filter)
{
    ck_assert_msg(vp_update(filter) == VP_OK, "%s", vp_pipeline_error(pipeline));
    return vp_output(filter);
}

static vp_filter *on_cpu(vp_filter *filter)
{
    vp_set_device(filter, "cpu");
    return filter;
}

/* ---- Grammar ---- */

static void assert_value(const char *text, double value)
{
    ck_assert_msg(pixel(updated(on_cpu(vp_expr(source, text))), 3, 2, 1) == (float)value,
                  "%s is not %g", text, value);
}

#define ASSERT_AS_IN_C(expression) assert_value(#expression, expression)
#pragma GCC diagnostic ignored "-Wparentheses"

START_TEST(precedence_and_grouping_are_those_of_c)
{
    /* NOLINTBEGIN: the point is to leave the brackets out */
    const double a = ramp_value(3, 2, 1), x = 3, y = 2, z = 1, t = 0;
    ASSERT_AS_IN_C(a - x - y);
    ASSERT_AS_IN_C(x / y / 4 * 3);
    ASSERT_AS_IN_C(a + x * y - z / 4);
    ASSERT_AS_IN_C((a + x) * (y - z / 4));
    ASSERT_AS_IN_C(2 + 17 % 5 * 3 + 2 * 17 % 5);
    ASSERT_AS_IN_C(-x * -2 - -y + +z - -(-3));
    ASSERT_AS_IN_C(-(x + 2));
    ASSERT_AS_IN_C(!t + !x * 2 + !!a * 4 + -!t * 8);
    ASSERT_AS_IN_C(x > y > z);
    ASSERT_AS_IN_C(t == y < z);
    ASSERT_AS_IN_C(x != y + z);
    ASSERT_AS_IN_C((x >= 3) + (x <= 3) * 2 + (x < 3) * 4 + (x > 3) * 8 + (y >= x) * 16);
    ASSERT_AS_IN_C(x || y && t);
    ASSERT_AS_IN_C(t && y || x);
    ASSERT_AS_IN_C(t && y == t);
    ASSERT_AS_IN_C(x ? 5 : t ? 6 : 7);
    ASSERT_AS_IN_C(x ? t ? 5 : 6 : 7);
    ASSERT_AS_IN_C(t || t ? 5 : 6 + 1);
    ASSERT_AS_IN_C(1.5e2 + .25 + 3. + 0x10 + 25E-2);
    ASSERT_AS_IN_C(fabs(fmin(-x, y > z ? -7 : 0)));
    /* NOLINTEND */
    assert_value("\t1 /\n2 ", 0.5);
    assert_value("pi + (inf > 1e38) + (nan != nan)", (float)M_PI + 2);
    assert_value("clamp(a, 0, 9) + clamp(-a, 10, 20) + clamp(y, 1, 3) * 100", 219);
    /* What a user will round or compare. */
    assert_value("(pow(x, 7) == 2187) + (pow(-y, -3) == -0.125) + (exp2(-9) == 1 / 512)", 3);
    assert_value("(log2(8192) == 13) + (log10(1000) == 3) + (cbrt(-343) == -7)", 3);
    assert_value("hypot(5, 12) + pow(49, 0.5)", 20);
}
END_TEST

/* ---- Functions ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE(name, value)                                                                        \
    static long double name(long double a, long double b)                                          \
    {                                                                                              \
        (void)b;                                                                                   \
        return value;                                                                              \
    }
DEFINE(least, isnan(a) || isnan(b) ? NAN : fminl(a, b))
DEFINE(greatest, isnan(a) || isnan(b) ? NAN : fmaxl(a, b))
DEFINE(sign, isnan(a) ? a : (a > 0) - (a < 0))
DEFINE(kind, (isnan(a) != 0) + 2 * (isinf(a) != 0) + 4 * (isfinite(a) != 0))
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct {
    const char *text;
    long double (*one)(long double);
    long double (*two)(long double, long double);
    double units; /* of the last place */
} functions[] = {
    {"abs(a)", fabsl},
    {"sign(a)", .two = sign},
    {"copysign(a, b)", .two = copysignl},
    {"min(a, b)", .two = least},
    {"max(a, b)", .two = greatest},
    {"fmin(a, b)", .two = fminl},
    {"fmax(a, b)", .two = fmaxl},
    {"floor(a)", floorl},
    {"ceil(a)", ceill},
    {"trunc(a)", truncl},
    {"round(a)", roundl},
    {"rint(a)", rintl},
    {"a % b", .two = fmodl},
    {"isnan(a) + 2 * isinf(a) + 4 * isfinite(a)", .two = kind},
    {"sqrt(a)", sqrtl, NULL, 0.501},
    {"cbrt(a)", cbrtl, NULL, 6},
    {"hypot(a, b)", NULL, hypotl, 6},
    {"pow(a, b)", NULL, powl, 6},
    {"exp(a)", expl, NULL, 6},
    {"exp2(a)", exp2l, NULL, 6},
    {"expm1(a)", expm1l, NULL, 6},
    {"log(a)", logl, NULL, 6},
    {"log2(a)", log2l, NULL, 6},
    {"log10(a)", log10l, NULL, 6},
    {"log1p(a)", log1pl, NULL, 6},
    {"sin(a)", sinl, NULL, 6},
    {"cos(a)", cosl, NULL, 6},
    {"tan(a)", tanl, NULL, 6},
    {"asin(a)", asinl, NULL, 6},
    {"acos(a)", acosl, NULL, 6},
    {"atan(a)", atanl, NULL, 6},
    {"atan2(a, b)", NULL, atan2l, 6},
    {"sinh(a)", sinhl, NULL, 6},
    {"cosh(a)", coshl, NULL, 6},
    {"tanh(a)", tanhl, NULL, 6},
};

enum { SAMPLES = 6000 };

/* Each pair of special values, then whole numbers, then random ones of four ranges. */
static double argument(int i, int which, bool wide)
{
    static const double special[] = {0,    -0.0,     1,        -1,        2,    -2,  3,
                                     -3,   0.5,      -0.5,     2.5,       -2.5, 128, -201,
                                     M_PI, M_PI / 2, INFINITY, -INFINITY, NAN};
    if (i < ROWS(special) * ROWS(special))
        return special[which ? i / ROWS(special) : i % ROWS(special)];
    double share = 2 * fmod(i * (which ? M_SQRT2 : M_E), 1) - 1,
           side = i / (1 + which) % 2 ? 1 : -1;
    switch (i / 1000) {
    case 0: return round(share * (which ? 20 : 4e6));
    case 1: return share;
    case 2: return share * 10;
    case 3: return share * (which ? 2 : wide ? 750 : 105);
    case 4: return side * exp2(share * 48);
    default: return side * exp2(share * (wide ? 1074 : 149));
    }
}

/* Row y of the result is function y. */
static vp_filter *all_functions(bool wide, vp_image *arguments[2])
{
    char text[2048] = "";
    for (int i = 0; i < ROWS(functions); i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s(y == %d ? %s : -0)",
                 i ? " + " : "", i, functions[i].text);
    vp_info info = vp_info_make(wide ? VP_F64 : VP_F32, SAMPLES + 1, ROWS(functions), 1);
    for (int which = 0; which < 2 && !arguments[1]; which++) {
        arguments[which] = vp_image_new(&info);
        for (int i = 0; i < SAMPLES * ROWS(functions); i++)
            vp_image_set_pixel(arguments[which], i % SAMPLES, i / SAMPLES, 0, 0, 0,
                               argument(i % SAMPLES, which, wide));
    }
    vp_filter *all = vp_expr(vp_input(pipeline, arguments[0]), text);
    vp_set_input(all, "b", vp_input(pipeline, arguments[1]));
    return all;
}

/* As Documentation/expressions.md promises. */
static bool is_accurate(int row, bool wide, double a, double b, double ours, long double *exact)
{
    long double (*one)(long double) = functions[row].one, units = functions[row].units;
    *exact = one ? one(a) : functions[row].two(a, b);
    if (functions[row].two == copysignl && isnan(b)) *exact = fabs(a);
    if ((one == sinl || one == cosl || one == tanl) && fabs(a) >= 0x1p48) *exact = NAN;
    if (isnan(*exact) || isnan(ours)) return isnan(*exact) && isnan(ours);
    if (units == 0) return ours == *exact;
    long double tiny = wide ? DBL_MIN : FLT_MIN, huge = wide ? DBL_MAX : FLT_MAX;
    if (fabsl(*exact) > huge) return ours == copysignl(INFINITY, *exact);
    if (fabsl(*exact) < 4 * tiny) return fabsl(ours - *exact) <= 4 * tiny;
    if (functions[row].two == powl && isfinite(b))
        units += fmaxl(4 * fabsl(logl(fabsl(*exact))), b == round(b) ? fmin(fabs(b), 128) : 0);
    return fabsl(ours - *exact) <= ldexpl(units, ilogbl(*exact) - (wide ? 52 : 23));
}

static void assert_same_bits(vp_image *a, vp_image *b, const char *where)
{
    for (int i = 0; i < SAMPLES * ROWS(functions); i++) {
        double one = NAN, other = NAN;
        vp_image_get_pixel(a, i % SAMPLES, i / SAMPLES, 0, 0, 0, &one);
        vp_image_get_pixel(b, i % SAMPLES, i / SAMPLES, 0, 0, 0, &other);
        if (isnan(one) ? !isnan(other) : one != other || !signbit(one) != !signbit(other))
            ck_abort_msg("%s, sample %d: %a, but %a on %s", functions[i / SAMPLES].text,
                         i % SAMPLES, one, other, where);
    }
}

START_TEST(functions_are_accurate_and_have_the_same_bits_everywhere)
{
    bool wide = _i;
    vp_image *arguments[2] = {0};
    vp_image *results = updated(on_cpu(all_functions(wide, arguments)));
    for (int i = 0; i < SAMPLES * ROWS(functions); i++) {
        double a = NAN, b = NAN, ours = NAN;
        vp_image_get_pixel(arguments[0], i % SAMPLES, 0, 0, 0, 0, &a);
        vp_image_get_pixel(arguments[1], i % SAMPLES, 0, 0, 0, 0, &b);
        vp_image_get_pixel(results, i % SAMPLES, i / SAMPLES, 0, 0, 0, &ours);
        long double exact;
        if (!is_accurate(i / SAMPLES, wide, a, b, ours, &exact))
            ck_abort_msg("%s of %.17g and %.17g is %.17g, not %.17Lg", functions[i / SAMPLES].text,
                         a, b, ours, exact);
    }
    /* For whole rows, the kernel would be compiled five times over. */
    vp_filter *on_device = all_functions(wide, arguments);
    assert_ok(vp_update_region(on_device, &(vp_region){{0}, {SAMPLES, ROWS(functions), 1, 1}}));
    assert_same_bits(results, vp_output(on_device), "OpenCL");
    const char *levels[] = {"baseline", "avx2"};
    for (int level = 0; level < ROWS(levels); level++) {
        assert_ok(vp_context_set(context, "simd", levels[level]));
        assert_same_bits(results, updated(on_cpu(all_functions(wide, arguments))), levels[level]);
    }
    vp_image_release(arguments[0]);
    vp_image_release(arguments[1]);
}
END_TEST

/* ---- Errors and limits ---- */

static const struct {
    const char *text;
    int character;
    const char *cause;
} errors[] = {
    {" ", 2, "expected a value, but it ends"},
    {"a +", 4, "expected a value, but it ends"},
    {"a * / 2", 5, "expected a value"},
    {"a && || 2", 6, "expected a value"},
    {"2 a", 3, "expected an operator"},
    {"1.2.3", 4, "expected an operator"},
    {"a; return 0", 2, "expected an operator"},
    {"a \xc3\x97 2", 3, "expected an operator"},
    {"(a + 1", 7, "expected an operator or )"},
    {"a + 1)", 6, "has no ("},
    {"a ? 1", 6, "the : of ?:"},
    {"a ^ 2", 3, "pow(a, 2)"},
    {"a ** 2", 3, "pow(a, 2)"},
    {"a << 2", 3, "no operator <<"},
    {"(a & 1)", 4, "write &&"},
    {"a = 1", 3, "write =="},
    {"1 + sqr(a)", 5, "did you mean 'sqrt'?"},
    {"get_global_id(0)", 1, "no function 'get_global_id'"},
    {"a + q", 5, "'q' is none of"},
    {"a + c", 5, "add c=@name"},
    {"sin a", 5, "expected ("},
    {"2 * pow(a)", 5, "pow takes 2 arguments, not 1"},
    {"exp()", 1, "exp takes 1 argument, not 0"},
    {"min(a 1)", 7, "a comma"},
    {"a * 1e999", 5, "too large"},
};

static void assert_error(const char *text, int character, const char *cause)
{
    ck_assert_int_eq(vp_update_info(vp_expr(source, text), NULL), VP_ERR_ARGUMENT);
    const char *message = vp_pipeline_error(pipeline);
    char place[32];
    snprintf(place, sizeof place, "at character %d ", character);
    assert_contains(message, place);
    assert_contains(message, cause);
    const char *shown = strchr(message, '\n'), *mark = strrchr(message, '\n');
    ck_assert_int_eq(shown[strlen(mark) - 1], text[character - 1] ? text[character - 1] : '\n');
}

START_TEST(an_error_points_to_its_place)
{
    assert_error(errors[_i].text, errors[_i].character, errors[_i].cause);
}
END_TEST

/* The text lasts until the next call. */
static const char *repeated(const char *before, int times, const char *after)
{
    static char text[8192];
    size_t length = 0;
    for (int i = 0; i <= 2 * times; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s",
                                   i < times    ? before
                                   : i == times ? "x"
                                                : after);
    return text;
}

START_TEST(the_limits_are_as_stated)
{
    assert_value(repeated("(", 64, ")"), 3);
    assert_error(repeated("(", 65, ")"), 65, "more than 64 deep");
    assert_error(repeated("-", 8000, ""), 65, "more than 64 deep");
    assert_value(repeated("y+(", 63, ")"), 129);
    assert_error(repeated("y+(", 64, ")"), 193, "more than 64 deep");
    assert_value(repeated("", 333, "+-y"), -663);
    assert_error(repeated("", 500, "+y"), 1000, "more than 1000");
}
END_TEST

/* ---- On a device ---- */

START_TEST(another_number_compiles_nothing)
{
    /* Without the program cache, a new text would show. */
    setenv("VOXPIPE_CACHE", "cache", 1);
    vp_filter *line = vp_expr(source, "a * 2 + 1");
    assert_ramp(updated(line), 2, 1);
    ck_assert_int_eq(counter("compilations"), 1);
    assert_ok(vp_set(line, "expression", "(a*-0.25)+ 1e3"));
    assert_ramp(updated(line), -0.25, 1000);
    ck_assert_int_eq(counter("compilations"), 1);
}
END_TEST

START_TEST(it_fuses_with_others_and_with_itself)
{
    vp_filter *last = steps("add value=1 ! expr 'max(a, 0) * 2' ! expr 'max(a, 0) - b' b=@in ! "
                            "expr 'a==0 ? 0 : a + x + 100 * y + 10000 * z' ! add value=3");
    assert_ramp(updated(last), 2, 5);
    ck_assert_int_eq(counter("launches"), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_test(tests, precedence_and_grouping_are_those_of_c);
    tcase_add_loop_test(tests, functions_are_accurate_and_have_the_same_bits_everywhere, 0, 2);
    tcase_add_loop_test(tests, an_error_points_to_its_place, 0, ROWS(errors));
    tcase_add_test(tests, the_limits_are_as_stated);
    tcase_add_test(tests, another_number_compiles_nothing);
    tcase_add_test(tests, it_fuses_with_others_and_with_itself);
}

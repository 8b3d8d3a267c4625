/* The prelude's functions against libm's, through a kernel that is built outside the library. */
#include "Testing/Core/fixture.h"
#include "functions.kernels.h"

#include <float.h>

enum { SAMPLES = 40000 };

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(
        job, &(vp_launch){VP_LAUNCH(function), .integers = {(int64_t)vp_get_number(filter, "of")}});
}

static const vp_parameter parameters[] = {{"of", VP_PARAMETER_CHOICE, .choices = "exp|log|round"},
                                          {0}};
static const vp_filter_class function = {VP_FILTER_CLASS, .name = "function",
                                         .summary = "exp, log or round", .parameters = parameters,
                                         .generate = generate};

static const struct {
    const char *step;
    long double (*exact)(long double);
    double units; /* of the last place */
} functions[] = {
    {"function exp", expl, 2}, {"function log", logl, 2}, {"function round", rintl, 0}};

/* Special values, then steps over exp's whole range, then over every binade. */
static double argument(int i, bool wide)
{
    const double special[] = {0, -0.0, 1, -1, 0.5, 2.5, INFINITY, -INFINITY, NAN};
    double share = 4.0 * i / SAMPLES - 1;
    if (i < ROWS(special)) return special[i];
    return share < 1 ? share * (wide ? 750 : 105) : exp2((share - 2) * (wide ? 1074 : 149));
}

START_TEST(it_is_accurate_and_has_the_same_bits_everywhere)
{
    bool wide = _i % 2;
    vp_info info = vp_info_make(wide ? VP_F64 : VP_F32, SAMPLES, 1, 1);
    vp_image *arguments = vp_image_new(&info);
    for (int i = 0; i < SAMPLES; i++)
        vp_image_set_pixel(arguments, i, 0, 0, 0, 0, argument(i, wide));
    assert_ok(vp_set_image(source, arguments));
    assert_ok(vp_context_add_filter(context, &function));
    vp_filter *on_device = steps(functions[_i / 2].step);
    assert_ok(vp_update(on_device));

    long double least = wide ? DBL_MIN : FLT_MIN, most = wide ? DBL_MAX : FLT_MAX;
    for (int i = 0; i < SAMPLES; i++) {
        double x = NAN, ours = NAN;
        vp_image_get_pixel(arguments, i, 0, 0, 0, 0, &x);
        vp_image_get_pixel(vp_output(on_device), i, 0, 0, 0, 0, &ours);
        long double exact = functions[_i / 2].exact(x), allowed = 0;
        if (fabsl(exact) > most) exact = copysignl(INFINITY, exact);
        if (fabsl(exact) < 1.01 * least && ours == 0) exact = 0;
        if (isnormal(exact))
            allowed = ldexpl(functions[_i / 2].units, ilogbl(exact) - (wide ? 52 : 23));
        if (isnan(exact) ? !isnan(ours) : ours != exact && !(fabsl(ours - exact) <= allowed))
            ck_abort_msg("%s of %.17g is %.17g, not %.17Lg", functions[_i / 2].step, x, ours,
                         exact);
    }

    const char *levels[] = {"baseline", "avx2", "avx512"};
    for (int level = 0; level < ROWS(levels); level++) {
        assert_ok(vp_context_set(context, "simd", levels[level]));
        vp_filter *native = steps(functions[_i / 2].step),
                  *difference = vp_compare(native, on_device);
        vp_set_device(native, "cpu");
        vp_set_device(difference, "cpu");
        assert_ok(vp_update(difference));
        ck_assert_double_eq(vp_result_number(difference, "differing"), 0);
    }
    vp_image_release(arguments);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, it_is_accurate_and_has_the_same_bits_everywhere, 0,
                        2 * ROWS(functions));
}

/* The programs in Examples/Skeletons/, with their results. */
#include "Examples/Skeletons/integrand.h"
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"

#include <stdio.h>
#include <stdlib.h>

static double measured(const char *steps, const char *number)
{
    return json_number_at(shell_output("voxpipe run --devices cpu %s", steps), number);
}

START_TEST(dot_product_adds_up)
{
    ck_assert_str_eq(shell_output("example_dot_product"), "999000\n");
}

START_TEST(matrix_product_has_the_closed_form)
{
    /* With a = x + y and b = x - y, the sum over k below 10 of (k + y)(x - k). */
    shell_output("voxpipe run constant 10,7,1 ! expr x+y ! write a.tif ! constant 9,10,1 ! expr "
                 "x-y ! write b.tif");
    shell_output("example_matrix_product a.tif b.tif c.tif");
    ck_assert_double_eq(
        measured("read c.tif ! expr 'a - (45*x - 285 + 10*x*y - 45*y)' ! expr 'a*a' ! statistics",
                 "0.max"),
        0);
}

START_TEST(sobel_gives_a_planes_slope)
{
    shell_output("voxpipe run constant 20,20,1 ! expr '3*x+4*y' ! write in.png type=u8");
    shell_output("example_sobel in.png out.tif");
    ck_assert_double_eq_tol(measured("read out.tif ! crop index=1 size=18 ! statistics", "0.min"),
                            8 * 5, 1e-4);
    ck_assert_double_eq_tol(measured("read out.tif ! statistics", "0.max"), 8 * 5, 1e-4);
}

START_TEST(gaussian_blur_agrees_with_the_filter)
{
    shell_output("voxpipe run phantom 64,48 ! multiply 250 ! write in.png type=u8");
    shell_output("example_gaussian_blur in.png out.tif");
    ck_assert_double_lt(
        measured("read out.tif name=a ! read in.png ! gaussian 2px ! compare with=@a", "0.max_abs"),
        1e-3);
}

START_TEST(canny_follows_an_edge_as_it_fades)
{
    /* A step at x = 10 that fades from 200 to 44 down the picture, and a faint one by itself. */
    shell_output("voxpipe run constant 40,40,1 ! expr 'x < 10 ? 200 - 4*y : x == 10 ? 100 - 2*y : "
                 "x > 30 ? 40 : 0' ! write in.png type=u8");
    shell_output("example_canny in.png out.png 8 50");
    ck_assert_double_eq(
        measured("read out.png ! crop index=10,0,0 size=1,40,1 ! statistics", "0.min"), 255);
    ck_assert_double_eq(measured("read out.png ! statistics", "0.sum"), 40 * 255);
}

START_TEST(heat_ends_up_falling_evenly)
{
    assert_contains(shell_output("example_heat"), "100 75 50 25 0 after ");
}

START_TEST(mandelbrot_has_the_known_area)
{
    shell_output("example_mandelbrot set.png");
    ck_assert_double_eq_tol(measured("read set.png ! threshold lower=255 ! statistics", "0.sum") *
                                0.005 * 0.005,
                            1.5066, 0.025);
}

START_TEST(the_integrand_is_plain_c_too)
{
    ck_assert(integrand(0) == 4 && integrand(1) == 2 && strip(0, 1) == 3);
    assert_contains(STRIP_SOURCE, "integrand");
}

START_TEST(trapezoid_has_the_rules_error)
{
    ending end = shell_run("example_trapezoid 10000 opencl:0,opencl:0");
    assert_contains(end.out, " on opencl:0,opencl:0\n");
    assert_contains(end.err, "integrate: ");
    /* By Euler and Maclaurin, it is short by h^2 (f'(0) - f'(1)) / 12. */
    ck_assert_double_eq_tol(strtod(end.out, NULL), M_PI - 1e-8 / 6, 2e-12);
}

START_TEST(pi_is_the_same_on_any_devices)
{
    char alone[64];
    snprintf(alone, sizeof alone, "%s", shell_output("example_pi 1000000"));
    ck_assert_double_eq_tol(strtod(alone, NULL), M_PI, 0.007);
    ck_assert_str_eq(shell_output("example_pi 1000000 opencl:0,opencl:0,opencl:0"), alone);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_integrand_is_plain_c_too);
    if (!opencl_is_expected()) skip_suite("there is no OpenCL device");
    tcase_add_test(tests, dot_product_adds_up);
    tcase_add_test(tests, matrix_product_has_the_closed_form);
    tcase_add_test(tests, sobel_gives_a_planes_slope);
    tcase_add_test(tests, gaussian_blur_agrees_with_the_filter);
    tcase_add_test(tests, canny_follows_an_edge_as_it_fades);
    tcase_add_test(tests, heat_ends_up_falling_evenly);
    tcase_add_test(tests, mandelbrot_has_the_known_area);
    tcase_add_test(tests, trapezoid_has_the_rules_error);
    tcase_add_test(tests, pi_is_the_same_on_any_devices);
}

/* vp_solve() and poisson: their answers, what crosses the bus, and what they refuse. */
#include "Testing/Core/fixture.h"
#include "Testing/warnings.h"

#include <stdio.h>
#include <voxpipe/solve.h>

enum { SLICE_BYTES = sizeof(float) * NX * NY, IMAGE_BYTES = NZ * SLICE_BYTES };

typedef double field(int x, int y, int z);

static double truth(int x, int y, int z)
{
    return (x * 7 + y * y * 3 + z * 11) % 23 - 9;
}

/* It has three values. */
static double diagonal(int x, int y, int z)
{
    return 1 << (x + y + z) % 3;
}

/* The operator of product_of(), applied to truth(). */
static double right_side(int x, int y, int z)
{
    double own = truth(x, y, z), sum = diagonal(x, y, z) * own;
    for (int step = -1; step <= 1; step += 2) {
        if (x + step >= 0 && x + step < NX) sum += 2 * (own - truth(x + step, y, z));
        if (y + step >= 0 && y + step < NY) sum += 2 * (own - truth(x, y + step, z));
        if (z + step >= 0 && z + step < NZ) sum += 2 * (own - truth(x, y, z + step));
    }
    return sum;
}

/* The pipeline owns it. */
static vp_image *image_of(field *value, vp_type type, double scale)
{
    vp_info info = vp_info_make(type, NX, NY, NZ);
    vp_image *image = vp_image_new(&info);
    for (int i = 0; i < PIXELS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        assert_ok(vp_image_set_pixel(image, x, y, z, 0, 0, scale * value(x, y, z)));
    }
    ck_assert(vp_input(pipeline, image));
    vp_image_release(image);
    return image;
}

static vp_filter *product_of(vp_filter *operand)
{
    vp_filter *weights = vp_input(pipeline, image_of(diagonal, VP_F32, 1));
    return vp_add(vp_multiply_value(vp_laplacian(operand), -2), vp_multiply(operand, weights));
}

static vp_image *solved(vp_filter *product, vp_image *right, vp_solver *solver)
{
    vp_image *solution = vp_solve(source, product, right, solver);
    ck_assert_msg(solution, "%s", vp_pipeline_error(pipeline));
    return solution;
}

/* Releases the image. */
static double distance(vp_image *image, field *value, double scale)
{
    double most = 0;
    for (int i = 0; i < PIXELS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        double gap = fabs(pixel(image, x, y, z) / scale - value(x, y, z));
        most = isnan(gap) ? INFINITY : fmax(most, gap);
    }
    vp_image_release(image);
    return most;
}

static const struct {
    vp_type type, result;
    double scale, tolerance, error;
} precisions[] = {
    {VP_F32, VP_F32, 1, 1e-7, 1e-4},        {VP_I16, VP_F32, 1, 1e-7, 1e-4},
    {VP_F32, VP_F32, 0x1p-120, 1e-7, 1e-4}, {VP_F32, VP_F32, 0x1p118, 0, 1e-4},
    {VP_F64, VP_F64, 1e-200, 1e-15, 1e-12}, {VP_F64, VP_F64, 1e200, 1e-15, 1e-12},
    {VP_I32, VP_F64, 1, 1e-15, 1e-12},
};

START_TEST(it_finds_the_solution_at_any_scale)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_solver solver = vp_solver_make(precisions[_i].tolerance, 200);
    double scale = precisions[_i].scale;
    vp_image *solution =
        solved(product_of(source), image_of(right_side, precisions[_i].type, scale), &solver);
    ck_assert_int_eq(vp_image_info(solution)->type, precisions[_i].result);
    ck_assert_double_le(distance(solution, truth, scale), precisions[_i].error);
    ck_assert(solver.converged);
    ck_assert_double_le(solver.residual, precisions[_i].error / 100);
    assert_ok(vp_update(source));
    ck_assert_ptr_eq(vp_output(source), ramp);
}
END_TEST

/* Steepest descent would need many more. */
START_TEST(three_eigenvalues_take_three_iterations)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_filter *product = vp_multiply(source, vp_input(pipeline, image_of(diagonal, VP_F32, 1)));
    vp_image *right = image_of(truth, VP_F64, 1);
    vp_solver solver = vp_solver_make(1e-12, 100);
    vp_image_release(solved(product, right, &solver));
    ck_assert_int_eq(solver.iterations, 3);

    solver.max_iterations = 2;
    vp_image *early = solved(product, right, &solver);
    ck_assert(!solver.converged && solver.iterations == 2);
    double missing = 0, whole = 0;
    for (int i = 0; i < PIXELS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        missing += pow(truth(x, y, z) - diagonal(x, y, z) * pixel(early, x, y, z), 2);
        whole += pow(truth(x, y, z), 2);
    }
    ck_assert_double_eq_tol(solver.residual, sqrt(missing / whole), 1e-12);
    vp_image_release(early);
}
END_TEST

START_TEST(it_starts_from_a_guess)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_filter *product = product_of(source);
    vp_image *right = image_of(right_side, VP_F32, 1);
    vp_solver solver = vp_solver_make(1e-7, 200);
    solver.guess = image_of(truth, VP_I8, 1);
    ck_assert_double_eq(distance(solved(product, right, &solver), truth, 1), 0);
    ck_assert_int_eq(solver.iterations, 0);
    solver.guess = image_of(diagonal, VP_F64, 1);
    ck_assert_double_le(distance(solved(product, right, &solver), truth, 1), 1e-4);

    vp_image *zeros = solved(product, image_of(truth, VP_F32, 0), &solver);
    ck_assert(solver.converged && solver.iterations == 0 && solver.residual == 0);
    assert_ramp(zeros, 0, 0);
    vp_image_release(zeros);
}
END_TEST

static void assert_same(vp_image *a, vp_image *b)
{
    for (int i = 0; i < PIXELS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        if (pixel(a, x, y, z) != pixel(b, x, y, z)) ck_abort_msg("%d,%d,%d differs", x, y, z);
    }
}

static const char *const teams[] = {"opencl:0", "opencl:0,opencl:0"};

/* A slice each way over the cut, for each product: those of the iterations and the last check's. */
static int64_t halo_bytes(int cuts, int64_t iterations)
{
    return (iterations + 1) * cuts * 2 * SLICE_BYTES;
}

START_TEST(only_halos_cross_the_bus)
{
    assert_ok(vp_context_set(context, "devices", teams[_i]));
    vp_filter *product = product_of(source);
    vp_image *right = image_of(right_side, VP_F32, 1);
    vp_solver solver = vp_solver_make(1e-7, 200);
    vp_image *solution = solved(product, right, &solver);
    ck_assert_str_eq(vp_filter_devices(product), teams[_i]);
    ck_assert_int_gt(solver.iterations, 20);
    int64_t halos = halo_bytes(_i, solver.iterations);
    ck_assert_int_eq(counter("download_bytes"), halos);
    /* The diagonal goes up once, and the right side for the start and for the last check. */
    ck_assert_int_le(counter("upload_bytes"), 3 * (int64_t)IMAGE_BYTES + halos);

    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_image *native = solved(product, right, &solver);
    assert_same(solution, native);
    vp_image_release(native);
    ck_assert_double_le(distance(solution, truth, 1), 1e-4);
}
END_TEST

START_TEST(the_vectors_follow_a_product_that_has_its_own_device)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_filter *product = steps("multiply value=3 device=opencl:0");
    vp_solver solver = vp_solver_make(1e-6, 10);
    vp_image *solution = solved(product, image_of(truth, VP_F32, 3), &solver);
    ck_assert_int_eq(counter("download_bytes"), 0);
    ck_assert_double_le(distance(solution, truth, 1), 1e-5);
}
END_TEST

/* Chebyshev's guess alone, conjugate gradients alone, and both, with two more checks between. */
static const struct {
    const char *steps;
    int checks;
} screens[] = {{"poisson 1 tolerance=1e-4"}, {"poisson 60"}, {"poisson 3 tolerance=1e-8", 2}};

START_TEST(poisson_moves_only_halos)
{
    assert_ok(vp_context_set(context, "devices", teams[_i % 2]));
    vp_filter *smooth = steps(screens[_i / 2].steps);
    assert_ok(vp_update(smooth));
    ck_assert_double_gt(vp_result_number(smooth, "iterations"), 10);
    int64_t halos = halo_bytes(_i % 2, (int64_t)vp_result_number(smooth, "iterations") +
                                           screens[_i / 2].checks);
    ck_assert_int_eq(counter("download_bytes"), halos);
    ck_assert_int_eq(counter("upload_bytes"), IMAGE_BYTES + halos);
}
END_TEST

START_TEST(poisson_says_how_far_it_got)
{
    char warning[WARNINGS_BYTES] = "";
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    vp_filter *smooth = vp_poisson(source, 3);
    assert_ok(vp_update(smooth));
    ck_assert_str_eq(warning, "");

    assert_ok(vp_set(smooth, "iterations", "2"));
    vp_filter *missing =
        vp_subtract(vp_subtract(smooth, vp_multiply_value(vp_laplacian(smooth), 3)), source);
    vp_filter *squares = vp_inner_product(missing, missing),
              *whole = vp_inner_product(source, source);
    assert_ok(vp_pipeline_run(pipeline));
    assert_contains(warning, "iterations=2");
    ck_assert_double_eq(vp_result_number(smooth, "iterations"), 2);
    ck_assert_double_eq_tol(
        vp_result_number(smooth, "residual"),
        sqrt(vp_result_number(squares, "value") / vp_result_number(whole, "value")), 1e-6);

    assert_ok(vp_image_set_pixel(ramp, 1, 2, 3, 0, 0, INFINITY));
    assert_ok(vp_update(smooth));
    assert_contains(warning, "not finite");
}
END_TEST

static void cancel_midway(void *user, const vp_filter *running, double fraction)
{
    (void)running;
    if (fraction < 0.3) return;
    *(double *)user = fraction;
    vp_pipeline_cancel(pipeline);
}

START_TEST(poisson_reports_progress_and_can_be_cancelled)
{
    double reached = 0;
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_pipeline_on_progress(pipeline, cancel_midway, &reached);
    vp_filter *smooth = vp_poisson(source, 3);
    ck_assert_int_eq(vp_update(smooth), VP_ERR_CANCELLED);
    ck_assert_double_lt(reached, 0.6);
    vp_pipeline_on_progress(pipeline, NULL, NULL);
    assert_ok(vp_update(smooth));
}
END_TEST

static const struct {
    const char *steps, *cause;
    double tolerance;
    int64_t iterations;
} refusals[] = {
    {"laplacian", "not positive definite", 1e-6, 10},
    {"multiply value=0", "not positive definite", 1e-6, 10},
    {"divide value=0", "not finite", 1e-6, 10},
    {"cast u16", "u16, but must be f32 or f64", 1e-6, 10},
    {"crop index=1", "different grids", 1e-6, 10},
    {"copy ! constant size=21,13,7 value=1", "does not depend", 1e-6, 10},
    {"gaussian 2um", "no unit", 1e-6, 10},
    {"copy", "tolerance of -1", -1, 10},
    {"copy", "tolerance of nan", NAN, 10},
    {"copy", "max_iterations is -1", 1e-6, -1},
};

static void assert_refused(vp_filter *operand, vp_filter *product, vp_solver solver,
                           const char *cause)
{
    ck_assert_ptr_null(vp_solve(operand, product, ramp, &solver));
    assert_contains(vp_pipeline_error(pipeline), cause);
}

START_TEST(a_bad_system_is_refused)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    assert_refused(source, steps(refusals[_i].steps),
                   vp_solver_make(refusals[_i].tolerance, refusals[_i].iterations),
                   refusals[_i].cause);
    assert_ok(vp_update(source));
    ck_assert_ptr_eq(vp_output(source), ramp);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_filter *product = steps("copy");
    vp_solver solver = vp_solver_make(1e-6, 10);
    assert_refused(product, product, solver, "vp_input()");
    assert_refused(source, product, (vp_solver){0}, "vp_solver_make()");
    assert_refused(source, vp_poisson(source, -1), solver, "weight=-1");
    vp_pipeline *other = vp_pipeline_new(context);
    assert_refused(vp_input(other, ramp), product, solver, "different pipelines");
    vp_pipeline_free(other);
    vp_pipeline_cancel(pipeline);
    assert_refused(source, product, solver, "cancelled");

    vp_info info = vp_info_make(VP_F32, NX, NY, NZ);
    info.components = 2;
    solver.guess = vp_image_new(&info);
    assert_refused(source, product, solver, "the guess has 2 components");
    vp_image_release(solver.guess);
    assert_ok(vp_image_set_pixel(ramp, 1, 2, 3, 0, 0, NAN));
    assert_refused(source, product, vp_solver_make(1e-6, 10), "not finite");
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, it_finds_the_solution_at_any_scale, 0, ROWS(precisions));
    tcase_add_test(tests, three_eigenvalues_take_three_iterations);
    tcase_add_test(tests, it_starts_from_a_guess);
    tcase_add_loop_test(tests, only_halos_cross_the_bus, 0, ROWS(teams));
    tcase_add_test(tests, the_vectors_follow_a_product_that_has_its_own_device);
    tcase_add_loop_test(tests, poisson_moves_only_halos, 0, 2 * ROWS(screens));
    tcase_add_test(tests, poisson_says_how_far_it_got);
    tcase_add_test(tests, poisson_reports_progress_and_can_be_cancelled);
    tcase_add_loop_test(tests, a_bad_system_is_refused, 0, ROWS(refusals));
    tcase_add_test(tests, bad_arguments_are_refused);
}

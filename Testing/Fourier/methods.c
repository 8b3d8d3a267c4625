/* What the harness cannot afford or does not make: transforms on OpenCL, each shape of which has
 * programs of its own, and kernels with a structure. The CPU, which the harness holds to the
 * definitions, is the judge of a device. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <stdlib.h>

typedef double pattern(const int64_t at[4]);

/* From 1 to 2, with no order to it. */
static double speckle(const int64_t at[4])
{
    double wild = sin((double)(at[0] * 12 + at[1] * 781 + at[2] * 3779 + at[3] * 51) + 0.5) * 43758;
    return 1 + wild - floor(wild);
}

static double whole_speckle(const int64_t at[4])
{
    return floor(50 * speckle(at));
}

static double speckle_with_flaws(const int64_t at[4])
{
    bool in_row = at[1] == 7 && at[2] == 0;
    return in_row && at[0] == 3 ? NAN : in_row && at[0] == 20 ? INFINITY : speckle(at);
}

static double spoilt_at_first(const int64_t at[4])
{
    return at[0] == 3 && at[1] == 2 && at[2] == 1 && at[3] == 0 ? INFINITY : whole_speckle(at);
}

/* Separable, with zeros and no symmetry, and in ratios that binary fractions cannot hold. */
static double product(const int64_t at[4])
{
    static const double factors[3][6] = {
        {3, 0, -7, 5, 1, 2}, {1, 6, 3, 0, 2, 5}, {3, -1, 7, 2, 1, 1}};
    return factors[0][at[0]] * factors[1][at[1]] * factors[2][at[2]];
}

static double almost_a_product(const int64_t at[4])
{
    return product(at) + (at[0] + at[1] + at[2] == 0);
}

/* Components follow one another along x in the pattern. */
static void add_image(const char *name, vp_type type, const int size[4], int components,
                      pattern *value)
{
    vp_info info = vp_info_make(VP_F64, size[0], size[1], size[2]);
    info.size[3] = size[3] ? size[3] : 1;
    info.components = components;
    vp_image *image = vp_image_new(&info);
    double *sample = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    int64_t at[4];
    for (at[3] = 0; at[3] < info.size[3]; at[3]++)
        for (at[2] = 0; at[2] < size[2]; at[2]++)
            for (at[1] = 0; at[1] < size[1]; at[1]++)
                for (at[0] = 0; at[0] < (int64_t)size[0] * components; at[0]++)
                    *sample++ = value(at);
    assert_ok(vp_image_unmap(image));
    vp_filter *typed = vp_cast(vp_input(pipeline, image), type);
    assert_ok(vp_set_device(typed, "cpu"));
    assert_ok(vp_set(typed, "name", name));
    assert_ok(vp_keep(typed));
    vp_image_release(image);
}

/* Runs a step on @image. */
static vp_filter *run_on(const char *devices, const char *step)
{
    char text[256];
    snprintf(text, sizeof text, "@image ! %s device=%s keep=true", step, devices);
    vp_filter *filter = vp_parse(pipeline, text);
    ck_assert_msg(vp_update(filter) == VP_OK, "%s: %s", text, vp_pipeline_error(pipeline));
    return filter;
}

/* What is not finite must be the same. `share` is of the finite peak. */
static void assert_close(vp_filter *got, vp_filter *wanted, double share)
{
    vp_filter *const both[2] = {vp_cast(got, VP_F64), vp_cast(wanted, VP_F64)};
    const double *samples[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(vp_set_device(both[i], "cpu"));
        assert_ok(vp_keep(both[i]));
        assert_ok(vp_update(both[i]));
        samples[i] = vp_image_map(vp_output(both[i]), NULL, VP_READ, NULL);
    }
    const vp_info *info = vp_image_info(vp_output(both[1]));
    int64_t count =
        info->size[0] * info->size[1] * info->size[2] * info->size[3] * info->components;
    double peak = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(samples[1][i])) peak = fmax(peak, fabs(samples[1][i]));
    ck_assert_double_gt(peak, 0);
    for (int64_t i = 0; i < count; i++) {
        double a = samples[0][i], b = samples[1][i];
        if (!(a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= share * peak))
            ck_abort_msg("sample %lld is %.17g, not %.17g", (long long)i, a, b);
    }
    for (int i = 0; i < 2; i++) assert_ok(vp_image_unmap(vp_output(both[i])));
}

static const struct {
    const char *step;
    vp_type type;
    int size[4], components;
    double share;
} transforms[] = {
    {"fft", VP_U16, {12, 5, 8, 2}, 1, 1e-6},
    {"fft", VP_F32, {12, 5, 8, 2}, 1, 1e-6},
    {"ifft", VP_F32, {12, 5, 8, 2}, 2, 1e-6},
    {"ifft", VP_F64, {6, 17, 1}, 2, 1e-13}, /* 17 takes Bluestein's method */
};

START_TEST(a_device_transforms_as_the_cpu_does)
{
    add_image("image", transforms[_i].type, transforms[_i].size, transforms[_i].components,
              spoilt_at_first);
    vp_filter *first = run_on("opencl", transforms[_i].step);
    assert_close(first, run_on("cpu", transforms[_i].step), transforms[_i].share);
    int64_t compilations = counter("compilations");
    assert_close(run_on("opencl", transforms[_i].step), first, 0);
    ck_assert_int_eq(counter("compilations"), compilations);
}
END_TEST

/* All have blocks of 32x16, and so share their programs. */
static const struct {
    const char *step, *devices;
    int size[4], components;
    pattern *content;
} by_fft[] = {
    {"convolve border=constant border_value=3", "opencl", {27, 11, 2, 2}, 2, speckle},
    {"convolve border=mirror margin=zero", "opencl:0,opencl:0", {27, 11, 6}, 1, speckle},
    {"convolve border=wrap", "opencl", {32, 16, 2}, 1, speckle},
    {"convolve", "opencl", {27, 11, 2}, 1, speckle_with_flaws},
    {"richardson_lucy iterations=3", "opencl", {28, 14, 2}, 2, speckle},
    {"richardson_lucy iterations=2", "opencl:0,cpu", {23, 10, 16}, 2, speckle},
};

START_TEST(blocks_give_the_direct_sums)
{
    add_image("image", VP_F32, by_fft[_i].size, by_fft[_i].components, by_fft[_i].content);
    add_image("kernel", VP_F32, (int[4]){4, 3, 1}, 1, speckle);
    char fft[128], direct[128];
    snprintf(fft, sizeof fft, "%s kernel=@kernel method=fft", by_fft[_i].step);
    snprintf(direct, sizeof direct, "%s kernel=@kernel method=direct", by_fft[_i].step);
    assert_close(run_on(by_fft[_i].devices, fft), run_on("cpu", direct), 1e-5);
}
END_TEST

static const struct {
    int kernel[4];
    pattern *weights;
    int launches;
} structures[] = {
    {{6, 5, 4}, product, 3},          {{6, 6, 1}, product, 2},
    {{1, 6, 6}, product, 2},          {{2, 2, 1}, product, 1}, /* too small to gain */
    {{6, 5, 4}, almost_a_product, 1},
};

/* Whole numbers have exact sums, which the FFT in double comes to when it is rounded. */
START_TEST(separable_kernels_take_a_pass_an_axis)
{
    add_image("image", VP_F32, (int[4]){37, 18, 11}, 2, whole_speckle);
    add_image("kernel", VP_F32, structures[_i].kernel, 1, structures[_i].weights);
    const char *step = "convolve kernel=@kernel border=constant border_value=9";
    int64_t launches = counter("launches");
    vp_filter *on_device = run_on("opencl", step);
    ck_assert_int_eq(counter("launches") - launches, structures[_i].launches);
    vp_filter *exact =
        run_on("cpu", "convolve kernel=@kernel border=constant border_value=9 method=fft type=i32");
    assert_close(on_device, exact, 0);
    assert_close(run_on("cpu", step), exact, 0);
}
END_TEST

START_TEST(separable_sums_have_the_same_bits_and_ignore_zero_weights)
{
    add_image("image", VP_F32, (int[4]){40, 20, 9}, 1, speckle_with_flaws);
    add_image("kernel", VP_F32, (int[4]){6, 5, 4}, 1, product);
    vp_filter *native = run_on("cpu", "convolve kernel=@kernel margin=zero");
    assert_close(run_on("opencl:0,opencl:0", "convolve kernel=@kernel margin=zero"), native, 0);
    /* Pixel 20,7,0 is infinite. Along x the kernel starts with 3, 0 and -7, and along z with 3. */
    native = run_on("cpu", "convolve kernel=@kernel border=wrap");
    ck_assert(pixel(vp_output(native), 17, 5, 7) == INFINITY);
    ck_assert(isfinite(pixel(vp_output(native), 18, 5, 7)));
    ck_assert(pixel(vp_output(native), 19, 5, 7) == -INFINITY);
}
END_TEST

START_TEST(a_large_image_gets_a_program_for_its_window)
{
    add_image("image", VP_F32, (int[4]){150, 130, 110}, 1, speckle_with_flaws);
    add_image("kernel", VP_F32, (int[4]){4, 3, 3}, 1, almost_a_product);
    const char *step = "convolve kernel=@kernel border=reflect";
    assert_close(run_on("opencl", step), run_on("cpu", step), 0);
}
END_TEST

START_TEST(auto_takes_the_fft_for_large_kernels_only)
{
    int width = _i ? 31 : 5;
    add_image("image", VP_F32, (int[4]){200, 150, 1}, 1, speckle);
    add_image("kernel", VP_F32, (int[4]){width, width, 1}, 1, speckle);
    assert_close(run_on("cpu", "convolve kernel=@kernel"),
                 run_on("cpu", _i ? "convolve kernel=@kernel method=fft"
                                  : "convolve kernel=@kernel method=direct"),
                 0);
}
END_TEST

START_TEST(deconvolution_stays_on_the_device_and_transforms_its_kernel_once)
{
    add_image("image", VP_F32, (int[4]){28, 14, 2}, 2, speckle);
    add_image("kernel", VP_F32, (int[4]){4, 3, 1}, 1, speckle);
    int64_t launches[3];
    for (int i = 0; i < 3; i++) {
        char step[128];
        snprintf(step, sizeof step, "%s kernel=@kernel method=fft",
                 i == 0   ? "convolve border=wrap"
                 : i == 1 ? "richardson_lucy iterations=2"
                          : "richardson_lucy iterations=3");
        launches[i] = -counter("launches");
        run_on("opencl", step);
        launches[i] += counter("launches");
    }
    /* An iteration is two convolutions, less the kernel's placing and its transform's two axes. */
    ck_assert_int_eq(launches[2] - launches[1], 2 * (launches[0] - 3));
    ck_assert_int_eq(counter("downloads"), 0);
}
END_TEST

START_TEST(deconvolution_keeps_a_nan_near)
{
    add_image("image", VP_F32, (int[4]){64, 30, 1}, 1, speckle_with_flaws);
    add_image("kernel", VP_F32, (int[4]){3, 3, 1}, 1, speckle);
    vp_image *result =
        vp_output(run_on("cpu", "richardson_lucy kernel=@kernel iterations=2 method=fft"));
    ck_assert(isnan(pixel(result, 3, 11, 0)));
    ck_assert(isfinite(pixel(result, 3, 12, 0)));
}
END_TEST

static const struct {
    const char *step;
    double share;
} streamed[] = {
    {"fft", 0},
    {"convolve kernel=@kernel method=fft border=reflect", 1e-5},
    {"richardson_lucy kernel=@kernel iterations=3", 0},
    {"richardson_lucy kernel=@kernel iterations=2 method=fft", 1e-5},
};

START_TEST(an_image_larger_than_memory_streams)
{
    add_image("image", VP_F32, (int[4]){48, 90, 100}, 1, speckle);
    add_image("kernel", VP_F32, (int[4]){3, 2, 3}, 1, speckle);
    char text[256];
    snprintf(text, sizeof text, "read in.nrrd ! %s ! write out.nrrd", streamed[_i].step);
    assert_ok(vp_context_set(context, "devices", "cpu"));
    assert_ok(vp_update(vp_parse(pipeline, "@image ! write in.nrrd")));
    assert_ok(vp_update(vp_parse(pipeline, "@kernel ! write kernel.nrrd")));

    vp_context *small = vp_context_new();
    assert_ok(vp_context_set(small, "devices", "cpu"));
    assert_ok(vp_context_set(small, "threads", "2"));
    assert_ok(vp_context_set(small, "memory", "1M"));
    vp_pipeline *own = vp_pipeline_new(small);
    assert_ok(vp_set(vp_read(own, "kernel.nrrd"), "name", "kernel"));
    assert_ok(vp_update(vp_parse(own, text)));
    vp_pipeline_free(own);
    vp_context_free(small);
    assert_close(vp_read(pipeline, "out.nrrd"), run_on("cpu", streamed[_i].step),
                 streamed[_i].share);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, a_device_transforms_as_the_cpu_does, 0, ROWS(transforms));
    tcase_add_loop_test(tests, blocks_give_the_direct_sums, 0, ROWS(by_fft));
    tcase_add_loop_test(tests, separable_kernels_take_a_pass_an_axis, 0, ROWS(structures));
    tcase_add_test(tests, separable_sums_have_the_same_bits_and_ignore_zero_weights);
    tcase_add_test(tests, a_large_image_gets_a_program_for_its_window);
    tcase_add_loop_test(tests, auto_takes_the_fft_for_large_kernels_only, 0, 2);
    tcase_add_test(tests, deconvolution_stays_on_the_device_and_transforms_its_kernel_once);
    tcase_add_test(tests, deconvolution_keeps_a_nan_near);
    tcase_add_loop_test(tests, an_image_larger_than_memory_streams, 0, ROWS(streamed));
}

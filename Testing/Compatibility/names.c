/* What abidiff cannot see of the C calls: the settings that each constructor's arguments stand for,
 * and the names of options and counters. A row that has been released never changes. */
#include "Testing/Core/fixture.h"

static void assert_same_step(const vp_filter *made, const char *text)
{
    const vp_filter *parsed = steps(text);
    ck_assert_msg(made, "%s: the constructor has failed", text);
    ck_assert_str_eq(vp_filter_kind(made), vp_filter_kind(parsed));
    const vp_filter_class *class = vp_context_find_filter(context, vp_filter_kind(made));
    const vp_parameter *row;
    for (size_t i = 0; (row = vp_filter_class_parameter(class, i)); i++) {
        ck_assert_msg(vp_filter_input(made, (int)i) == vp_filter_input(parsed, (int)i),
                      "%s: input %zu differs", text, i);
        if (row->kind == VP_PARAMETER_INPUT) continue;
        const char *got = vp_get_text(made, row->name), *wanted = vp_get_text(parsed, row->name);
        ck_assert_msg(got && wanted ? strcmp(got, wanted) == 0 : got == wanted, "%s: it has %s=%s",
                      text, row->name, got ? got : "");
    }
}

START_TEST(a_constructor_makes_the_step_that_text_does)
{
    vp_pipeline *p = pipeline;
    vp_filter *a = source, *b = steps("copy name=b");
    vp_filter *phase = vp_paganin(a);
    vp_set(phase, "energy", "7");
    vp_set(phase, "distance", "8");
    const int64_t list[] = {1, 2, 3, 4, 5, 6};
    const struct {
        const vp_filter *made;
        const char *text;
    } rows[] = {
        {vp_add(a, b), "add with=@b"},
        {vp_add_value(a, 7), "add value=7"},
        {vp_anisotropic_diffusion(a, 7), "anisotropic_diffusion iterations=7"},
        {vp_backproject(a), "backproject"},
        {vp_bilateral(a, 7, 8), "bilateral sigma=7 range_sigma=8"},
        {vp_bin(a, 7), "bin factor=7"},
        {vp_blur(a, 7), "blur width=7"},
        {vp_canny(a, 7, 8, 9), "canny sigma=7 lower=8 upper=9"},
        {vp_cast(a, VP_I16), "cast i16"},
        {vp_cgls(a, 7), "cgls iterations=7"},
        {vp_channel(a, 7), "channel index=7"},
        {vp_clamp(a, 7, 8), "clamp lower=7 upper=8"},
        {vp_closing(a, 7), "closing radius=7"},
        {vp_collapse(a, "y", "sum"), "collapse axis=y op=sum"},
        {vp_compare(a, b), "compare with=@b"},
        {vp_compose(a, b), "compose with=@b"},
        {vp_constant(p, 4, 5, 6, 7), "constant 4,5,6 value=7"},
        {vp_convolve(a, b), "convolve kernel=@b"},
        {vp_copy(a), "copy"},
        {vp_crop(a, list, list + 3), "crop index=1,2,3 size=4,5,6"},
        {vp_curvature_flow(a, 7), "curvature_flow iterations=7"},
        {vp_demons(a, b), "demons fixed=@b"},
        {vp_dilate(a, 7), "dilate radius=7"},
        {vp_discrete_gaussian(a, 7), "discrete_gaussian sigma=7"},
        {vp_distance(a), "distance"},
        {vp_divide(a, b), "divide with=@b"},
        {vp_divide_value(a, 7), "divide value=7"},
        {vp_dog(a, 7, 8), "dog sigma=7 sigma2=8"},
        {vp_erode(a, 7), "erode radius=7"},
        {vp_expr(a, "a+1"), "expr a+1"},
        {vp_fast_marching(a, list, 2), "fast_marching seeds=1,2,3,4,5,6"},
        {vp_fbp(a), "fbp"},
        {vp_fft(a), "fft"},
        {vp_fill_holes(a), "fill_holes"},
        {vp_find_center(a), "find_center"},
        {vp_flat_field(a, b), "flat_field flat=@b"},
        {vp_flip(a, "x,z"), "flip x,z"},
        {vp_forward_project(a, 7), "forward_project views=7"},
        {vp_gaussian(a, 7), "gaussian sigma=7"},
        {vp_gaussian_laplace(a, 7), "gaussian_laplace sigma=7"},
        {vp_gradient(a), "gradient"},
        {vp_gradient_magnitude(a), "gradient_magnitude"},
        {vp_histogram(a, 7), "histogram bins=7"},
        {vp_ifft(a), "ifft"},
        {vp_inner_product(a, b), "inner_product with=@b"},
        {vp_jacobian(a), "jacobian"},
        {vp_kernel(a, "a.cl"), "kernel a.cl"},
        {vp_label(a), "label"},
        {vp_laplacian(a), "laplacian"},
        {vp_level_set(a, b), "level_set feature=@b"},
        {vp_mask(a, b), "mask with=@b"},
        {vp_maxima(a, 7), "maxima radius=7"},
        {vp_maximum(a, b), "maximum with=@b"},
        {vp_maximum_value(a, 7), "maximum value=7"},
        {vp_mean(a, 7), "mean radius=7"},
        {vp_measure(a), "measure"},
        {vp_median(a, 7), "median radius=7"},
        {vp_minimum(a, b), "minimum with=@b"},
        {vp_minimum_value(a, 7), "minimum value=7"},
        {vp_minus_log(a), "minus_log"},
        {vp_multiply(a, b), "multiply with=@b"},
        {vp_multiply_value(a, 7), "multiply value=7"},
        {vp_noise(a, 7), "noise sigma=7"},
        {vp_normalize(a), "normalize"},
        {vp_opening(a, 7), "opening radius=7"},
        {vp_osem(p, "a.events"), "osem a.events"},
        {vp_otsu(a), "otsu"},
        {vp_pad(a, list, list + 3), "pad before=1,2,3 after=4,5,6"},
        {phase, "paganin energy=7 distance=8"},
        {vp_permute(a, "z,x,y"), "permute z,x,y"},
        {vp_phantom(p, 4, 5, 6), "phantom 4,5,6"},
        {vp_phantom_projections(p, 7), "phantom_projections views=7"},
        {vp_poisson(a, 7), "poisson weight=7"},
        {vp_prefix_sum(a, "y"), "prefix_sum axis=y"},
        {vp_preview(a, "a.png"), "preview a.png"},
        {vp_ramp_filter(a), "ramp_filter"},
        {vp_rank(a, 7, 8), "rank radius=7 percentile=8"},
        {vp_read(p, "a.tif"), "read a.tif"},
        {vp_recursive_gaussian(a, 7), "recursive_gaussian sigma=7"},
        {vp_region_grow(a, list, 2, 7, 8), "region_grow seeds=1,2,3,4,5,6 lower=7 upper=8"},
        {vp_register(a, b), "register fixed=@b"},
        {vp_relabel(a), "relabel"},
        {vp_remove_outliers(a), "remove_outliers"},
        {vp_remove_stripes(a), "remove_stripes"},
        {vp_change_geometry(a), "change_geometry"},
        {vp_reorient(a, "RAS"), "reorient RAS"},
        {vp_resample(a), "resample"},
        {vp_rescale(a, 7, 8), "rescale out_min=7 out_max=8"},
        {vp_richardson_lucy(a, b, 7), "richardson_lucy kernel=@b iterations=7"},
        {vp_sharpen(a, 7), "sharpen width=7"},
        {vp_simulate_events(a, "a.events", 7), "simulate_events a.events decays=7"},
        {vp_sirt(a, 7), "sirt iterations=7"},
        {vp_sobel(a), "sobel"},
        {vp_statistics(a), "statistics"},
        {vp_subtract(a, b), "subtract with=@b"},
        {vp_subtract_value(a, 7), "subtract value=7"},
        {vp_threshold(a, 7, 8), "threshold lower=7 upper=8"},
        {vp_tophat(a, 7), "tophat radius=7"},
        {vp_unsharp(a, 7), "unsharp sigma=7"},
        {vp_watershed(a, b), "watershed markers=@b"},
        {vp_write(a, "a.tif"), "write a.tif"},
    };
    for (int i = 0; i < ROWS(rows); i++) assert_same_step(rows[i].made, rows[i].text);
}
END_TEST

static const char *const options[][2] = {
    {"devices", "auto"}, {"threads", "3"},   {"simd", "baseline"},        {"simd", "avx2"},
    {"simd", "avx512"},  {"memory", "512M"}, {"device_memory", "4G"},     {"machine_share", "2/4"},
    {"timing", "on"},    {"timing", "off"},  {"expected_updates", "100"},
};

START_TEST(options_and_counters_keep_their_names)
{
    static const char *const totals[] = {
        "uploads",  "downloads",   "upload_bytes", "download_bytes",  "reduction_bytes",
        "launches", "allocations", "compilations", "peak_host_bytes", "peak_device_bytes"};
    static const char *const own[] = {"executions", "tiles", "nanoseconds"};
    for (int i = 0; i < ROWS(options); i++) {
        assert_ok(vp_context_set(context, options[i][0], options[i][1]));
        assert_ok(vp_context_set(context, options[i][0], NULL));
    }
    for (int i = 0; i < ROWS(totals); i++) ck_assert_msg(counter(totals[i]) >= 0, "%s", totals[i]);
    for (int i = 0; i < ROWS(own); i++)
        ck_assert_msg(vp_filter_counter(source, own[i]) >= 0, "%s", own[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_test(tests, a_constructor_makes_the_step_that_text_does);
    tcase_add_test(tests, options_and_counters_keep_their_names);
}

/* The examples for filter authors, against results that are worked out here. */
#include "Testing/Command/shell.h"

#include <voxpipe/test.h>

enum { WIDTH = 12, HEIGHT = 9 };

typedef double formula(int x, int y, int z, int component);

static void write_image(const char *path, vp_info info, formula *value)
{
    vp_image *image = vp_image_new(&info);
    for (int z = 0; z < info.size[2]; z++)
        for (int y = 0; y < info.size[1]; y++)
            for (int x = 0; x < info.size[0]; x++)
                for (int c = 0; c < info.components; c++)
                    assert_ok(vp_image_set_pixel(image, x, y, z, 0, c, value(x, y, z, c)));
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    assert_ok(vp_update(vp_write(vp_input(pipeline, image), path)));
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}

static void assert_image(const char *path, vp_info info, formula *value)
{
    write_image("expected.nrrd", info, value);
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    assert_ok(vp_test_baseline(vp_read(pipeline, path), "expected.nrrd", 0, NULL));
    vp_pipeline_free(pipeline);
}

static vp_info picture(vp_type type, int components)
{
    vp_info info = vp_info_make(type, WIDTH, HEIGHT, 1);
    info.components = components;
    return info;
}

static double bowl(int x, int y, int z, int component)
{
    return x * x + 2 * y * y + 3 * z * z + component;
}

/* Of n squared, with the nearest pixel outside. */
static double second_difference(int n, int size)
{
    return n == 0 ? 1 : n == size - 1 ? 1 - 2 * n : 2;
}

static double bowl_laplacian(int x, int y, int z, int component)
{
    (void)component;
    return second_difference(x, WIDTH) / 0.25 + 2 * second_difference(y, HEIGHT) +
           3 * second_difference(z, 5) / 4;
}

static const char *const devices[][2] = {{"cpu", "ran on cpu"}, {"opencl", "ran on opencl:"}};

START_TEST(laplacian_of_a_bowl)
{
    vp_info info = vp_info_make(VP_F32, WIDTH, HEIGHT, 5);
    info.spacing[0] = 0.5;
    info.spacing[2] = 2;
    write_image("in.nrrd", info, bowl);
    const char *text =
        shell_output("VOXPIPE_DEVICES=%s example_laplacian in.nrrd out.nrrd", devices[_i][0]);
    assert_contains(text, devices[_i][1]);
    assert_image("out.nrrd", info, bowl_laplacian);
}

/* The mean of three is the pixel and a third of the second difference, which is whole here. */
static double steep_bowl(int x, int y, int z, int component)
{
    return 3 * bowl(x, y, z, component);
}

static double steep_bowl_detail(int x, int y, int z, int component)
{
    (void)z, (void)component;
    return -second_difference(x, WIDTH) - 2 * second_difference(y, HEIGHT);
}

START_TEST(parts_take_the_mean_away)
{
    write_image("in.nrrd", picture(VP_U16, 2), steep_bowl);
    assert_contains(shell_output("VOXPIPE_DEVICES=cpu example_parts in.nrrd out.nrrd 1"),
                    "ran on cpu");
    write_image("expected.nrrd", picture(VP_F32, 2), steep_bowl_detail);
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    assert_ok(vp_test_baseline(vp_read(pipeline, "out.nrrd"), "expected.nrrd", 1e-3, NULL));
    vp_pipeline_free(pipeline);
}

static double speckle(int x, int y, int z, int component)
{
    if (x < 0 || y < 0 || x >= WIDTH || y >= HEIGHT) return 0;
    return (x * x * 37 + y * 101 + x * y * 13 + z + component * 59) % 120;
}

static double bright(int x, int y, int z, int component)
{
    return 20 * x + y + z + component;
}

static double sum_of_both(int x, int y, int z, int component)
{
    return speckle(x, y, z, component) + bright(x, y, z, component);
}

static const struct {
    vp_type type;
    int components;
} pixels[] = {{VP_U8, 3}, {VP_I32, 1}, {VP_F32, 4}};

START_TEST(gpu_add_takes_any_pixel)
{
    vp_info info = picture(pixels[_i].type, pixels[_i].components);
    write_image("a.nrrd", info, speckle);
    write_image("b.nrrd", info, bright);
    const char *text = shell_output("example_gpu_add a.nrrd b.nrrd out.nrrd");
    assert_contains(text, "ran on opencl:");
    assert_image("out.nrrd", info, sum_of_both);
}

static double embossed(int x, int y, int z, int c)
{
    return 2 * speckle(x - 1, y - 1, z, c) + speckle(x, y - 1, z, c) + speckle(x - 1, y, z, c) +
           speckle(x, y, z, c) - speckle(x + 1, y, z, c) - speckle(x, y + 1, z, c) -
           2 * speckle(x + 1, y + 1, z, c);
}

START_TEST(iterator_convolves)
{
    write_image("in.png", picture(VP_U8, 3), speckle);
    shell_output("VOXPIPE_DEVICES=%s example_iterator in.png out.nrrd constant", devices[_i][0]);
    assert_image("out.nrrd", picture(VP_F32, 3), embossed);
}

static double solarised_step(int x, int y, int z, int c)
{
    return fabs(speckle(x - (x > 0), y, z, c) - 80) - fabs(speckle(x, y, z, c) - 80);
}

START_TEST(the_plugins_filters_are_right_and_pass_the_test)
{
    write_image("in.png", picture(VP_U8, 3), speckle);
    assert_ok(vp_context_load_plugin(NULL, LIBRARY_FOLDER "/libexample_plugin.so"));
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    assert_ok(
        vp_test_filter(vp_parse(pipeline, "read in.png ! solarise 80 ! step_x ! write out.nrrd")));
    assert_image("out.nrrd", picture(VP_F32, 3), solarised_step);
    vp_pipeline_free(pipeline);
}

static double cliff_with_hot_pixel(int x, int y, int z, int component)
{
    (void)z, (void)component;
    return x == 1 && y == 4 ? 255 : x >= 6 ? 90 : 0;
}

/* The mean makes the cliff 0, 30, 60, 90, whose slopes are 15, 30, 30, 15. */
static double cliff_edge(int x, int y, int z, int component)
{
    (void)y, (void)z, (void)component;
    return x == 5 || x == 6;
}

START_TEST(mixed_moves_the_image_once_each_way)
{
    write_image("in.png", picture(VP_U8, 1), cliff_with_hot_pixel);
    const char *text = shell_output("example_mixed in.png out.png");
    assert_contains(text, "median on cpu\nmean on opencl:");
    assert_contains(text, "threshold on cpu\nuploads 1, downloads 1\n");
    assert_image("out.png", picture(VP_U8, 1), cliff_edge);
}

/* With 25 pixels in the window, no mean is halfway between two integers. */
static double blurred(int x, int y, int z, int component)
{
    if (x < 2 || y < 2 || x >= WIDTH - 2 || y >= HEIGHT - 2) return 0;
    double sum = 0;
    for (int i = 0; i < 25; i++) sum += speckle(x + i % 5 - 2, y + i / 5 - 2, z, component);
    return sum / 25;
}

static double sharpened(int x, int y, int z, int component)
{
    double mean = blurred(x, y, z, component);
    return mean == 0 ? 0 : 2 * speckle(x, y, z, component) - mean;
}

START_TEST(convolution_has_a_zero_margin_and_prints_times)
{
    write_image("in.png", picture(VP_U8, 3), speckle);
    const char *text = shell_output("example_convolution --operation=%s --kernel_size=5 "
                                    "--repetitions=11 --output=out.png in.png "
                                    "| sed -E 's/[0-9]+\\.[0-9]+ ms/T/g; s/opencl[^)]*/opencl/'",
                                    _i ? "sharpen" : "blur");
    ck_assert_str_eq(text, "CPU (cpu): min T, max T, mean T\n"
                           "GPU (opencl): min T, max T, mean T\n"
                           "largest difference: 0\n");
    assert_image("out.png", picture(VP_U8, 3), _i ? sharpened : blurred);
}

static const expectation lines[] = {
    {"example_pipeline_test", 0, "Checks: 2, Failures: 0, Errors: 0"},
    {"example_convolution", 2, NULL, "usage:"},
    {"example_convolution --operation=smudge a.png", 2, NULL, "no operation 'smudge'"},
    {"example_convolution --repetitions=0 a.png", 2, NULL, "--repetitions must be"},
    {"example_convolution a.png", 1, NULL, "\"a.png\": No such file"},
    {"voxpipe run constant 8,8,1 ! write a.png type=u8; example_convolution --kernel_size=4 a.png",
     1, NULL, "give an odd number"},
};

START_TEST(a_line_ends_as_it_should)
{
    shell_check(&lines[_i]);
}

void add_tests(TCase *tests)
{
    if (!opencl_is_expected()) skip_suite("there is no OpenCL platform");
    tcase_add_loop_test(tests, laplacian_of_a_bowl, 0, ROWS(devices));
    tcase_add_loop_test(tests, gpu_add_takes_any_pixel, 0, ROWS(pixels));
    tcase_add_loop_test(tests, iterator_convolves, 0, ROWS(devices));
    tcase_add_test(tests, the_plugins_filters_are_right_and_pass_the_test);
    tcase_add_test(tests, parts_take_the_mean_away);
    tcase_add_test(tests, mixed_moves_the_image_once_each_way);
    tcase_add_loop_test(tests, convolution_has_a_zero_margin_and_prints_times, 0, 2);
    tcase_add_loop_test(tests, a_line_ends_as_it_should, 0, ROWS(lines));
}

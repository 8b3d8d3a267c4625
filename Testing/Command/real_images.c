/* The edge pipeline on real volumes and pictures: every way to run it writes the same files. */
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"

#include <stdio.h>

static const struct {
    const char *file, *info;
} images[] = {
    {"coffee.png", "{'size': [600, 400, 1], 'components': 3, 'type': 'u8'}"},
    {"ct_slice.png", "{'size': [512, 512, 1], 'components': 1, 'type': 'u8'}"},
    {"mr_slice.png", "{'size': [181, 217, 1], 'components': 1, 'type': 'u8'}"},
    {"mr_head.tif", "{'size': [128, 128, 62], 'spacing': [2, 2, 3], 'unit': 'mm', 'type': 'u8'}"},
    {"nuclei.tif", "{'size': [132, 118, 37], 'unit': 'um', 'type': 'u8'}"},
};

static const char *folder;

/* Writes NAME.tif, and the edges' strength as NAME_strength.tif, where one wrong bit shows. */
static void find_edges(const char *file, const char *name, const char *simd, const char *device)
{
    const char *report =
        shell_output("VOXPIPE_SIMD=%s voxpipe run --devices %s --report - read '%s/real/%s' ! "
                     "gaussian sigma=2px ! gradient_magnitude "
                     "! write %s_strength.tif ! threshold lower=5 device=cpu ! write %s.tif",
                     simd, device, folder, file, name, name);
    char expected[256];
    snprintf(
        expected, sizeof expected,
        "{'filters': [{}, {'devices': ['%s']}, {'devices': ['%s']}, {}, {'devices': ['cpu']}, {}]}",
        device, device);
    assert_json(report, expected);
}

static void assert_same_as_baseline(const char *file, const char *simd, const char *device)
{
    find_edges(file, "other", simd, device);
    shell_output("cmp plain.tif other.tif >&2 && cmp plain_strength.tif other_strength.tif >&2");
}

START_TEST(vector_levels_find_the_same_edges)
{
    find_edges(images[_i].file, "plain", "baseline", "cpu");
    assert_json(shell_output("voxpipe info --json plain.tif"), images[_i].info);
    const char *measured = shell_output("voxpipe run read plain.tif ! statistics");
    assert_json(measured, "{'min': 0, 'max': 1}");
    ck_assert_double_gt(json_number_at(measured, "0.mean"), 0.05);
    ck_assert_double_lt(json_number_at(measured, "0.mean"), 0.4);
    assert_same_as_baseline(images[_i].file, "avx2", "cpu");
    assert_same_as_baseline(images[_i].file, "avx512", "cpu");
}

START_TEST(opencl_finds_the_same_edges)
{
    find_edges(images[_i].file, "plain", "baseline", "cpu");
    assert_same_as_baseline(images[_i].file, "", "opencl:0");
}

void add_tests(TCase *tests)
{
    folder = images_folder();
    tcase_add_loop_test(tests, vector_levels_find_the_same_edges, 0, ROWS(images));
    if (opencl_is_expected())
        tcase_add_loop_test(tests, opencl_finds_the_same_edges, 0, ROWS(images));
    else
        puts("SKIPPED: there is no OpenCL device for the real images");
}

/* Reading PNG: each colour type and depth, whole and by region, and the geometry. */
#include "Testing/IO/files.h"

#include <png.h>
#include <stdlib.h>

typedef struct pixel_case {
    png_spec spec;
    int components;
} pixel_case;

static const pixel_case kinds[] = {
    {{PNG_COLOR_TYPE_GRAY, 1}, 1},
    {{PNG_COLOR_TYPE_GRAY, 2, .interlaced = true}, 1},
    {{PNG_COLOR_TYPE_GRAY, 4}, 1},
    {{PNG_COLOR_TYPE_GRAY, 8}, 1},
    {{PNG_COLOR_TYPE_GRAY, 16}, 1},
    {{PNG_COLOR_TYPE_GRAY_ALPHA, 8}, 2},
    {{PNG_COLOR_TYPE_GRAY_ALPHA, 16}, 2},
    {{PNG_COLOR_TYPE_RGB, 8, .interlaced = true}, 3},
    {{PNG_COLOR_TYPE_RGB, 16}, 3},
    {{PNG_COLOR_TYPE_RGBA, 8}, 4},
    {{PNG_COLOR_TYPE_RGBA, 16, .interlaced = true}, 4},
    {{PNG_COLOR_TYPE_PALETTE, 2, .interlaced = true}, 3},
    {{PNG_COLOR_TYPE_PALETTE, 8}, 3},
    {{PNG_COLOR_TYPE_PALETTE, 4, .transparent = true}, 4},
};

static uint64_t stored_bits(const void *row, const int64_t at[4], int component)
{
    const png_spec *spec = row;
    if (spec->colour_type != PNG_COLOR_TYPE_PALETTE)
        return pattern(at[0], at[1], 0, component, spec->bits);
    return palette_colour(pattern(at[0], at[1], 0, 0, spec->bits), component);
}

START_TEST(reads_each_kind)
{
    static const vp_region regions[] = {
        {{0}, {PNG_TEST_WIDTH, PNG_TEST_HEIGHT, 1, 1}},
        {{0, 5}, {PNG_TEST_WIDTH, 9, 1, 1}},
        {{30, 20}, {7, 9, 1, 1}},
    };
    const pixel_case *test = &kinds[_i];
    make_png("a.png", &test->spec);
    for (int i = 0; i < ROWS(regions); i++) {
        vp_image *image = read_image("a.png", i ? &regions[i] : NULL);
        assert_shape(vp_image_info(image), test->spec.bits == 16 ? VP_U16 : VP_U8, test->components,
                     regions[i].size);
        assert_pixels(image, regions[i].index, stored_bits, &test->spec);
        vp_image_release(image);
    }
    assert_warned(NULL);
}
END_TEST

enum { BANDS = 100, BAND_ROWS = 40 };

static const struct {
    bool interlaced;
    int overlap;
    double most_readings; /* of the whole file; starting afresh for each band would take 50 */
} sweeps[] = {{false, 0, 2.5}, {false, 7, 3.5}, {false, 90, 5.5}, {true, 0, 4}, {true, 7, 7}};

START_TEST(goes_on_from_band_to_band)
{
    const png_spec spec = {PNG_COLOR_TYPE_RGB, 16, sweeps[_i].interlaced,
                           .height = BANDS * BAND_ROWS + sweeps[_i].overlap};
    make_png("a.png", &spec);
    size_t bytes = 0;
    free(load_file("a.png", &bytes));
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "a.png");
    double before = (double)bytes_read();
    for (int64_t band = 0; band < BANDS; band++) {
        vp_region region = {{band % 2, band * BAND_ROWS},
                            {PNG_TEST_WIDTH - band % 2, BAND_ROWS + sweeps[_i].overlap, 1, 1}};
        assert_ok(vp_update_region(read, &region));
        assert_pixels(vp_output(read), region.index, stored_bits, &spec);
    }
    ck_assert_double_le(((double)bytes_read() - before) / (double)bytes, sweeps[_i].most_readings);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(finds_damage_beyond_the_region)
{
    make_png("a.png", &(png_spec){PNG_COLOR_TYPE_RGB, 16, .height = 1000});
    size_t bytes = 0;
    unsigned char *file = load_file("a.png", &bytes);
    file[bytes - 100] ^= 1;
    save_file("a.png", file, bytes);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "a.png");
    for (int attempt = 0; attempt < 2; attempt++)
        ck_assert_int_eq(vp_update_region(read, &(vp_region){{0}, {5, 5, 1, 1}}), VP_ERR_FORMAT);
    assert_contains(vp_pipeline_error(pipeline), "CRC error");
    vp_pipeline_free(pipeline);
    free(file);
}
END_TEST

static const struct {
    png_spec spec;
    double spacing[2];
    vp_unit unit;
} spacings[] = {
    {{.bits = 8}, {1, 1}},
    {{.bits = 8, .scale = {".5", "2.5E-1"}}, {0.5, 0.25}},
    {{.bits = 8, .density = {2000, 4000}}, {0.5, 0.25}, VP_UNIT_MM},
    {{.bits = 8, .scale = {"1", "1"}, .density = {2000, 2000}}, {0.5, 0.5}, VP_UNIT_MM},
    {{.bits = 8, .density = {2835, 2835}}, {1, 1}},
    {{.bits = 8, .density = {3779, 3780}}, {1, 1}},
    {{.bits = 8, .density = {5906, 5906}}, {1, 1}},
    {{.bits = 8, .scale = {"3", "4"}, .density = {11811, 11811}}, {3, 4}},
};

START_TEST(finds_the_spacing)
{
    make_png("a.png", &spacings[_i].spec);
    vp_image *image = read_image("a.png", NULL);
    assert_near(vp_image_info(image)->spacing, spacings[_i].spacing, 2, 0);
    ck_assert_int_eq(vp_image_info(image)->unit, spacings[_i].unit);
    vp_image_release(image);
}
END_TEST

#define UPRIGHT ",1,0,0,0,1,0,0,0,1"

/* The picture is 37 by 29, with a spacing of 1. */
static const struct {
    const char *chunk;
    double origin_x;
} geometries[] = {
    {"37,29,1,1,1,1,5,0,0,0" UPRIGHT, 5},
    {"37,30,1,1,1,1,5,0,0,0" UPRIGHT, 0},
    {"37,29,1,2,1,1,5,0,0,0" UPRIGHT, 0},
    {"37,29,1,1,0,1,5,0,0,0" UPRIGHT, 0},
    {"37,29,1,1,1,1,5,nan,0,0" UPRIGHT, 0},
    {"37,29,1,1,1,1,5,0,0,0" UPRIGHT ",1", 0},
    {"37,29,1,1,1,1,5", 0},
    {"", 0},
};

START_TEST(takes_only_a_geometry_that_fits)
{
    make_png("a.png", &(png_spec){.bits = 8, .geometry = geometries[_i].chunk});
    vp_image *image = read_image("a.png", NULL);
    ck_assert_double_eq(vp_image_info(image)->origin[0], geometries[_i].origin_x);
    vp_image_release(image);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_each_kind, 0, ROWS(kinds));
    tcase_add_loop_test(tests, goes_on_from_band_to_band, 0, ROWS(sweeps));
    tcase_add_test(tests, finds_damage_beyond_the_region);
    tcase_add_loop_test(tests, finds_the_spacing, 0, ROWS(spacings));
    tcase_add_loop_test(tests, takes_only_a_geometry_that_fits, 0, ROWS(geometries));
}

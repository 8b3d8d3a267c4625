/* What the harness cannot describe of Filters/Label/: masks far larger than the budget, whose
 * labels follow from a formula; too many objects for a type; and seeds. */
#include "Testing/support.h"

#include <stdio.h>

static const struct {
    const char *devices, *threads, *memory, *device_memory;
} ways[] = {
    {"cpu", "7"},
    {"cpu", "2", "400K"},
    {"opencl:0", "2"},
    {"opencl:0,cpu,opencl:0", "2", "400K", "400K"},
};

enum { CPU_WAYS = 2 };

static vp_context *context;
static vp_pipeline *pipeline;

static void begin(int way)
{
    context = vp_context_new();
    pipeline = vp_pipeline_new(context);
    assert_ok(vp_context_set(context, "devices", ways[way].devices));
    assert_ok(vp_context_set(context, "threads", ways[way].threads));
    assert_ok(vp_context_set(context, "memory", ways[way].memory));
    assert_ok(vp_context_set(context, "device_memory", ways[way].device_memory));
}

static void end(void)
{
    vp_pipeline_free(pipeline);
    vp_context_free(context);
}

/* Each gives a pixel's label. The mask is ten times the budget, and its labels forty. */
enum { WIDTH = 130, HEIGHT = 126, DEPTH = 256, PIXELS = WIDTH * HEIGHT * DEPTH };
typedef uint32_t drawing(uint32_t x, uint32_t y, uint32_t z);

/* No two share a face. */
static uint32_t chessboard(uint32_t x, uint32_t y, uint32_t z)
{
    return (x + y + z) % 2 ? 0 : ((z * HEIGHT + y) * WIDTH + x) / 2 + 1;
}

/* Each goes to and fro between two opposite corners of a square, and so hangs together by corners
 * alone, which lie across every kind of seam. */
static uint32_t zigzags(uint32_t x, uint32_t y, uint32_t z)
{
    uint32_t column = x / 3, row = y / 3;
    bool inside = column < WIDTH / 3 && x % 3 == z % 2 && y % 3 == (z + column % 2) % 2;
    return inside ? row * (WIDTH / 3) + (column % 2 ? (WIDTH / 3 + 1) / 2 : 0) + column / 2 + 1 : 0;
}

/* Teeth along z, of which those in a row meet only in the last slice. */
static uint32_t combs(uint32_t x, uint32_t y, uint32_t z)
{
    return y % 2 == 0 && (x % 2 == 0 || z == DEPTH - 1) ? y / 2 + 1 : 0;
}

static const struct {
    drawing *draw;
    const char *connectivity;
    double count;
} drawings[] = {{chessboard, "face", 2096640}, {zigzags, "full", 43 * 42}, {combs, "face", 63}};

static void check_drawing(int which)
{
    drawing *draw = drawings[which].draw;
    vp_info info = vp_info_make(VP_U8, WIDTH, HEIGHT, DEPTH);
    vp_image *mask = vp_image_new(&info);
    info.type = VP_U32;
    vp_image *labels = vp_image_new(&info);
    uint8_t *pixels = vp_image_map(mask, NULL, VP_OVERWRITE, NULL);
    for (uint32_t i = 0; i < PIXELS; i++)
        pixels[i] = draw(i % WIDTH, i / WIDTH % HEIGHT, i / WIDTH / HEIGHT) ? 1 + i % 255 : 0;
    assert_ok(vp_image_unmap(mask));
    vp_filter *label = vp_label(vp_input(pipeline, mask));
    vp_set(label, "connectivity", drawings[which].connectivity);
    assert_ok(vp_output_into(label, labels));
    ck_assert_double_eq(vp_result_number(label, "count"), drawings[which].count);
    const uint32_t *got = vp_image_map(labels, NULL, VP_READ, NULL);
    for (uint32_t i = 0; i < PIXELS; i++)
        if (got[i] != draw(i % WIDTH, i / WIDTH % HEIGHT, i / WIDTH / HEIGHT))
            ck_abort_msg("drawing %d: pixel %u is %u", which, i, got[i]);
    assert_ok(vp_image_unmap(labels));
    vp_image_release(labels);
    vp_image_release(mask);
}

START_TEST(large_masks_get_their_labels)
{
    begin(_i);
    for (int i = 0; i < ROWS(drawings); i++) check_drawing(i);
    if (ways[_i].memory)
        ck_assert_int_le(vp_context_counter(context, "peak_host_bytes"), 400 << 10);
    end();
}
END_TEST

/* `size` pixels, of which every other one is an object. */
static const struct {
    const char *size, *type, *error;
    double count, greatest;
} counts[] = {
    {"510,1", "u8", NULL, 255, 255},
    {"510,1,1,3", "u8", NULL, 765, 255},
    {"511,1", "u8", "there are 256 objects, but type=u8 can number only 255; use type=u16"},
    {"255,1", "i8", "there are 128 objects"},
    {"131071,1", "u16", "there are 65536 objects, but type=u16 can number only 65535"},
    {"4097,1", "f16", "there are 2049 objects"},
};

START_TEST(labels_never_saturate)
{
    begin(_i);
    for (int i = 0; i < ROWS(counts); i++) {
        /* Each cast would be another program. */
        if (strstr(ways[_i].devices, "opencl") && strcmp(counts[i].type, "u8") != 0) continue;
        char text[256];
        snprintf(text, sizeof text,
                 "constant %s value=0 device=cpu ! expr 'x == 2 * floor(x / 2)' type=u8 device=cpu "
                 "! label type=%s name=label%d ! statistics device=cpu",
                 counts[i].size, counts[i].type, i);
        vp_filter *last = vp_parse(pipeline, text);
        if (counts[i].error) {
            ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
            assert_contains(vp_last_error(), counts[i].error);
            continue;
        }
        assert_ok(vp_update(last));
        ck_assert_double_eq(vp_result_number(last, "max"), counts[i].greatest);
        snprintf(text, sizeof text, "label%d", i);
        ck_assert_double_eq(vp_result_number(vp_find(pipeline, text), "count"), counts[i].count);
    }
    end();
}
END_TEST

static const struct {
    const char *steps, *error;
    double sum;
} texts[] = {
    {"constant 40,5,3 value=0 ! label", NULL, 0},
    {"constant 40,5,3 value=-7 ! label", NULL, 600},
    {"constant 40,5,3 value=0 ! fill_holes", NULL, 0},
    {"constant 40,5,3 value=0.1 ! fill_holes", NULL, 600},
    {"constant 40,5 value=2 ! region_grow 39,4 lower=2 upper=2", NULL, 200},
    {"constant 40,5 value=2 ! region_grow 39,4,0 lower=3", NULL, 0},
    {"constant 40,5 value=2 ! region_grow 1,1 lower=3 upper=2", "lower=3 is above upper=2"},
    {"constant 40,5 value=2 ! region_grow 40,4",
     "the seed 40,4,0 is outside the image, which is 40x5"},
    {"constant 40,5 value=2 ! region_grow 1,2,3,4", "give each seed as x,y,0"},
    {"constant 40,5 value=2 ! region_grow 1,2,3,4,5,1", "give each seed as x,y,0"},
    {"constant 40,5,3 value=2 ! region_grow 1,2", "each seed takes three"},
    {"constant 40,5,3 value=2 ! region_grow 1,2,2,0,-1,0", "the seed 0,-1,0 is outside"},
    {"constant 40,5,3 value=2 ! region_grow 1e30,0,0", "the seed 1e+30,0,0 is outside"},
    {"constant 40,5,3 value=2 ! region_grow", "seeds"},
};

START_TEST(flat_images_and_bad_seeds)
{
    begin(0);
    vp_filter *last = vp_statistics(vp_parse(pipeline, texts[_i].steps));
    vp_status status = vp_update(last);
    if (texts[_i].error) {
        ck_assert_int_ne(status, VP_OK);
        assert_contains(vp_pipeline_error(pipeline), texts[_i].error);
    } else {
        assert_ok(status);
        ck_assert_double_eq(vp_result_number(last, "sum"), texts[_i].sum);
    }
    end();
}
END_TEST

START_TEST(constructors_and_changed_settings)
{
    begin(0);
    vp_filter *input = vp_parse(pipeline, "constant 9,7 value=0 ! expr 'abs(x - 3)'");
    vp_filter *grown = vp_region_grow(input, (const int64_t[]){8, 6, 0, 3, 3, 0}, 2, 1, 5);
    vp_filter *label = vp_label(vp_fill_holes(grown)), *sum = vp_statistics(label);
    assert_ok(vp_update(sum));
    ck_assert_double_eq(vp_result_number(sum, "sum"), 5 * 7);
    assert_ok(vp_set(grown, "seeds", "8,6,0,0,0,0"));
    assert_ok(vp_update(sum));
    ck_assert_double_eq(vp_result_number(label, "count"), 2);
    ck_assert_double_eq(vp_result_number(sum, "sum"), 3 * 7 + 2 * 5 * 7);
    ck_assert_ptr_null(vp_region_grow(input, NULL, 0, 1, 5));
    assert_contains(vp_last_error(), "seeds");
    end();
}
END_TEST

/* Sheets of 2048 by 2100 pixels, one at each even y. It needs 1.2 GB for a temporary file. */
START_TEST(more_than_2_to_the_32_pixels)
{
    begin(0);
    assert_ok(vp_context_set(context, "memory", "256M"));
    vp_filter *last =
        vp_parse(pipeline, "constant 2048,1024,2100 value=0 type=u8 ! "
                           "expr 'y == 2 * floor(y / 2)' type=u8 ! label ! statistics");
    assert_ok(vp_update(last));
    ck_assert_double_eq(vp_result_number(last, "max"), 512);
    ck_assert_double_eq(vp_result_number(last, "sum"), 2048.0 * 2100 * (512.0 * 513 / 2));
    end();
}
END_TEST

void add_tests(TCase *tests)
{
    share_process(true);
    const int count = opencl_is_expected() ? ROWS(ways) : CPU_WAYS;
    tcase_add_loop_test(tests, large_masks_get_their_labels, 0, count);
    tcase_add_loop_test(tests, labels_never_saturate, 0, count);
    tcase_add_loop_test(tests, flat_images_and_bad_seeds, 0, ROWS(texts));
    tcase_add_test(tests, constructors_and_changed_settings);
    if (testing_all()) tcase_add_test(tests, more_than_2_to_the_32_pixels);
}

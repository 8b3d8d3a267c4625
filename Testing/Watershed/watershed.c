/* maxima and watershed on rows whose results are plain to see, and along a corridor too long for a
 * device's tiles. */
#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const devices[] = {"cpu", "opencl:0"};

typedef struct row {
    const char *steps;
    /* The input, @m and the result. A letter stands for a value that `value_of` gives. */
    const char *input, *second, *expected;
    vp_type type; /* of @m */
} row;

static const row rows[] = {
    {"maxima", "0555550330", "", "0001000100"},
    {"maxima", "0222230110", "", "0000010100"},
    {"maxima", "4444444444", "", "0000000000"},
    {"maxima", "nnnnnnnnnn", "", "0000000000"},
    {"maxima", "3n40n00090", "", "1010000010"},
    {"maxima radius=2", "0505005060", "", "0100000010"},
    {"maxima lower=5", "0405060000", "", "0001010000"},
    {"maxima height=3", "0645947360", "", "0000101010"},
    {"maxima height=2", "0545450100", "", "0001000000"},
    {"maxima height=9", "1815100000", "", "0000000000"},
    {"maxima mask=@m", "0123456020", "1111000000", "0001000000", VP_U8},
    {"maxima mask=@m", "0123456020", "0000000000", "0000000000", VP_U8},

    {"watershed markers=@m", "0000000000", "1000000002", "1111122222", VP_U8},
    {"watershed markers=@m", "0000000000", "2000000010", "2222211111", VP_U8},
    {"watershed markers=@m", "0511111130", "1000000002", "1122222222", VP_U8},
    {"watershed markers=@m", "0512341250", "1000000002", "1111122222", VP_U8},
    {"watershed markers=@m", "9000000081", "1000000002", "1222222222", VP_U8},
    {"watershed markers=@m invert=true", "9876789999", "3000000007", "3333777777", VP_U8},
    {"watershed markers=@m", "000n00n000", "1000000002", "1110000222", VP_U8},
    {"watershed markers=@m mask=@input", "0111101111", "1000200000", "0222200000", VP_U8},
    {"watershed markers=@m", "0123456789", "0000000000", "0000000000", VP_U8},
    {"watershed markers=@m", "0000000000", "ff0000000f", "1111112222", VP_U8},
    {"watershed markers=@m", "0000000000", "h00000000h", "1111122222", VP_F32},
    {"watershed markers=@m", "0000000000", "7000000007", "7777777777", VP_U32},
    {"watershed markers=@m marker_kind=labels", "0000000000", "7000000007", "7777777777", VP_U8},
    {"watershed markers=@m marker_kind=mask", "0000000000", "5m00000007", "1111112222", VP_I64},
    {"watershed markers=@m", "0000000000", "G000000001", "GGGGG11111", VP_U32},
    {"watershed markers=@m", "0000000000", "G00000000f", "GGGGGfffff", VP_F64},
    {"watershed markers=@m", "0000000000", "H00000000G", "HHHHHGGGGG", VP_I64},
    {"watershed markers=@m type=u8", "0000000000", "f000000001", "fffff11111", VP_U32},
    {"watershed markers=@m type=f64", "0000000000", "G000000001", "GGGGG11111", VP_U64},
    {"watershed markers=@m type=i64", "0000000000", "H000000001", "HHHHH11111", VP_U64},
    /* These are refused. */
    {"watershed markers=@m type=f64", "0000000000", "H000000001", NULL, VP_I64},
    {"watershed markers=@m type=i64", "0000000000", "I000000001", NULL, VP_U64},
    {"watershed markers=@m type=i8", "0000000000", "f000000001", NULL, VP_U32},
    {"watershed markers=@m type=u32", "0000000000", "H000000001", NULL, VP_I64},
    {"watershed markers=@m", "0000000000", "m000000001", NULL, VP_I32},
    {"watershed markers=@m", "0000000000", "h000000001", NULL, VP_F16},
    {"watershed markers=@m", "0000000000", "n000000001", NULL, VP_F32},
    {"watershed markers=@m", "0000000000", "H000000001", NULL, VP_F64},
};

static double value_of(char letter)
{
    switch (letter) {
    case 'n': return NAN;
    case 'm': return -1;
    case 'h': return 0.5;
    case 'f': return 255;
    case 'G': return UINT32_MAX;
    case 'H': return 0x1p62;
    case 'I': return 0x1p63;
    default: return letter - '0';
    }
}

/* Each test's own, so that a device's programs are loaded once for all its rows. */
static vp_context *context_on(const char *device)
{
    vp_context *context = vp_context_new();
    assert_ok(vp_context_set(context, "devices", device));
    return context;
}

/* Gives the image to the pipeline. */
static void add_input(vp_pipeline *pipeline, const char *name, vp_image *image)
{
    assert_ok(vp_set(vp_input(pipeline, image), "name", name));
    vp_image_release(image);
}

static vp_image *row_image(const char *text, vp_type type)
{
    vp_info info = vp_info_make(type, (int64_t)strlen(text), 1, 1);
    vp_image *image = vp_image_new(&info);
    for (int64_t x = 0; text[x]; x++)
        assert_ok(vp_image_set_pixel(image, x, 0, 0, 0, 0, value_of(text[x])));
    return image;
}

static void check_row(vp_context *context, const row *own)
{
    vp_pipeline *pipeline = vp_pipeline_new(context);
    add_input(pipeline, "input", row_image(own->input, VP_F32));
    if (own->type) add_input(pipeline, "m", row_image(own->second, own->type));
    char text[128];
    snprintf(text, sizeof text, "@input ! %s", own->steps);
    vp_filter *last = vp_parse(pipeline, text);
    vp_status status = vp_update(last);
    ck_assert_msg(status == (own->expected ? VP_OK : VP_ERR_ARGUMENT), "%s from %s: %s", text,
                  own->second, vp_pipeline_error(pipeline));
    if (!own->expected)
        assert_contains(vp_pipeline_error(pipeline),
                        strstr(text, "type=") ? "a wider type" : "marker_kind=mask");
    for (int64_t x = 0; own->expected && own->expected[x]; x++) {
        double value = NAN;
        assert_ok(vp_image_get_pixel(vp_output(last), x, 0, 0, 0, 0, &value));
        ck_assert_msg(value == value_of(own->expected[x]), "%s on %s and %s: pixel %d is %g", text,
                      own->input, own->second, (int)x, value);
    }
    vp_pipeline_free(pipeline);
}

/* Every other row is a wall with a gap at one end. With a marker at each end of the corridor, the
 * labels meet half way along it. */
static void check_corridor(vp_context *context, int width, int lanes)
{
    const int height = 2 * lanes - 1, length = lanes * (width + 1) - 1;
    int *order = calloc((size_t)width * (size_t)height, sizeof *order);
    ck_assert_ptr_nonnull(order);
    vp_info info = vp_info_make(VP_U8, width, height, 1);
    vp_image *mask = vp_image_new(&info);
    info.type = VP_U32;
    vp_image *markers = vp_image_new(&info);
    for (int step = 0; step < length; step++) {
        int lane = step / (width + 1), along = step % (width + 1), in_gap = along == width;
        const int at[2] = {lane % 2 ? width - 1 - along + in_gap : along - in_gap,
                           2 * lane + in_gap};
        order[at[1] * width + at[0]] = 2 * step < length ? 1 : 2;
        vp_image_set_pixel(mask, at[0], at[1], 0, 0, 0, 1);
        if (step == 0 || step == length - 1)
            vp_image_set_pixel(markers, at[0], at[1], 0, 0, 0, step ? 2 : 1);
    }
    vp_pipeline *pipeline = vp_pipeline_new(context);
    add_input(pipeline, "mask", mask);
    add_input(pipeline, "m", markers);
    vp_filter *last = vp_parse(pipeline, "@mask ! watershed markers=@m mask=@mask");
    assert_ok(vp_update(last));
    int wrong = 0;
    for (int i = 0; i < width * height; i++) {
        double label = NAN;
        vp_image_get_pixel(vp_output(last), i % width, i / width, 0, 0, 0, &label);
        wrong += label != order[i];
    }
    ck_assert_int_eq(wrong, 0);
    vp_pipeline_free(pipeline);
    free(order);
}

START_TEST(known_results)
{
    vp_context *context = context_on(devices[_i]);
    for (int i = 0; i < ROWS(rows); i++) check_row(context, &rows[i]);
    check_corridor(context, 70, 21);
    check_corridor(context, 200, 121);
    vp_context_free(context);
}
END_TEST

START_TEST(too_many_pixels_are_refused)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *huge = vp_parse(pipeline, "constant size=2048,2048,1024 value=1");
    vp_filter *last = _i ? vp_watershed(huge, huge) : vp_maxima(huge, 2);
    ck_assert_int_eq(vp_update_info(last, NULL), VP_ERR_UNSUPPORTED);
    assert_contains(vp_pipeline_error(pipeline), "2^32");
    vp_pipeline_free(pipeline);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, known_results, 0, opencl_is_expected() ? ROWS(devices) : 1);
    tcase_add_loop_test(tests, too_many_pixels_are_refused, 0, 2);
}

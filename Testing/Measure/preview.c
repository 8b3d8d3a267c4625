/* The pictures that `preview` writes, read back. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <unistd.h>

enum { GAP = 4 };

static vp_image *picture_of(vp_filter *preview)
{
    assert_ok(vp_update(preview));
    vp_filter *read = vp_read(pipeline, vp_get_text(preview, "path"));
    assert_ok(vp_update(read));
    return vp_output(read);
}

static void assert_size(vp_image *picture, int64_t width, int64_t height, int components)
{
    const vp_info *info = vp_image_info(picture);
    ck_assert_int_eq(info->type, VP_U8);
    ck_assert_int_eq(info->size[0], width);
    ck_assert_int_eq(info->size[1], height);
    ck_assert_int_eq(info->components, components);
}

static long colour_at(vp_image *picture, int64_t x, int64_t y)
{
    long colour = 0;
    for (int c = 0; c < 3; c++) {
        double value;
        assert_ok(vp_image_get_pixel(picture, x, y, 0, 0, c, &value));
        colour = colour << 8 | (long)value;
    }
    return colour;
}

/* The voxels are 1 by 1 by 3, and each has a grey of its own within its slices. */
START_TEST(the_slices_are_true_to_spacing)
{
    vp_filter *preview = vp_parse(pipeline, "constant size=12,8,5,3 spacing=1,1,3 ! "
                                            "expr x+12*y+20*z+t ! preview a.png lower=0 upper=255");
    vp_image *picture = picture_of(preview);
    assert_size(picture, 12 + GAP + 12 + GAP + 8, 15, 1);
    for (int x = 0; x < 12; x++) {
        for (int y = 0; y < 8; y++)
            ck_assert_double_eq(pixel(picture, x, 3 + y, 0), x + 12 * y + 20 * 2 + 1);
        for (int row = 0; row < 15; row++) {
            int z = 4 - row / 3, y = x % 8;
            ck_assert_double_eq(pixel(picture, 12 + GAP + x, row, 0), x + 12 * 4 + 20 * z + 1);
            ck_assert_double_eq(pixel(picture, 24 + 2 * GAP + y, row, 0), 6 + 12 * y + 20 * z + 1);
        }
    }
}
END_TEST

START_TEST(a_volume_beyond_the_budget_gives_the_same_picture)
{
    assert_ok(vp_context_set(context, "memory", "1M"));
    vp_image *tiled = picture_of(vp_parse(pipeline, "phantom 96 ! mean 1 ! preview a.png"));
    assert_ok(vp_context_set(context, "memory", NULL));
    vp_image *whole = picture_of(vp_parse(pipeline, "phantom 96 ! mean 1 ! preview b.png"));
    ck_assert_mem_eq(vp_image_map(whole, NULL, VP_READ, NULL),
                     vp_image_map(tiled, NULL, VP_READ, NULL), (size_t)(3 * 96 + 2 * GAP) * 96);
    vp_image_unmap(whole);
    vp_image_unmap(tiled);
}
END_TEST

START_TEST(outliers_do_not_set_the_window)
{
    vp_image *picture = picture_of(vp_parse(
        pipeline, "constant 101,20 ! expr y>0||x>2?x:x==0?1e9:x==1?nan:-inf ! preview a.png"));
    assert_size(picture, 101, 20, 1);
    static const double greys[][3] = {{0, 0, 255}, {1, 0, 0},   {2, 0, 0},
                                      {0, 5, 0},   {20, 5, 51}, {100, 5, 255}};
    for (int i = 0; i < ROWS(greys); i++)
        ck_assert_double_eq(pixel(picture, (int64_t)greys[i][0], (int64_t)greys[i][1], 0),
                            greys[i][2]);
}
END_TEST

START_TEST(the_widest_window_does_not_overflow)
{
    vp_image *picture =
        picture_of(vp_parse(pipeline, "constant 5,2 type=f64 ! expr (x-2)*8e307 ! preview a.png"));
    ck_assert_double_eq(pixel(picture, 3, 0, 0), 191); /* three quarters of 255 */
}
END_TEST

START_TEST(a_sparse_mask_is_seen)
{
    vp_image *picture =
        picture_of(vp_parse(pipeline, "constant 64,64 ! expr x==9&&y==3 type=u8 ! preview a.png"));
    ck_assert_double_eq(pixel(picture, 9, 3, 0), 255);
    ck_assert_double_eq(pixel(picture, 8, 3, 0), 0);
}
END_TEST

START_TEST(labels_have_colours_of_their_own)
{
    vp_image *picture =
        picture_of(vp_parse(pipeline, "constant 60,2 ! expr x type=u32 ! preview a.png"));
    assert_size(picture, 60, 2, 3);
    ck_assert_int_eq(colour_at(picture, 0, 0), 0);
    for (int x = 1; x < 60; x++) {
        ck_assert_int_eq(colour_at(picture, x, 0), colour_at(picture, x, 1));
        for (int other = 0; other < x; other++)
            ck_assert_int_ne(colour_at(picture, x, 0), colour_at(picture, other, 0));
    }
}
END_TEST

START_TEST(rgb_stays_as_it_is)
{
    vp_filter *flat = vp_constant(pipeline, 1, 9, 5, 7);
    vp_filter *const others[] = {vp_expr(flat, "10+y"), vp_expr(flat, "20+z")};
    vp_filter *colour = vp_compose(vp_cast(flat, VP_U8), others[0]);
    vp_set_inputs(colour, "with", others, 2);
    vp_image *picture = picture_of(vp_preview(colour, "a.png"));
    assert_size(picture, 9, 5, 3);
    ck_assert_int_eq(colour_at(picture, 8, 1), 7 << 16 | 18 << 8 | 21);
}
END_TEST

START_TEST(a_large_image_is_made_smaller)
{
    assert_size(picture_of(vp_parse(pipeline, "constant 300,100 ! preview a.png max_size=60")), 60,
                20, 1);
}
END_TEST

START_TEST(it_is_a_writer_that_passes_its_input_on)
{
    vp_filter *last = steps("preview a.png ! add value=1");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 1);
    ck_assert_int_eq(remove("a.png"), 0);
    assert_ok(vp_update(last));
    ck_assert_int_eq(access("a.png", F_OK), 0);
    ck_assert_int_eq(vp_update(steps("preview b.png ! preview ./b.png")), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "two steps write one file");
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_test(tests, the_slices_are_true_to_spacing);
    tcase_add_test(tests, a_volume_beyond_the_budget_gives_the_same_picture);
    tcase_add_test(tests, outliers_do_not_set_the_window);
    tcase_add_test(tests, the_widest_window_does_not_overflow);
    tcase_add_test(tests, a_sparse_mask_is_seen);
    tcase_add_test(tests, labels_have_colours_of_their_own);
    tcase_add_test(tests, rgb_stays_as_it_is);
    tcase_add_test(tests, a_large_image_is_made_smaller);
    tcase_add_test(tests, it_is_a_writer_that_passes_its_input_on);
}

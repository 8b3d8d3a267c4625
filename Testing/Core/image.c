/* Images by themselves: making, wrapping, mapping and single pixels. */
#include "Testing/Core/fixture.h"

static const struct {
    vp_type type;
    double set, stored;
} stores[] = {
    {VP_U8, 2.5, 2},
    {VP_U8, 3.5, 4},
    {VP_U8, 300, 255},
    {VP_I8, -200, -128},
    {VP_U16, -1, 0},
    {VP_I16, NAN, 0},
    {VP_U32, 5e9, 4294967295.0},
    {VP_I32, -2.5, -2},
    {VP_U64, 0x1p60, 0x1p60},
    {VP_I64, -INFINITY, -0x1p63},
    {VP_F16, 2049, 2048},
    {VP_F32, 0.1, 0.1f},
    {VP_F64, 0.1, 0.1},
};

START_TEST(a_sample_is_stored_by_the_cast_rule_in_its_own_place)
{
    vp_info info = vp_info_make(stores[_i].type, 3, 2, 2);
    info.size[3] = 2;
    info.components = 3;
    vp_image *image = vp_image_new(&info);
    assert_ok(vp_image_set_pixel(image, 2, 1, 0, 1, 1, stores[_i].set));
    for (int i = 0; i < 72; i++) {
        double value = NAN;
        assert_ok(
            vp_image_get_pixel(image, i / 3 % 3, i / 9 % 2, i / 18 % 2, i / 36, i % 3, &value));
        ck_assert_double_eq(value, i == 36 + 9 + 6 + 1 ? stores[_i].stored : 0);
    }
    vp_image_release(image);
}
END_TEST

static void count_release(void *user)
{
    ++*(int *)user;
}

START_TEST(wrapped_memory_is_shared_and_released_once)
{
    int16_t rows[3][5] = {{1, 2, 3, 4, -1}, {5, 6, 7, 8, -1}, {9, 10, 11, 12, -1}};
    int released = 0;
    vp_info info = vp_info_make(VP_I16, 4, 3, 1);
    vp_image *upside_down =
        vp_image_wrap(&info, rows[2], (ptrdiff_t[]){2, -10, 0, 0}, count_release, &released);
    ck_assert_double_eq(pixel(upside_down, 1, 2, 0), 2);
    assert_ok(vp_image_set_pixel(upside_down, 3, 1, 0, 0, 0, 80));
    ck_assert_int_eq(rows[1][3], 80);
    ptrdiff_t strides[4];
    ck_assert_ptr_eq(
        vp_image_map(upside_down, &(vp_region){{1, 1}, {2, 2, 1, 1}}, VP_READ, strides),
        &rows[1][1]);
    ck_assert_int_eq(strides[1], -10);
    assert_ok(vp_image_unmap(upside_down));

    assert_ok(vp_set_image(source, upside_down));
    vp_image_release(upside_down);
    vp_filter *sum = vp_statistics(source);
    assert_ok(vp_update(sum));
    ck_assert_double_eq(vp_result_number(sum, "sum"), 150);
    ck_assert_int_eq(released, 0);
    assert_ok(vp_set_image(source, ramp));
    ck_assert_int_eq(released, 1);
}
END_TEST

START_TEST(bad_descriptions_are_refused)
{
    vp_info bad[8];
    for (int i = 0; i < ROWS(bad); i++) bad[i] = vp_info_make(VP_U16, 4, 4, 4);
    bad[0].struct_size = 0;
    bad[1].type = VP_TYPE_NONE;
    bad[2].components = 0;
    bad[3].size[1] = -3;
    bad[4].size[0] = bad[4].size[2] = INT64_C(1) << 40;
    bad[5].spacing[2] = 0;
    bad[6].origin[0] = NAN;
    bad[7].direction[4] = 0;
    const char *causes[] = {"vp_info_make", "pixel type",      "components", "along y is -3",
                            "too large",    "spacing along z", "origin",     "singular"};
    ck_assert_ptr_null(vp_image_new(&bad[_i]));
    assert_contains(vp_last_error(), causes[_i]);
}
END_TEST

START_TEST(bad_access_is_refused)
{
    double value;
    ck_assert_int_eq(vp_image_get_pixel(ramp, NX, 0, 0, 0, 0, &value), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "21x13x7");
    ck_assert_int_eq(vp_image_set_pixel(ramp, 0, 0, 0, 0, 1, 5), VP_ERR_ARGUMENT);
    ck_assert_ptr_null(vp_image_map(ramp, &(vp_region){{INT64_MAX}, {2, 1, 1, 1}}, VP_READ, NULL));
    ck_assert_int_eq(vp_image_unmap(ramp), VP_ERR_ARGUMENT);
    assert_ramp(ramp, 1, 0);

    float memory[64];
    int released = 0;
    vp_info info = vp_info_make(VP_F32, 4, 4, 1);
    ck_assert_ptr_null(vp_image_wrap(&info, (char *)memory + 1, NULL, count_release, &released));
    assert_contains(vp_last_error(), "aligned");
    ck_assert_ptr_null(
        vp_image_wrap(&info, memory, (ptrdiff_t[]){4, 4, 0, 0}, count_release, &released));
    assert_contains(vp_last_error(), "stride along y");
    ck_assert_int_eq(released, 0);
}
END_TEST

START_TEST(an_input_that_is_being_written_is_refused)
{
    vp_filter *last = steps("add value=1");
    assert_ok(vp_update(last));
    float *pixels = vp_image_map(ramp, NULL, VP_WRITE, NULL);
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "vp_image_unmap");
    pixels[1] = 50;
    assert_ok(vp_image_unmap(ramp));
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 1, 0, 0), 51);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, a_sample_is_stored_by_the_cast_rule_in_its_own_place, 0,
                        ROWS(stores));
    tcase_add_test(tests, wrapped_memory_is_shared_and_released_once);
    tcase_add_loop_test(tests, bad_descriptions_are_refused, 0, 8);
    tcase_add_test(tests, bad_access_is_refused);
    tcase_add_test(tests, an_input_that_is_being_written_is_refused);
}

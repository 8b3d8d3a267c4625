/* A Check test of a program's own pipeline. BASELINE is the path of pipeline_test.nrrd. */
#include <check.h>
#include <stdlib.h>
#include <voxpipe/test.h>

static vp_pipeline *pipeline;

/* What is being tested. */
static vp_filter *find_bright_objects(vp_filter *input)
{
    return vp_threshold(vp_median(input, 1), 100, INFINITY);
}

static void set_up(void)
{
    pipeline = vp_pipeline_new(NULL);
}

static void tear_down(void)
{
    vp_pipeline_free(pipeline);
}

START_TEST(it_is_the_same_on_every_device_and_in_pieces)
{
    vp_filter *input =
        vp_parse(pipeline, "constant 70,60,1 value=100 device=cpu ! noise 30 device=cpu");
    vp_status status = vp_test_filter(find_bright_objects(input));
    ck_assert_msg(status == VP_OK, "%s", vp_last_error());
}
END_TEST

START_TEST(it_finds_a_box_and_ignores_a_hot_pixel)
{
    vp_info info = vp_info_make(VP_U8, 10, 6, 1);
    vp_image *image = vp_image_new(&info);
    for (int y = 1; y < 5; y++)
        for (int x = 1; x < 6; x++) vp_image_set_pixel(image, x, y, 0, 0, 0, 200);
    vp_image_set_pixel(image, 8, 2, 0, 0, 0, 255);
    vp_filter *mask = find_bright_objects(vp_input(pipeline, image));
    vp_image_release(image);
    vp_status status = vp_test_baseline(mask, BASELINE, 0, "difference.tif");
    ck_assert_msg(status == VP_OK, "%s", vp_last_error());
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("pipeline");
    tcase_set_timeout(tests, 600); /* OpenCL compiles each program when it is first used */
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, it_is_the_same_on_every_device_and_in_pieces);
    tcase_add_test(tests, it_finds_a_box_and_ignores_a_hot_pixel);
    Suite *suite = suite_create("bright objects");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

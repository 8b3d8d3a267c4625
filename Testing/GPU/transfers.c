/* Pixels move between the host and a device only when someone needs them there. */
#include "Testing/Core/fixture.h"

#include <stdlib.h>

#define assert_transfers(up, down)                                                                 \
    do {                                                                                           \
        ck_assert_int_eq(counter("uploads"), up);                                                  \
        ck_assert_int_eq(counter("downloads"), down);                                              \
    } while (0)

static const int64_t IMAGE_BYTES = PIXELS * sizeof(float);

START_TEST(a_chain_makes_one_upload_and_one_download)
{
    vp_filter *last = steps("gaussian 2px ! gradient_magnitude ! threshold 5 ! write out.tif");
    assert_ok(vp_update(last));
    assert_transfers(1, 1);
    ck_assert(counter("upload_bytes") == IMAGE_BYTES && counter("download_bytes") == PIXELS);
    int64_t launches = counter("launches");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 5, 5, 3), 1);
    assert_transfers(1, 1);
    ck_assert(launches > 0 && counter("launches") == launches);
}
END_TEST

START_TEST(a_cpu_filter_in_the_middle_adds_one_of_each)
{
    vp_filter *last = steps("add value=1 ! add value=2 device=cpu name=middle ! add value=3");
    assert_ok(vp_update(last));
    assert_transfers(2, 1);
    assert_ramp(vp_output(last), 1, 6);
    assert_transfers(2, 2);
    ck_assert_str_eq(vp_filter_devices(named("middle")), "cpu");
    ck_assert_str_eq(vp_filter_devices(last), "opencl:0");
}
END_TEST

START_TEST(a_new_last_parameter_runs_only_what_follows_the_kept_result)
{
    vp_filter *last = steps("add value=1 name=a ! add value=2 name=b keep=true ! add value=3");
    assert_ok(vp_update(last));
    int64_t compilations = counter("compilations");
    assert_ok(vp_set_number(last, "value", 4));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 7);
    assert_transfers(1, 1);
    ck_assert(counter("launches") == 3 && executions("a") == 1 && executions("b") == 1);
    ck_assert_int_eq(counter("compilations"), compilations);
}
END_TEST

START_TEST(one_pixel_is_all_that_goes_up)
{
    vp_filter *last = steps("add value=1");
    assert_ok(vp_update(last));
    assert_ok(vp_image_set_pixel(ramp, 20, 3, 6, 0, 0, -9));
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 20, 3, 6), -8);
    ck_assert_double_eq(pixel(vp_output(last), 19, 3, 6), ramp_value(19, 3, 6) + 1);
    ck_assert_int_eq(counter("upload_bytes"), IMAGE_BYTES + 4);

    for (int i = 0; i < PIXELS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        vp_image_set_pixel(ramp, x, y, z, 0, 0, 2 * ramp_value(x, y, z));
    }
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 2, 1);
    ck_assert_int_lt(counter("uploads"), 40);
}
END_TEST

START_TEST(an_intent_moves_only_what_it_needs)
{
    vp_filter *last = steps("add value=1 name=a keep=true ! add value=1");
    assert_ok(vp_update(last));
    vp_image *kept = vp_output(named("a"));
    const vp_region box = {{2, 3, 1, 0}, {4, 2, 3, 1}}, corner = {{0}, {1, 1, 1, 1}};
    const float *read = vp_image_map(kept, &box, VP_READ, NULL);
    ck_assert(read[2 * NX * NY + NX + 3] == ramp_value(5, 4, 3) + 1 &&
              counter("download_bytes") == 96);
    *(float *)vp_image_map(kept, &corner, VP_OVERWRITE, NULL) = 41;
    assert_ok(vp_image_unmap(kept));
    assert_ok(vp_image_unmap(kept));
    assert_ok(vp_update(last));
    assert_transfers(2, 1);
    ck_assert(pixel(vp_output(last), 0, 0, 0) == 42 && pixel(vp_output(last), 1, 0, 0) == 3);
    ck_assert(pixel(kept, 0, 0, 0) == 41 && pixel(kept, 20, 12, 6) == ramp_value(20, 12, 6) + 1);
}
END_TEST

START_TEST(a_region_uploads_only_its_halo)
{
    vp_filter *last = steps("gradient_magnitude");
    assert_ok(vp_update_region(last, &(vp_region){{5, 5, 3, 0}, {2, 1, 1, 1}}));
    ck_assert_int_eq(counter("upload_bytes"), sizeof(float[4][3][3]));
    ck_assert_double_eq_tol(pixel(vp_output(last), 1, 0, 0), sqrt(1 + 1e4 + 1e8), 1e-2);
}
END_TEST

START_TEST(a_large_padded_image_passes_through_every_stage)
{
    enum { WIDTH = 1021, PITCH = 1024, LINES = 20000 };
    float *rows = malloc(sizeof(float[LINES][PITCH]));
    for (int i = 0; i < LINES * PITCH; i++) rows[i] = (float)(i % 1000003);
    vp_info info = vp_info_make(VP_F32, WIDTH, LINES / 4, 2);
    info.size[3] = 2;
    const ptrdiff_t row = sizeof(float[PITCH]),
                    strides[] = {4, row, row * LINES / 4, row * LINES / 2};
    vp_image *image = vp_image_wrap(&info, rows, strides, free, rows);
    assert_ok(vp_set_image(source, image));
    assert_ok(vp_output_into(steps("add value=1"), image));
    for (int i = 0; i < LINES * PITCH; i++)
        if (rows[i] != (float)(i % 1000003 + (i % PITCH < WIDTH)))
            ck_abort_msg("%g at %d", rows[i], i);
    vp_image_release(image);
}
END_TEST

static const char *const loop_devices[] = {"cpu", "opencl"};

START_TEST(a_loop_over_frames_allocates_only_for_the_first)
{
    assert_ok(vp_context_set(context, "devices", loop_devices[_i % 2]));
    vp_filter *last =
        steps("gaussian 2px ! add value=1 device=cpu ! gradient_magnitude ! threshold 5");
    static float frames[2][PIXELS];
    static uint8_t mask[PIXELS];
    vp_info info = vp_info_make(VP_F32, NX, NY, NZ), mask_info = vp_info_make(VP_U8, NX, NY, NZ);
    vp_image *target = vp_image_wrap(&mask_info, mask, NULL, NULL, NULL), *image = NULL;
    bool swap = _i / 2;
    int64_t allocations = 0;
    for (int frame = 0; frame < 10; frame++) {
        float *pixels = frames[swap ? frame % 2 : 0];
        for (int i = 0; i < PIXELS; i++) pixels[i] = (float)(i % NX * frame) * 1.1f;
        if (swap || !image) {
            image = vp_image_wrap(&info, pixels, NULL, NULL, NULL);
            assert_ok(vp_set_image(source, image));
            vp_image_release(image);
        } else {
            assert_ok(vp_image_modified(image));
        }
        assert_ok(vp_output_into(last, target));
        ck_assert_int_eq(mask[PIXELS / 2], frame >= 5);
        if (frame == 0) allocations = counter("allocations");
    }
    ck_assert(allocations > 0 && counter("allocations") == allocations);
    vp_image_release(target);
}
END_TEST

START_TEST(frames_that_the_program_holds_do_not_fill_the_device)
{
    vp_filter *last = steps("add value=1");
    enum { FRAMES = 6 };
    vp_image *frames[FRAMES], *targets[FRAMES];
    int64_t allocations = 0;
    for (int i = 0; i < FRAMES; i++) {
        frames[i] = vp_image_new(vp_image_info(ramp));
        targets[i] = vp_image_new(vp_image_info(ramp));
        assert_ok(vp_set_image(source, frames[i]));
        assert_ok(vp_output_into(last, targets[i]));
        if (i == 0) allocations = counter("allocations");
    }
    ck_assert_int_eq(counter("allocations"), allocations);
    for (int i = 0; i < FRAMES; i++) {
        assert_ramp(targets[i], 0, 1);
        vp_image_release(frames[i]);
        vp_image_release(targets[i]);
    }
}
END_TEST

START_TEST(a_timed_run_starts_and_ends_on_the_host)
{
    steps("add value=1 name=a ! write out.tif name=w");
    assert_ok(vp_pipeline_run(pipeline));
    for (int i = 0; i < 2; i++) assert_ok(vp_pipeline_time(pipeline, NULL, NULL));
    assert_transfers(3, 3);
    ck_assert(executions("a") == 3 && executions("w") == 1);
}
END_TEST

START_TEST(kernels_are_timed_only_when_asked)
{
    vp_filter *last = steps("add value=1");
    for (int turn = 0; turn < 4; turn++) {
        const int64_t before = vp_filter_counter(last, "nanoseconds");
        if (turn > 0) assert_ok(vp_context_set(context, "timing", turn % 2 ? "on" : "off"));
        assert_ok(vp_set_number(last, "value", turn));
        assert_ok(vp_update(last));
        assert_ramp(vp_output(last), 1, turn);
        ck_assert_int_eq(vp_filter_counter(last, "nanoseconds") > before, turn % 2);
    }
    ck_assert_int_eq(vp_context_set(context, "timing", "yes"), VP_ERR_ARGUMENT);
}
END_TEST

START_TEST(an_image_passes_between_contexts)
{
    vp_context *other = vp_context_new();
    assert_ok(vp_context_set(other, "devices", "opencl"));
    vp_pipeline *before = vp_pipeline_new(other);
    vp_filter *first = vp_add_value(vp_input(before, ramp), 1), *last = steps("add value=2");
    assert_ok(vp_update(first));
    assert_ok(vp_set_image(source, vp_output(first)));
    vp_pipeline_free(before);
    vp_context_free(other);
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_test(tests, a_chain_makes_one_upload_and_one_download);
    tcase_add_test(tests, a_cpu_filter_in_the_middle_adds_one_of_each);
    tcase_add_test(tests, a_new_last_parameter_runs_only_what_follows_the_kept_result);
    tcase_add_test(tests, one_pixel_is_all_that_goes_up);
    tcase_add_test(tests, an_intent_moves_only_what_it_needs);
    tcase_add_test(tests, a_region_uploads_only_its_halo);
    tcase_add_test(tests, a_large_padded_image_passes_through_every_stage);
    tcase_add_loop_test(tests, a_loop_over_frames_allocates_only_for_the_first, 0, 4);
    tcase_add_test(tests, frames_that_the_program_holds_do_not_fill_the_device);
    tcase_add_test(tests, a_timed_run_starts_and_ends_on_the_host);
    tcase_add_test(tests, kernels_are_timed_only_when_asked);
    tcase_add_test(tests, an_image_passes_between_contexts);
}

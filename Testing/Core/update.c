/* What an update runs, what it keeps, and what it hands back. */
#include "Testing/Core/fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

START_TEST(only_what_lies_after_a_kept_result_runs_again)
{
    vp_filter *last = steps("add value=1 name=a ! multiply value=2 name=b keep=true ! add value=3 "
                            "name=c ! add value=4 name=d");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 2, 9);
    ck_assert_ptr_null(vp_output(named("a")));
    assert_ok(vp_update(last));
    assert_ok(vp_set(last, "value", "4.0"));
    assert_ok(vp_update(last));
    ck_assert_int_eq(executions("d"), 1);

    assert_ok(vp_set_number(last, "value", 5));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 2, 10);
    ck_assert(executions("a") == 1 && executions("b") == 1 && executions("c") == 2 &&
              executions("d") == 2);

    assert_ok(vp_set_number(named("a"), "value", 0));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 2, 8);
    ck_assert_int_eq(executions("b"), 2);
}
END_TEST

START_TEST(branches_and_sinks_share_their_input)
{
    steps("multiply value=3 name=a ! add value=1 name=b ! @a ! subtract with=@b ! statistics "
          "name=s ! @a ! write a.tif name=w");
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_double_eq(vp_result_number(named("s"), "sum"), -PIXELS);
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert(executions("a") == 1 && executions("s") == 1 && executions("w") == 1);
    ck_assert_ptr_null(vp_output(named("a")));

    ck_assert_int_eq(unlink("a.tif"), 0);
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert(executions("s") == 1 && executions("w") == 2);
    vp_filter *back = vp_read(pipeline, "a.tif");
    assert_ok(vp_update(back));
    assert_ramp(vp_output(back), 3, 0);
}
END_TEST

START_TEST(a_sink_on_the_way_does_not_disturb_what_follows)
{
    vp_filter *last = steps("write a.tif name=w ! add value=1 name=b");
    assert_ok(vp_update(last));
    assert_ok(vp_set(named("w"), "path", "b.tif"));
    assert_ok(vp_update(last));
    ck_assert(access("b.tif", F_OK) == 0 && executions("b") == 1);
}
END_TEST

START_TEST(rewiring_to_an_older_result_is_noticed)
{
    vp_filter *last =
        steps("add value=1 name=a keep=true ! @in ! add value=2 ! statistics name=s ! copy");
    assert_ok(vp_update(named("a")));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 2);
    assert_ok(vp_set_input(named("s"), "input", named("a")));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 1);
}
END_TEST

START_TEST(a_retained_output_never_changes)
{
    vp_filter *last = steps("add value=1");
    assert_ok(vp_update(last));
    vp_image *first = vp_image_retain(vp_output(last));
    assert_ok(vp_set_image(source, first));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 2);
    vp_pipeline_free(pipeline);
    pipeline = NULL;
    assert_ramp(first, 1, 1);
    vp_image_release(first);
}
END_TEST

START_TEST(an_edited_result_reaches_later_steps)
{
    vp_filter *last = steps("add value=1 name=a keep=true ! multiply value=2");
    assert_ok(vp_update(last));
    assert_ok(vp_image_set_pixel(vp_output(named("a")), 3, 4, 5, 0, 0, 7));
    assert_ok(vp_update(last));
    ck_assert(pixel(vp_output(last), 3, 4, 5) == 14 && executions("a") == 1);
}
END_TEST

START_TEST(a_region_is_an_image_in_its_physical_place)
{
    vp_filter *last = vp_parse(pipeline, "phantom 9,9,9 spacing=1,2,4 name=p ! mean");
    const vp_region region = {{2, 3, 4, 0}, {3, 2, 1, 1}};
    for (int whole_first = 0; whole_first < 2; whole_first++) {
        if (whole_first) assert_ok(vp_update(last));
        assert_ok(vp_update_region(last, &region));
        const vp_info *info = vp_image_info(vp_output(last));
        ck_assert(info->size[0] == 3 && info->size[1] == 2 && info->size[2] == 1);
        ck_assert(info->origin[0] == -2 && info->origin[1] == -2 && info->origin[2] == 0);
        ck_assert_int_eq(vp_image_info(vp_output(named("p")))->size[2], whole_first ? 9 : 3);
        ck_assert_int_eq(vp_filter_counter(last, "executions"), 1 + whole_first);
    }
    ck_assert_int_eq(vp_update_region(last, &(vp_region){{8}, {2, 1, 1, 1}}), VP_ERR_ARGUMENT);
}
END_TEST

START_TEST(information_reads_no_pixel)
{
    vp_info info = vp_info_make(VP_U8, 1, 1, 1);
    assert_ok(vp_update_info(
        vp_parse(pipeline, "phantom 100000 spacing=2um ! gaussian 5um type=i16"), &info));
    ck_assert(info.size[2] == 100000 && info.type == VP_I16 && info.unit == VP_UNIT_UM);
    ck_assert_int_eq(counter("allocations"), 0);
}
END_TEST

START_TEST(the_target_may_be_the_input)
{
    vp_filter *expected = steps("mean"), *last = steps("mean");
    assert_ok(vp_update(expected));
    vp_image *wanted = vp_image_retain(vp_output(expected));
    assert_ok(vp_output_into(last, ramp));
    vp_filter *difference = vp_compare(source, vp_input(pipeline, wanted));
    assert_ok(vp_update(difference));
    ck_assert_double_eq(vp_result_number(difference, "differing"), 0);
    ck_assert_double_ne(pixel(ramp, 0, 0, 0), 0);
    ck_assert_int_eq(vp_output_into(steps("threshold 3"), ramp), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "u8");
    vp_image_release(wanted);
}
END_TEST

START_TEST(the_target_is_written_only_when_nothing_needs_it)
{
    vp_filter *last = steps("add 1 ! mean 0 ! compare with=@in");
    assert_ok(vp_output_into(last, ramp));
    ck_assert_double_eq(vp_result_number(last, "max_abs"), 1);
    assert_ramp(ramp, 1, 1);

    float rows[4] = {0, 1, 2, 3};
    vp_info info = vp_info_make(VP_F32, 1, 4, 1);
    vp_image *upright = vp_image_wrap(&info, rows, NULL, NULL, NULL);
    vp_image *flipped = vp_image_wrap(&info, rows + 3, (ptrdiff_t[]){4, -4, 0, 0}, NULL, NULL);
    assert_ok(vp_output_into(vp_input(pipeline, upright), flipped));
    ck_assert(rows[0] == 3 && rows[1] == 2 && rows[2] == 1 && rows[3] == 0);
    vp_image_release(upright);
    vp_image_release(flipped);
}
END_TEST

START_TEST(an_edit_in_place_happens_once_under_any_budget)
{
    assert_ok(vp_update(vp_parse(pipeline, "constant 64 value=0 ! write a.tif")));
    char budget[16];
    snprintf(budget, sizeof budget, "%dK", 2200 + 200 * _i);
    vp_context *own = vp_context_new();
    assert_ok(vp_context_set(own, "threads", "1"));
    assert_ok(vp_context_set(own, "memory", budget));
    vp_pipeline *edit = vp_pipeline_new(own);
    vp_filter *last =
        vp_parse(edit, "read a.tif ! add 1 ! write a.tif ! gaussian 8px ! statistics");
    assert_ok(vp_pipeline_run(edit));
    ck_assert_double_eq_tol(vp_result_number(last, "mean"), 1, 1e-5);
    assert_ok(vp_update(vp_parse(edit, "constant 64 type=f64 ! gaussian 0,16,6px type=f32")));
    vp_pipeline_free(edit);
    vp_context_free(own);
    last = vp_read(pipeline, "a.tif");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 9, 9, 9), 1);
}
END_TEST

START_TEST(a_later_failure_replaces_no_file)
{
    steps("write a.tif ! mean radius=20 border=constant ! statistics");
    assert_ok(vp_context_set(context, "memory", "20K"));
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_MEMORY);
    ck_assert_int_ne(access("a.tif", F_OK), 0);
}
END_TEST

START_TEST(tiles_are_thick_beside_their_halo_when_there_is_room)
{
    assert_ok(vp_context_set(context, "memory", "32G"));
    vp_parse(pipeline, "constant 2048,2048,4000 ! gaussian 8px ! statistics");
    const char *plan = vp_pipeline_explain(pipeline), *shape = "tiles of 2048x2048x";
    assert_contains(plan, shape);
    ck_assert_int_gt(strtol(strstr(plan, shape) + strlen(shape), NULL, 10), 128);
}
END_TEST

typedef struct watcher {
    double latest, cancel_at;
    int calls;
} watcher;

static void watch(void *user, const vp_filter *running, double fraction)
{
    watcher *seen = user;
    ck_assert(fraction > seen->latest && fraction <= 1 && *vp_filter_kind(running));
    seen->latest = fraction;
    seen->calls++;
    if (fraction >= seen->cancel_at) vp_pipeline_cancel(pipeline);
}

START_TEST(progress_rises_and_a_cancelled_update_can_be_repeated)
{
    vp_filter *last = vp_parse(
        pipeline, "constant 96 value=4 ! anisotropic_diffusion ! statistics ! write out.tif");
    watcher seen = {.cancel_at = 0.3};
    vp_pipeline_on_progress(pipeline, watch, &seen);
    ck_assert_int_eq(vp_update(last), VP_ERR_CANCELLED);
    ck_assert(seen.latest < 0.9 && access("out.tif", F_OK) != 0 && !vp_output(last));
    seen = (watcher){.cancel_at = 2};
    assert_ok(vp_update(last));
    ck_assert(seen.latest == 1 && seen.calls > 10);
    ck_assert_double_eq(pixel(vp_output(last), 95, 95, 95), 4);
}
END_TEST

START_TEST(a_cancel_does_not_outlive_an_update_that_fails)
{
    vp_filter *last = steps("gaussian 1");
    vp_set(last, "sigma", "wide");
    vp_pipeline_cancel(pipeline);
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    vp_set(last, "sigma", "1");
    assert_ok(vp_update(last));
    vp_pipeline_cancel(pipeline);
    assert_ok(vp_update_info(last, NULL));
    ck_assert_int_eq(vp_update(last), VP_ERR_CANCELLED);
}
END_TEST

START_TEST(intermediates_are_freed_along_a_long_chain)
{
    vp_filter *last = source;
    for (int i = 0; i < 20000; i++) last = vp_add_value(last, 1);
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 20000);
    ck_assert_int_le(counter("allocations"), 4);
}
END_TEST

static void *run_own_pipeline(void *argument)
{
    double *sum = argument;
    vp_pipeline *own = vp_pipeline_new(context);
    vp_filter *add = vp_add_value(vp_constant(own, 100, 100, 20, 1), 0),
              *last = vp_statistics(vp_median(add, 1));
    double step = *sum;
    *sum = 0;
    for (int i = 1; i <= 10; i++) {
        vp_set_number(add, "value", i * step);
        *sum += vp_update(last) == VP_OK ? vp_result_number(last, "mean") : NAN;
    }
    vp_pipeline_free(own);
    return NULL;
}

START_TEST(threads_share_a_context)
{
    assert_ok(vp_context_set(context, "threads", "3"));
    pthread_t threads[4];
    double sums[4] = {1, 2, 3, 4};
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_own_pipeline, &sums[i]), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_double_eq(sums[i], 10 + 55 * (i + 1));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_test(tests, only_what_lies_after_a_kept_result_runs_again);
    tcase_add_test(tests, branches_and_sinks_share_their_input);
    tcase_add_test(tests, a_sink_on_the_way_does_not_disturb_what_follows);
    tcase_add_test(tests, rewiring_to_an_older_result_is_noticed);
    tcase_add_test(tests, a_retained_output_never_changes);
    tcase_add_test(tests, an_edited_result_reaches_later_steps);
    tcase_add_test(tests, a_region_is_an_image_in_its_physical_place);
    tcase_add_test(tests, information_reads_no_pixel);
    tcase_add_test(tests, the_target_may_be_the_input);
    tcase_add_test(tests, the_target_is_written_only_when_nothing_needs_it);
    tcase_add_loop_test(tests, an_edit_in_place_happens_once_under_any_budget, 0, 7);
    tcase_add_test(tests, a_later_failure_replaces_no_file);
    tcase_add_test(tests, tiles_are_thick_beside_their_halo_when_there_is_room);
    tcase_add_test(tests, progress_rises_and_a_cancelled_update_can_be_repeated);
    tcase_add_test(tests, a_cancel_does_not_outlive_an_update_that_fails);
    tcase_add_test(tests, intermediates_are_freed_along_a_long_chain);
    tcase_add_test(tests, threads_share_a_context);
}

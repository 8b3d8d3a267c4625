/* Pieces stay on their devices, and only halos move. */
#include "Testing/Split/results.h"

#include <stdio.h>

enum { SLICE_BYTES = sizeof(float) * NX * NY, IMAGE_BYTES = NZ * SLICE_BYTES };

/* The ramp is cut between slices. Each cut has a halo on either side, which goes from the device
 * that made it through the host to its neighbour. */
static const struct {
    const char *devices;
    int cuts;
    const char *text;
    int first_radius; /* of the step that reads the source */
    int later_radii;  /* the sum over the passes that read what a device has made */
    int reductions;
} rows[] = {
    /* An iteration's two passes read the same image, and so share one exchange. */
    {"opencl:0,opencl:0", 1, "@in ! anisotropic_diffusion iterations=20", 1, 19, 20},
    {"opencl:0,opencl:0,opencl:0", 2, "@in ! anisotropic_diffusion iterations=20", 1, 19, 20},
    {"opencl:0,opencl:0", 1, "@in ! gradient_magnitude ! gradient_magnitude", 1, 1},
    {"opencl:0,opencl:0", 1, "@in ! add value=1 keep=true ! add value=2", 0, 0},
    {"opencl:0,opencl:0", 1, "@in ! add value=1 ! gaussian 1px truncate=2", 0, 2},
};

START_TEST(only_halos_move_between_the_upload_and_the_download)
{
    assert_ok(vp_context_set(context, "devices", rows[_i].devices));
    vp_filter *last = vp_parse(pipeline, rows[_i].text);
    assert_ok(vp_update(last));
    ck_assert_str_eq(vp_filter_devices(last), rows[_i].devices);

    int64_t exchange_bytes = (int64_t)rows[_i].cuts * 2 * SLICE_BYTES;
    int64_t first_upload = IMAGE_BYTES + rows[_i].first_radius * exchange_bytes;
    int64_t halos = rows[_i].later_radii * exchange_bytes;
    ck_assert_int_eq(counter("upload_bytes"), first_upload + halos);
    ck_assert_int_eq(counter("download_bytes"), halos);
    /* One double for each band of 16 rows. */
    ck_assert_int_eq(counter("reduction_bytes"),
                     (int64_t)rows[_i].reductions * NZ * ((NY + 15) / 16) * 8);

    assert_plain_result(vp_output(last), rows[_i].text);
    ck_assert_int_eq(counter("upload_bytes"), first_upload + halos);
    ck_assert_int_eq(counter("download_bytes"), halos + IMAGE_BYTES);
}
END_TEST

/* ---- Under a device's budget ---- */

#define VOLUME "phantom size=48,40,300 device=cpu ! noise 20 device=cpu name=source ! "
enum { VOLUME_BYTES = 48 * 40 * 300 * 4 };

static const struct {
    const char *devices, *threads, *steps;
    double most_uploaded; /* in volumes */
} sweeps[] = {
    {"opencl:0", "1", "gaussian 1px ! gradient_magnitude ! write out.tif", 1},
    {"opencl:0", "2", "gaussian 1px ! gradient_magnitude ! write out.tif", 1},
    {"opencl:0", "2", "gaussian 1px ! subtract with=@source ! statistics ! write out.tif", 1},
    /* Each device has a part of every slice, with a halo of its own. */
    {"opencl:0,opencl:0", "2", "gaussian 1px ! gradient_magnitude ! statistics ! write out.tif",
     1.4},
    /* Tiles cannot slide round the end. */
    {"opencl:0", "2", "gaussian 1px border=wrap ! write out.tif", 8},
};

START_TEST(tiles_do_not_upload_their_halos_again)
{
    char text[256];
    snprintf(text, sizeof text, "%d", VOLUME_BYTES / 6);
    assert_ok(vp_context_set(context, "device_memory", text));
    assert_ok(vp_context_set(context, "devices", sweeps[_i].devices));
    assert_ok(vp_context_set(context, "threads", sweeps[_i].threads));
    snprintf(text, sizeof text, VOLUME "%s", sweeps[_i].steps);
    ck_assert(vp_parse(pipeline, text));
    if (_i % 2) assert_ok(vp_keep(named("source")));
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_ge(counter("upload_bytes"), VOLUME_BYTES);
    ck_assert_double_le((double)counter("upload_bytes"), sweeps[_i].most_uploaded * VOLUME_BYTES);
    ck_assert_int_eq(executions("source"), 1);
    vp_filter *written = vp_read(pipeline, "out.tif");
    assert_ok(vp_update(written));
    vp_image *image = vp_image_retain(vp_output(written));
    assert_plain_result(image, text);
    vp_image_release(image);
}
END_TEST

START_TEST(a_repeated_sweep_allocates_nothing)
{
    char text[32];
    snprintf(text, sizeof text, "%d", VOLUME_BYTES / 6);
    assert_ok(vp_context_set(context, "device_memory", text));
    assert_ok(vp_context_set(context, "threads", "1"));
    ck_assert(vp_parse(pipeline, VOLUME
                       "gaussian 1px ! gradient_magnitude ! threshold lower=5 ! write out.tif"));
    assert_ok(vp_pipeline_time(pipeline, NULL, NULL));
    int64_t allocations = counter("allocations");
    assert_ok(vp_pipeline_time(pipeline, NULL, NULL));
    ck_assert_int_eq(counter("allocations"), allocations);
}
END_TEST

START_TEST(two_devices_hold_twice_as_much)
{
    char text[32];
    snprintf(text, sizeof text, "%d", 2 * VOLUME_BYTES);
    assert_ok(vp_context_set(context, "device_memory", text));
    ck_assert(vp_parse(pipeline, VOLUME "gaussian 1px ! statistics"));
    assert_contains(vp_pipeline_explain(pipeline), "does not fit");
    assert_ok(vp_context_set(context, "devices", "opencl:0,opencl:0"));
    ck_assert_ptr_null(strstr(vp_pipeline_explain(pipeline), "does not fit"));
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_eq(executions("source"), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tiles_do_not_upload_their_halos_again, 0, ROWS(sweeps));
    tcase_add_test(tests, a_repeated_sweep_allocates_nothing);
    tcase_add_test(tests, two_devices_hold_twice_as_much);

    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, only_halos_move_between_the_upload_and_the_download, 0, ROWS(rows));
}

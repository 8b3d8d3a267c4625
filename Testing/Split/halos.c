/* Pieces stay on their devices, and only halos move. */
#include "Testing/Split/results.h"

enum { SLICE_BYTES = sizeof(float) * NX * NY, IMAGE_BYTES = NZ * SLICE_BYTES };

/* The ramp is cut between slices. Each cut has a halo on either side, which goes from the device
 * that made it through the host to its neighbour. */
static const struct {
    const char *devices;
    int cuts;
    const char *text;
    int first_radius; /* of the step that reads the source */
    int later_radii;  /* the sum over the passes that read what a device has made */
} rows[] = {
    /* An iteration's two passes read the same image, and so share one exchange. */
    {"opencl:0,opencl:0", 1, "@in ! anisotropic_diffusion iterations=20", 1, 19},
    {"opencl:0,opencl:0,opencl:0", 2, "@in ! anisotropic_diffusion iterations=20", 1, 19},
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

    assert_plain_result(vp_output(last), rows[_i].text);
    ck_assert_int_eq(counter("upload_bytes"), first_upload + halos);
    ck_assert_int_eq(counter("download_bytes"), halos + IMAGE_BYTES);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, only_halos_move_between_the_upload_and_the_download, 0, ROWS(rows));
}

/* Where distributions put the data, as the counters show. */
#include "Testing/Skeletons/containers.h"

enum { SLICE_BYTES = sizeof(float) * NX * NY, IMAGE_BYTES = NZ * SLICE_BYTES };
static const char NEGATE[] = "float f(float x) { return -x; }";

static const struct {
    vp_distribution distribution;
    int64_t uploaded;
    const char *maps_on;
} rows[] = {
    {VP_DISTRIBUTION_SINGLE, IMAGE_BYTES, "opencl:0"},
    {VP_DISTRIBUTION_COPY, 2 * (int64_t)IMAGE_BYTES, "opencl:0,opencl:0"},
    {VP_DISTRIBUTION_BLOCK, IMAGE_BYTES, "opencl:0,opencl:0"},
    {VP_DISTRIBUTION_OVERLAP, IMAGE_BYTES + 2 * SLICE_BYTES, "opencl:0,opencl:0"},
};

START_TEST(a_distribution_moves_the_data_once)
{
    vp_filter *placed = vp_distribute(source, rows[_i].distribution),
              *last = vp_map(vp_map(placed, NEGATE), NEGATE);
    assert_ok(vp_update(placed));
    ck_assert_int_eq(counter("upload_bytes"), rows[_i].uploaded);
    assert_ok(vp_update(last));
    ck_assert(counter("upload_bytes") == rows[_i].uploaded && counter("download_bytes") == 0);
    ck_assert_str_eq(vp_filter_devices(last), rows[_i].maps_on);
    assert_ramp(vp_output(last), 1, 0);
}
END_TEST

START_TEST(changing_it_moves_the_data_and_computes_nothing)
{
    vp_filter *made = vp_map(source, NEGATE), *placed = vp_distribute(made, VP_DISTRIBUTION_BLOCK);
    assert_ok(vp_update(placed));
    ck_assert_int_eq(counter("download_bytes"), 0);
    assert_ok(vp_set(placed, "distribution", "copy"));
    assert_ok(vp_update(placed));
    ck_assert(counter("download_bytes") == IMAGE_BYTES &&
              counter("upload_bytes") == 2 * (int64_t)IMAGE_BYTES);
    ck_assert_int_eq(vp_filter_counter(made, "executions"), 1);
    assert_ramp(vp_output(placed), -1, 0);
}
END_TEST

START_TEST(copies_are_combined_into_blocks)
{
    enum { EVENTS = 50000, BINS = 101 * 40 };
    use_way(_i, 250000);
    vp_filter *events = container(VP_I32, 1, EVENTS, 1, 1);
    vp_filter *counts = vp_map_into(events, vp_constant(pipeline, BINS, 1, 1, 0),
                                    "void f(int event, __global float *bins, float weight) { "
                                    "vp_atomic_add(bins + 40 * event, weight); }",
                                    "float f(float a, float b) { return a + b; }");
    float expected[BINS] = {0};
    for (int i = 0; i < EVENTS; i++) expected[(ptrdiff_t)40 * sample_at(i)]++;
    for (int weight = 1; weight <= 2; weight++) {
        assert_ok(vp_set_number(counts, "weight", weight));
        const float *got = result_of(counts, VP_F32, 1);
        for (int i = 0; i < BINS; i++) ck_assert_float_eq(got[i], (float)weight * expected[i]);
    }
}
END_TEST

/* The second way is that of a device without 64-bit atomics. Most additions carry. */
START_TEST(whole_numbers_add_up_exactly)
{
    enum { EVENTS = 5000 };
    vp_filter *sums = vp_map_into(container(VP_I32, 1, EVENTS, 1, 1), container(VP_U64, 1, 2, 1, 1),
                                  "void f(int event, __global ulong *sums) { "
                                  "vp_atomic_add_ulong(sums, event * 0x1f0000001ul); "
                                  "vp_private_add_halves(sums + 1, event * 0x1f0000001ul); }",
                                  "ulong f(ulong a, ulong b) { return a + b; }");
    uint64_t expected = 0;
    for (int i = 0; i < EVENTS; i++) expected += (uint64_t)sample_at(i) * 0x1f0000001;
    const uint64_t *got = result_of(sums, VP_U64, 1);
    for (int i = 0; i < 2; i++) ck_assert_uint_eq(got[i], expected + 2 * (uint64_t)sample_at(i));
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl:0,opencl:0");
    tcase_add_loop_test(tests, a_distribution_moves_the_data_once, 0, ROWS(rows));
    tcase_add_test(tests, changing_it_moves_the_data_and_computes_nothing);
    tcase_add_loop_test(tests, copies_are_combined_into_blocks, 0, WAYS);
    tcase_add_test(tests, whole_numbers_add_up_exactly);
}

/* List-mode files: what the simulator writes, and what osem refuses. */
#include "Testing/Emission/events.h"
#include "Testing/warnings.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static const event LINES[3] = {
    {{-50, 1, 1}, {50, 1, 1}}, {{1, -50, 1}, {1, 50, 1}}, {{-35, -35, 1}, {35, 35, 1}}};
#define GOOD "VPEVENTS", 1, 3, 50, 60

static const struct {
    header head;
    const char *settings;
    vp_status status;
    const char *message;
    off_t bytes; /* to which the file is cut, unless 0 */
} refusals[] = {
    {{"VPEVENTZ", 1, 3, 50, 60}, "", VP_ERR_FORMAT, "\"a.events\": it is no list-mode file"},
    {{GOOD}, "", VP_ERR_FORMAT, "no list-mode file", 5},
    {{GOOD}, "", VP_ERR_FORMAT, "header is truncated", 39},
    {{GOOD}, "", VP_ERR_FORMAT, "promises 3 events, but it holds 2", 111},
    {{"VPEVENTS", 2, 3, 50, 60}, "", VP_ERR_UNSUPPORTED, "version is 2"},
    {{"VPEVENTS", 0, 3, 50, 60}, "", VP_ERR_FORMAT, "version, 0"},
    {{"VPEVENTS", 1ULL << 56, 3, 50, 60}, "", VP_ERR_FORMAT, "little-endian"},
    {{"VPEVENTS", 1, UINT64_MAX, 50, 60}, "", VP_ERR_FORMAT, "18446744073709551615 events"},
    /* Its bytes wrap round to those of three events. */
    {{"VPEVENTS", 1, (1ULL << 61) + 3, 50, 60}, "", VP_ERR_FORMAT, "truncated"},
    {{"VPEVENTS", 1, 2, 50, 60}, "", VP_ERR_FORMAT, "24 bytes follow"},
    {{"VPEVENTS", 1, 3, NAN, 60}, "", VP_ERR_FORMAT, "radius nan"},
    {{"VPEVENTS", 1, 3, 50, 0}, "", VP_ERR_FORMAT, "length 0"},
    {{"VPEVENTS", 1, 0, 50, 60}, "", VP_ERR_ARGUMENT, "has no events", 40},
    {{"VPEVENTS", 1, 3}, "subsets=1", VP_ERR_ARGUMENT, "sensitivity= is needed"},
    {{GOOD}, "subsets=4", VP_ERR_ARGUMENT, "would leave some empty"},
    {{GOOD}, "subsets=1 size=4 spacing=0.01 sensitivity=@in", VP_ERR_ARGUMENT, "leave out size"},
    {{GOOD}, "subsets=1 size=2,2,2,2", VP_ERR_ARGUMENT, "three values"},
    {{GOOD}, "subsets=1 spacing=1e-30", VP_ERR_ARGUMENT, "voxels along an axis"},
    {{GOOD}, "subsets=1 size=4 spacing=0.01", VP_ERR_ARGUMENT, "none of the 3 events"},
};

START_TEST(osem_names_the_cause)
{
    write_events("a.events", refusals[_i].head, LINES, 3);
    if (refusals[_i].bytes) ck_assert_int_eq(truncate("a.events", refusals[_i].bytes), 0);
    char text[200] = "osem a.events ";
    strncat(text, refusals[_i].settings, 100);
    ck_assert_int_eq(vp_update(vp_parse(pipeline, text)), refusals[_i].status);
    assert_contains(vp_pipeline_error(pipeline), refusals[_i].message);
}
END_TEST

START_TEST(a_changed_file_is_read_again)
{
    char warning[WARNINGS_BYTES] = "";
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    write_events("a.events", (header){GOOD}, LINES, 3);
    vp_filter *osem = run("osem a.events subsets=1 size=8");
    ck_assert(vp_result_number(osem, "events") == 3 && !*warning);
    add_useless_events("a.events");
    assert_ok(vp_update(osem));
    ck_assert_double_eq(vp_result_number(osem, "events"), 3 + USELESS);
    assert_contains(warning, "only 3 of the 11 events");
    unlink("a.events");
    ck_assert_int_eq(vp_update(osem), VP_ERR_IO);
}
END_TEST

static const struct {
    const char *settings;
    int64_t size[3];
    double spacing[3];
} volumes[] = {
    {"", {128, 128, 77}, {100 / 128.0, 100 / 128.0, 100 / 128.0}},
    {"spacing=0.5cm", {20, 20, 12}, {5, 5, 5}},
    {"size=10,20,3", {10, 20, 3}, {5, 5, 5}},
    {"size=10,10", {10, 10, 1}, {10, 10, 60}},
};

START_TEST(the_volume_defaults_to_the_scanner)
{
    write_events("a.events", (header){GOOD}, LINES, 3);
    const vp_info *info =
        vp_image_info(vp_output(run("osem a.events subsets=1 %s", volumes[_i].settings)));
    ck_assert_mem_eq(info->size, volumes[_i].size, sizeof volumes[_i].size);
    ck_assert_mem_eq(info->spacing, volumes[_i].spacing, sizeof volumes[_i].spacing);
    ck_assert_int_eq(info->unit, VP_UNIT_MM);
}
END_TEST

/* One small voxel on the axis, 10 mm above the middle, beside some that count as 0. */
static vp_filter *point_scan(const char *path, int64_t decays)
{
    vp_info info = vp_info_make(VP_F32, 3, 1, 1);
    info.unit = VP_UNIT_UM;
    info.origin[2] = 10000;
    vp_image *image = vp_image_new(&info);
    for (int x = 0; x < 3; x++)
        assert_ok(vp_image_set_pixel(image, x, 0, 0, 0, 0, (double[]){2, NAN, -5}[x]));
    vp_filter *scan = vp_simulate_events(vp_input(pipeline, image), path, decays);
    vp_image_release(image);
    vp_set_number(scan, "radius", 50);
    vp_set(scan, "length", "60000um");
    return scan;
}

START_TEST(simulated_lines_pass_through_the_source_and_end_on_the_wall)
{
    enum { DECAYS = 100000 };
    vp_filter *scan = point_scan("a.events", DECAYS);
    assert_ok(vp_update(scan));
    header head;
    event *events = read_events("a.events", &head, 0);
    ck_assert(head.radius == 50 && head.length == 60);
    ck_assert_double_eq(vp_result_number(scan, "events"), (double)head.count);
    /* Four standard deviations. */
    ck_assert_double_eq_tol((double)head.count / DECAYS, 20 / hypot(50, 20), 0.006);
    double quadrants[4] = {0}, worst = 0;
    for (const event *line = events; line < events + head.count; line++) {
        quadrants[2 * (line->a[0] > 0) + (line->a[1] > 0)] += 1 / (double)head.count;
        worst = fmax(worst, fabs(hypotf(line->a[0], line->a[1]) - 50.0));
        worst = fmax(worst, fmaxf(fabsf(line->a[2]), fabsf(line->b[2])) - 30.0);
        for (int i = 0; i < 3; i++)
            worst = fmax(worst, fabs((line->a[i] + line->b[i]) / 2.0 - (i == 2 ? 10 : 0)));
    }
    ck_assert_double_lt(worst, 0.001);
    for (int i = 0; i < 4; i++) ck_assert_double_eq_tol(quadrants[i], 0.25, 0.01);
    free(events);
}
END_TEST

START_TEST(a_simulation_depends_on_the_seed_and_not_the_threads)
{
    header heads[3];
    event *events[3];
    for (int i = 0; i < 3; i++) {
        assert_ok(vp_context_set(context, "threads", i ? "3" : "1"));
        run("phantom 8 spacing=4 ! simulate_events a.events decays=50000 seed=%d", i / 2);
        events[i] = read_events("a.events", &heads[i], 0);
    }
    ck_assert_uint_eq(heads[0].count, heads[1].count);
    ck_assert_mem_eq(events[0], events[1], heads[0].count * sizeof(event));
    ck_assert_float_ne(events[0]->a[0], events[2]->a[0]);
    for (int i = 0; i < 3; i++) free(events[i]);
}
END_TEST

static const char *const bad_scans[][2] = {
    {"constant 4 value=0 ! simulate_events a.events decays=10", "no value above 0"},
    {"constant 4 value=inf ! simulate_events a.events decays=10", "infinite"},
    {"constant 4,4,4,2 value=1 ! simulate_events a.events decays=10", "one time point"},
    {"constant 4 value=1 ! simulate_events a.events decays=10 length=1e-6", "none of the 10"},
    {"constant 4 value=1 ! simulate_events a.events decays=10 length=1e-7", "1e-6 to 1e9 mm"},
    {"constant 4 value=1 ! simulate_events no/a.events decays=10", "cannot write \"no/a.events\""},
    {"constant 4 value=1 ! simulate_events a.events decays=10 ! simulate_events ./a.events "
     "decays=99",
     "two steps write one file"},
};

START_TEST(a_failed_simulation_leaves_the_old_file)
{
    write_events("a.events", (header){GOOD}, LINES, 3);
    ck_assert_int_ne(vp_update(vp_parse(pipeline, bad_scans[_i][0])), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), bad_scans[_i][1]);
    header head;
    free(read_events("a.events", &head, 0));
    ck_assert_uint_eq(head.count, 3);
    glob_t found;
    ck_assert_int_eq(glob("*[!.]", GLOB_PERIOD, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, 1);
    globfree(&found);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, osem_names_the_cause, 0, ROWS(refusals));
    tcase_add_test(tests, a_changed_file_is_read_again);
    tcase_add_loop_test(tests, the_volume_defaults_to_the_scanner, 0, ROWS(volumes));
    tcase_add_test(tests, simulated_lines_pass_through_the_source_and_end_on_the_wall);
    tcase_add_test(tests, a_simulation_depends_on_the_seed_and_not_the_threads);
    tcase_add_loop_test(tests, a_failed_simulation_leaves_the_old_file, 0, ROWS(bad_scans));
}

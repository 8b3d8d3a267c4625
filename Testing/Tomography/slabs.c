/* From a folder of projections to a volume, in less memory than either takes. */
#include "Testing/Split/results.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { COLUMNS = 128, ROW_COUNT = 320, VIEWS = 64, STACK = COLUMNS * ROW_COUNT * VIEWS };
enum { BUDGET_BYTES = 4 << 20 }; /* as floats, the stack takes 10 MiB */

#define PARALLEL "fbp size=48,48,320 spacing=2.5,2.5,1"
#define CONE "fbp geometry=cone sod=300 sdd=300 size=48,48,320 spacing=2.5,2.5,1"

/* A step that copies, and counts the pixels that it is asked for. */
static _Atomic int64_t tallied;

static vp_status tally(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    tallied += region->size[0] * region->size[1] * region->size[2];
    return vp_run_point(job, NULL);
}

static const vp_filter_class tally_class = {VP_FILTER_CLASS, "tally", "Counts", .generate = tally};

/* Writes in/, and returns the steps up to the sinograms without their stripes. */
static const char *prepare(const char *files)
{
    char text[256];
    ck_assert_int_eq(mkdir("in", 0700), 0);
    snprintf(text, sizeof text,
             "phantom_projections views=%d detector=%d,%d arc=360 ! expr 2e4*exp(-a/40) ! "
             "noise 100 type=u16 ! write in/%s",
             VIEWS, COLUMNS, ROW_COUNT, files);
    vp_pipeline_free(run_plainly(text));
    assert_ok(vp_context_add_filter(context, &tally_class));
    assert_ok(vp_context_set(context, "threads", "2"));
    return "constant size=128,320,1 value=2e4 name=f ! read in ! flat_field flat=@f ! minus_log ! "
           "remove_stripes";
}

static int spills(void)
{
    int count = 0;
    const char *at = vp_pipeline_explain(pipeline);
    ck_assert_msg(at, "%s", vp_last_error());
    for (; (at = strstr(at, " spills ")); at++) count++;
    return count;
}

static const struct {
    const char *files, *devices, *steps;
    int spills;
    double reads, repeats; /* at most, for the files' pixels and for the work on them */
} chains[] = {
    {"%04d.tif", "cpu", PARALLEL " arc=360", 0, 1.4, 1.3},
    {"%04d.tif", "cpu,cpu", PARALLEL " arc=360 tilt=0.5 precision=half type=f32", 0, 1.4, 1.3},
    {"%04d.tif", "cpu", PARALLEL " arc=360 center=auto", 0, 1.5, 1.4},
    {"all.nrrd", "cpu", PARALLEL " arc=360", 0, 1.4, 1.3},
    /* A file that is decoded from its start is read once, into a temporary file. */
    {"%04d.png", "cpu", PARALLEL " arc=360", 1, 1, 1.3},
    /* A cone's slabs share most of their rows, which are filtered once and kept. */
    {"%04d.tif", "cpu", CONE, 1, 1.2, 1},
};

START_TEST(a_chain_streams_within_the_budget)
{
    const char *first = prepare(chains[_i].files);
    assert_ok(vp_context_set(context, "devices", chains[_i].devices));
    char text[512];
    snprintf(text, sizeof text, "%d", BUDGET_BYTES);
    assert_ok(vp_context_set(context, "memory", text));
    snprintf(text, sizeof text, "%s ! tally ! %s ! write out.nrrd", first, chains[_i].steps);
    ck_assert_ptr_nonnull(vp_parse(pipeline, text));
    ck_assert_int_eq(spills(), chains[_i].spills);
    ck_assert_int_eq(setenv("TMPDIR", chains[_i].spills ? "." : "nowhere", 1), 0);
    const int64_t before = bytes_read();
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_double_le((double)(bytes_read() - before), chains[_i].reads * 2 * STACK);
    ck_assert_int_ge(tallied, STACK);
    ck_assert_double_le((double)tallied, chains[_i].repeats * STACK);
    ck_assert_int_le(counter("peak_host_bytes"), BUDGET_BYTES);

    vp_pipeline *reader = run_plainly("read out.nrrd name=file");
    snprintf(text, sizeof text, "%s ! %s", first, chains[_i].steps);
    assert_plain_result(vp_output(vp_find(reader, "file")), text);
    vp_pipeline_free(reader);
}
END_TEST

/* As `tally`, for a step that works through all of the views whichever of them it is asked for. */
static vp_status need_all_views(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->whole_lines[2] = true;
    return VP_OK;
}

static vp_status tally_views(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    return tally(job, filter, &(vp_region){.size = {region->size[0], region->size[1], VIEWS, 1}});
}

static const vp_filter_class sinograms_class = {VP_FILTER_CLASS, "sinograms", "Counts",
                                                .inform = need_all_views, .generate = tally_views};

/* At these budgets bands are planned, but the pages around them in paganin's temporary file seem
 * not to fit. */
START_TEST(bands_from_a_temporary_file_are_not_cut_into_views)
{
    char text[512];
    snprintf(text, sizeof text, "%dM", 3 + _i);
    assert_ok(vp_context_set(context, "memory", text));
    assert_ok(vp_context_set(context, "threads", "2"));
    assert_ok(vp_context_add_filter(context, &sinograms_class));
    snprintf(
        text, sizeof text,
        "constant %d,%d,%d value=1 ! paganin energy=20 distance=1 pixel=5um ! sinograms ! " CONE
        " ! statistics",
        COLUMNS, ROW_COUNT, VIEWS);
    assert_ok(vp_update(vp_parse(pipeline, text)));
    ck_assert_int_ge(tallied, STACK);
    ck_assert_int_le(tallied, 3 * (int64_t)STACK);
}
END_TEST

/* At z = 40.5 the cone magnifies by 300 / (300 +- 83), so the slice lands on rows 191 to 216. */
static const struct {
    const char *steps;
    int rows;
} slices[] = {{PARALLEL, 3}, {CONE, 27}};

START_TEST(a_slice_costs_only_its_rows)
{
    char text[512];
    snprintf(text, sizeof text, "%s ! tally ! %s ! crop index=0,0,200 size=48,48,1",
             prepare("%04d.tif"), slices[_i].steps);
    vp_filter *slice = vp_parse(pipeline, text);
    vp_info info = vp_info_make(VP_F32, 1, 1, 1);
    assert_ok(vp_update_info(slice, &info));
    const int64_t before = bytes_read(), row = (int64_t)COLUMNS * VIEWS;
    assert_ok(vp_update(slice));
    ck_assert_int_ge(tallied, row);
    ck_assert_int_le(tallied, slices[_i].rows * row);
    /* flat_field looks one row further each way. */
    ck_assert_int_le(bytes_read() - before, (slices[_i].rows + 3) * row * 2);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, a_chain_streams_within_the_budget, 0, ROWS(chains));
    tcase_add_loop_test(tests, bands_from_a_temporary_file_are_not_cut_into_views, 0, 4);
    tcase_add_loop_test(tests, a_slice_costs_only_its_rows, 0, ROWS(slices));
}

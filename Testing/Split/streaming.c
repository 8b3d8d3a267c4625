/* From file to file, with images many times the budget for memory. */
#include "Testing/Split/results.h"
#include "Testing/warnings.h"

#include <dirent.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define EDGES "gaussian 1px ! gradient_magnitude ! threshold lower=8"
#define DIFFUSION "anisotropic_diffusion iterations=3"
/* As floats, each of these is 8 MiB or a little more. */
#define VOLUME "67,61,520"
#define PLANE "531,4001,1"
#define THICK_SLICES "601,590,6"

enum { BUDGET_BYTES = 1 << 20 };
static const char OLD_CONTENT[] = "the old file";

/* Makes in.tif, sets the budget, and sends temporary files to where the test can see them. */
static void prepare(const char *size, const char *compression)
{
    char text[256], folder[4096];
    snprintf(text, sizeof text, "phantom size=%s ! noise 20 ! write in.tif compression=%s", size,
             compression);
    vp_pipeline_free(run_plainly(text));
    ck_assert(mkdir("spill", 0700) == 0 && realpath("spill", folder));
    ck_assert_int_eq(setenv("TMPDIR", folder, 1), 0);
    snprintf(text, sizeof text, "%d", BUDGET_BYTES);
    assert_ok(vp_context_set(context, "memory", text));
    assert_ok(vp_context_set(context, "threads", "2"));
}

static int entries_in(const char *path)
{
    DIR *folder = opendir(path);
    ck_assert_ptr_nonnull(folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(folder);
    return count;
}

static int lines_naming_the_spill_folder(const char *path)
{
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    int count = 0;
    for (char line[8192]; fgets(line, sizeof line, file);) count += strstr(line, "/spill/") != NULL;
    fclose(file);
    return count;
}

/* A temporary file without a name still fills the disk for as long as it is open or mapped. */
static void assert_nothing_left(int outputs, int descriptors)
{
    ck_assert_int_eq(entries_in("spill"), 0);
    ck_assert_int_eq(entries_in("."), 2 + outputs);
    vp_pipeline_free(pipeline);
    pipeline = NULL;
    ck_assert_int_eq(entries_in("/proc/self/fd"), descriptors);
    ck_assert_int_eq(lines_naming_the_spill_folder("/proc/self/maps"), 0);
}

static void assert_file(const char *path, const char *plain_text)
{
    char text[64];
    snprintf(text, sizeof text, "read %s name=file", path);
    vp_pipeline *reader = run_plainly(text);
    assert_plain_result(vp_output(vp_find(reader, "file")), plain_text);
    vp_pipeline_free(reader);
}

static const struct {
    const char *size, *compression, *devices, *steps;
} sweeps[] = {
    {VOLUME, "none", "cpu", EDGES},
    {VOLUME, "deflate", "cpu", EDGES},
    {VOLUME, "none", "cpu,cpu", EDGES},
    {VOLUME, "none", "cpu", "gaussian 1,1,0px border=wrap"},
    {VOLUME, "none", "cpu", "gaussian 1px border=wrap"},
    {VOLUME, "none", "cpu", "copy name=a ! mean radius=1 ! subtract with=@a"},
    {PLANE, "none", "cpu", EDGES},
    /* One slice is larger than the budget. */
    {THICK_SLICES, "none", "cpu", EDGES},
    {THICK_SLICES, "none", "cpu", "gaussian 1,1,0px border=wrap"},
    /* Each iteration needs a total over the last one's whole image, which has to spill. */
    {VOLUME, "none", "cpu", DIFFUSION},
    {THICK_SLICES, "none", "cpu,cpu", "gaussian 1px ! " DIFFUSION " ! threshold lower=8"},
};

START_TEST(a_streamed_file_equals_the_unlimited_result)
{
    prepare(sweeps[_i].size, sweeps[_i].compression);
    assert_ok(vp_context_set(context, "devices", sweeps[_i].devices));
    int descriptors = entries_in("/proc/self/fd");
    char text[256];
    snprintf(text, sizeof text, "read in.tif ! %s", sweeps[_i].steps);
    ck_assert_ptr_nonnull(vp_write(vp_parse(pipeline, text), "out.tif"));
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_gt(counter("peak_host_bytes"), 0);
    ck_assert_int_le(counter("peak_host_bytes"), BUDGET_BYTES);
    assert_nothing_left(1, descriptors);
    assert_file("out.tif", text);
}
END_TEST

enum { VOLUME_BYTES = 67 * 61 * 520 * 4, DIRECTORY_BYTES = 1 << 18 };

static int64_t bytes_read_by(const char *text)
{
    ck_assert_ptr_nonnull(vp_parse(pipeline, text));
    assert_ok(vp_update_info(vp_pipeline_filter(pipeline, 1), NULL));
    int64_t start = bytes_read();
    assert_ok(vp_pipeline_run(pipeline));
    return bytes_read() - start;
}

START_TEST(a_halo_is_read_once)
{
    prepare(VOLUME, "none");
    int64_t bytes = bytes_read_by("read in.tif ! " EDGES " ! write out.tif");
    ck_assert(bytes >= VOLUME_BYTES && bytes < VOLUME_BYTES + DIRECTORY_BYTES);
}
END_TEST

START_TEST(a_crop_reads_only_what_it_needs)
{
    prepare(VOLUME, "none");
#define NEAR_THE_END "read in.tif ! gaussian 1px ! crop index=0,0,500 size=67,61,10"
    int64_t slices = 10 + 2 * 4, bytes = bytes_read_by(NEAR_THE_END " ! write out.tif");
    ck_assert_int_ge(bytes, VOLUME_BYTES / 520 * slices);
    ck_assert_int_lt(bytes, VOLUME_BYTES / 520 * (slices + 1));
    assert_file("out.tif", NEAR_THE_END);
}
END_TEST

START_TEST(crops_far_apart_skip_what_lies_between)
{
    prepare(VOLUME, "none");
#define SMOOTH "read in.tif ! gaussian 1px name=a ! "
    int64_t bytes = bytes_read_by(
        SMOOTH "crop size=67,61,8 ! write a.tif ! @a ! crop index=0,0,512 ! write b.tif");
    ck_assert_int_lt(bytes, VOLUME_BYTES / 10);
    assert_file("a.tif", SMOOTH "crop size=67,61,8");
    assert_file("b.tif", SMOOTH "crop index=0,0,512");
}
END_TEST

START_TEST(branches_with_other_regions_share_their_input_too)
{
    prepare(_i ? PLANE : VOLUME, "none");
#define PART SMOOTH "crop index=5 ! statistics name=totals"
    int64_t bytes = bytes_read_by(PART " ! write b.tif ! @a ! write a.tif");
    ck_assert_int_lt(bytes, VOLUME_BYTES * 11 / 10);
    assert_file("a.tif", SMOOTH "copy");
    assert_file("b.tif", PART);
    vp_pipeline *plain = run_plainly(PART);
    ck_assert_double_eq(vp_result_number(named("totals"), "std"),
                        vp_result_number(vp_find(plain, "totals"), "std"));
    vp_pipeline_free(plain);
}
END_TEST

/* The budget that a message suggests must do what the message says. */
START_TEST(a_budget_that_is_too_small_names_a_better_one)
{
    prepare(_i ? "256,256,64" : THICK_SLICES, "none");
    char message[WARNINGS_BYTES] = "", budget[32] = "";
    vp_pipeline_on_warning(pipeline, add_warning, message);
    assert_ok(vp_context_set(context, "memory", _i ? "2M" : "100K"));
    ck_assert(vp_parse(pipeline, _i ? "read in.tif ! gaussian 2px ! write out.tif"
                                    : "read in.tif ! gaussian 0.5px ! write out.tif"));
    assert_contains(vp_pipeline_explain(pipeline), _i ? "That is slow" : "likely to fail");
    ck_assert_int_eq(vp_pipeline_run(pipeline), _i ? VP_OK : VP_ERR_MEMORY);
    const char *advice = strstr(_i ? message : vp_pipeline_error(pipeline), "memory=");
    ck_assert(advice && sscanf(advice, "memory=%31s", budget) == 1);
    assert_ok(vp_context_set(context, "memory", budget));
    unlink("out.tif");
    if (_i) assert_contains(vp_pipeline_explain(pipeline), "They slide");
    assert_ok(vp_pipeline_run(pipeline));
}
END_TEST

static const char *const whole_steps[] = {
    "maxima radius=2 height=1",
    "threshold lower=40 name=m ! @file ! watershed markers=@m",
    "threshold lower=40 ! level_set feature=@file iterations=1",
    "register fixed=@file model=translation",
    "gaussian 1px ! demons fixed=@file iterations=1",
};

START_TEST(the_advice_allows_for_scratch_memory)
{
    prepare("96,96,64", "none");
    char text[200], budget[32] = "";
    snprintf(text, sizeof text, "read in.tif name=file ! %s ! write out.tif", whole_steps[_i]);
    ck_assert(vp_parse(pipeline, text));
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_MEMORY);
    const char *advice = strstr(vp_pipeline_error(pipeline), "memory=");
    ck_assert_msg(advice && sscanf(advice, "memory=%31s", budget) == 1, "%s",
                  vp_pipeline_error(pipeline));
    assert_ok(vp_context_set(context, "memory", budget));
    assert_ok(vp_pipeline_run(pipeline));
}
END_TEST

START_TEST(a_spill_is_explained_and_worked_through_in_tiles)
{
    prepare(VOLUME, "none");
    ck_assert(vp_parse(
        pipeline,
        "read in.tif ! gaussian 1px border=wrap keep=true name=smooth ! write out.tif name=out"));
    assert_contains(vp_pipeline_explain(pipeline), "read (line 1 above) spills 8.1");
    assert_ok(vp_pipeline_run(pipeline));
    /* In one piece, all of a temporary file would be in the process's memory at once. */
    ck_assert_int_ge(vp_filter_counter(named("out"), "tiles"), VOLUME_BYTES / BUDGET_BYTES);
}
END_TEST

/* ---- The stages run side by side ---- */

static atomic_int tiles_started[2];

static vp_status describe_tall(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    *outline->info = vp_info_make(VP_F32, 64, 64, 512);
    return VP_OK;
}

static vp_status count_reads(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    tiles_started[0]++;
    vp_view out;
    vp_status status = vp_job_output(job, &out);
    if (status == VP_OK) memset(out.data, 0, (size_t)(region->size[2] * out.stride_bytes[2]));
    return status;
}

/* Its first call does not return until the tile after next is being read. Stages that took turns
 * would stop here for good. */
static vp_status await_reads(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)job, (void)filter, (void)region;
    if (tiles_started[1]++ == 0)
        while (tiles_started[0] < 3) usleep(1000);
    return VP_OK;
}

START_TEST(reading_goes_on_while_a_writer_is_busy)
{
    static const vp_filter_class counted = {VP_FILTER_CLASS,
                                            "counted",
                                            "Zeros",
                                            .flags = VP_FILTER_SOURCE | VP_FILTER_HOST,
                                            .inform = describe_tall,
                                            .generate = count_reads};
    static const vp_filter_class writer = {VP_FILTER_CLASS,
                                           "patient",
                                           "Waits",
                                           .output = VP_OUTPUT_INPUT,
                                           .flags = VP_FILTER_WRITER | VP_FILTER_HOST,
                                           .generate = await_reads};
    assert_ok(vp_context_add_filter(context, &counted));
    assert_ok(vp_context_add_filter(context, &writer));
    assert_ok(vp_context_set(context, "memory", "2M"));
    assert_ok(vp_context_set(context, "threads", "2"));
    ck_assert(vp_parse(pipeline, "counted ! add 1 ! patient"));
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert(tiles_started[1] > 3 && tiles_started[0] == tiles_started[1]);
}
END_TEST

START_TEST(sinks_share_one_sweep)
{
    prepare(VOLUME, "none");
    ck_assert(vp_parse(pipeline, "read in.tif ! gaussian 0.5px name=alone ! write smooth.tif"));
    int64_t start = bytes_read();
    assert_ok(vp_pipeline_run(pipeline));
    int64_t for_one = bytes_read() - start;

    vp_pipeline_free(pipeline);
    pipeline = vp_pipeline_new(context);
    ck_assert(vp_parse(pipeline, "read in.tif ! gaussian 0.5px name=shared ! write smooth.tif ! "
                                 "@shared ! threshold lower=8 ! write mask.tif ! "
                                 "@shared ! statistics name=totals"));
    start = bytes_read();
    assert_ok(vp_pipeline_run(pipeline));

    ck_assert_int_lt(bytes_read() - start, for_one * 11 / 10);
    ck_assert_int_eq(executions("shared"), 1);
    ck_assert_int_le(counter("peak_host_bytes"), BUDGET_BYTES);

    assert_file("smooth.tif", "read in.tif ! gaussian 0.5px");
    assert_file("mask.tif", "read in.tif ! gaussian 0.5px ! threshold lower=8");
    vp_pipeline *plain = run_plainly("read in.tif ! gaussian 0.5px ! statistics name=totals");
    vp_filter *wanted = vp_find(plain, "totals");
    const char *name;
    ck_assert_ptr_nonnull(vp_result_name(wanted, 0));
    for (size_t i = 0; (name = vp_result_name(wanted, i)); i++)
        ck_assert_double_eq(vp_result_number(named("totals"), name),
                            vp_result_number(wanted, name));
    vp_pipeline_free(plain);
}
END_TEST

/* ---- Failures part of the way through ---- */

static void cancel_halfway(void *user, const vp_filter *running, double fraction)
{
    (void)user, (void)running;
    if (fraction >= 0.5) vp_pipeline_cancel(pipeline);
}

static void set_file_limit(rlim_t bytes)
{
    struct rlimit limit;
    ck_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes ? bytes : limit.rlim_max;
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static const struct {
    const char *text;
    vp_status status; /* unless it is cancelled, the update meets a limit on the size of files */
} failures[] = {
    {"read in.tif ! " EDGES, VP_ERR_CANCELLED},
    {"read in.tif ! " DIFFUSION, VP_ERR_CANCELLED},
    {"read in.tif ! " EDGES, VP_ERR_IO},
    /* Here it is the temporary file that cannot grow. */
    {"read in.tif ! " DIFFUSION, VP_ERR_MEMORY},
};

START_TEST(a_failure_leaves_the_old_file_and_can_be_retried)
{
    prepare(VOLUME, "none");
    save_text("out.tif", OLD_CONTENT);
    int descriptors = entries_in("/proc/self/fd");
    ck_assert_ptr_nonnull(vp_write(vp_parse(pipeline, failures[_i].text), "out.tif"));

    if (failures[_i].status != VP_ERR_CANCELLED)
        set_file_limit(BUDGET_BYTES);
    else
        vp_pipeline_on_progress(pipeline, cancel_halfway, NULL);
    vp_status status = vp_pipeline_run(pipeline);
    set_file_limit(0);
    vp_pipeline_on_progress(pipeline, NULL, NULL);
    ck_assert_msg(status == failures[_i].status, "status %d: %s", status,
                  vp_pipeline_error(pipeline));

    char content[64] = "";
    FILE *file = fopen("out.tif", "r");
    ck_assert(file && fgets(content, sizeof content, file) && fclose(file) == 0);
    ck_assert_str_eq(content, OLD_CONTENT);
    ck_assert(entries_in(".") == 3 && entries_in("spill") == 0);

    assert_ok(vp_pipeline_run(pipeline));
    assert_nothing_left(1, descriptors);
    assert_file("out.tif", failures[_i].text);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, a_streamed_file_equals_the_unlimited_result, 0, ROWS(sweeps));
    tcase_add_test(tests, a_halo_is_read_once);
    tcase_add_test(tests, a_crop_reads_only_what_it_needs);
    tcase_add_test(tests, crops_far_apart_skip_what_lies_between);
    tcase_add_loop_test(tests, branches_with_other_regions_share_their_input_too, 0, 2);
    tcase_add_loop_test(tests, a_budget_that_is_too_small_names_a_better_one, 0, 2);
    tcase_add_loop_test(tests, the_advice_allows_for_scratch_memory, 0, ROWS(whole_steps));
    tcase_add_test(tests, a_spill_is_explained_and_worked_through_in_tiles);
    tcase_add_test(tests, reading_goes_on_while_a_writer_is_busy);
    tcase_add_test(tests, sinks_share_one_sweep);
    tcase_add_loop_test(tests, a_failure_leaves_the_old_file_and_can_be_retried, 0, ROWS(failures));
}

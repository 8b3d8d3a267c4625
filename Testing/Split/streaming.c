/* From file to file, with images many times the budget for memory. */
#include "Testing/Split/results.h"

#include <dirent.h>
#include <signal.h>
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

static int64_t bytes_read(void)
{
    char line[64] = "";
    FILE *file = fopen("/proc/self/io", "r");
    ck_assert(file && fgets(line, sizeof line, file) && strncmp(line, "rchar:", 6) == 0);
    fclose(file);
    return strtoll(line + 6, NULL, 10);
}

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
    /* Smaller tiles read more halos, but a second sweep would read everything again. */
    ck_assert_int_lt(bytes_read() - start, for_one * 3 / 2);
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
    FILE *file = fopen("out.tif", "w");
    ck_assert(file && fputs(OLD_CONTENT, file) >= 0 && fclose(file) == 0);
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
    file = fopen("out.tif", "r");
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
    tcase_add_test(tests, sinks_share_one_sweep);
    tcase_add_loop_test(tests, a_failure_leaves_the_old_file_and_can_be_retried, 0, ROWS(failures));
}

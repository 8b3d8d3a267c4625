/* Every filter gives the same bytes here as from the command of another compiler or processor,
 * which VOXPIPE_OTHER_COMMAND names. Tools/port runs this. */
#include "Testing/Command/shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/test.h>

#define SIZE "37,18,13"
#define DOUBLES(size) "constant " size " type=f64 ! noise 0.05 ! divide 3 "
#define OTHER "\"$VOXPIPE_OTHER_COMMAND\" "
#define SIMULATE                                                                                   \
    "run --devices cpu phantom 16 spacing=8 ! simulate_events decays=2e4 radius=200 length=250"

/* A double shows what rounding to a float would hide. Processors differ in the sign of a char, and
 * in what a cast to an integer makes of a NaN or a huge value. */
static const char *const conversions[] = {
    "",
    "! cast f64 ! divide 3 ",
    "! multiply 400 ! cast i8 ",
    "! multiply 1e5 ! cast u16 ",
    "! expr 'a > 0.35 ? a * 1e30 : a < -0.12 ? sqrt(a) : a' ",
};

/* The sources, and methods that no example reaches. */
static const char *const others[] = {
    "constant " SIZE " value=0.1",
    "phantom_projections size=16 views=20",
    "osem ours.events size=16 spacing=8 subsets=2 iterations=2",
    DOUBLES("300,9") "! gaussian sigma=40px",
    DOUBLES("300,9") "! recursive_gaussian sigma=20px",
    DOUBLES(SIZE) "! resample spacing=0.7px interpolation=cubic",
    DOUBLES("400,400") "name=a ! threshold lower=0.01 ! label ! measure intensity=@a path=a.csv",
};

/* Leaves the image in NAME.nrrd, and the measurements and any table in NAME.txt. */
static ending run(const char *command, const char *steps, const char *name)
{
    return shell_run(
        "touch a.csv && %s run --devices cpu --threads 1 %s ! write %s.nrrd >%s.txt && "
        "cat a.csv >>%s.txt && rm a.csv",
        command, steps, name, name, name);
}

static void assert_within(const char *steps, double tolerance)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *ours =
        vp_parse(pipeline, "read ours.nrrd ! expr 'abs(a) < 1e38 ? abs(a) : 0' ! statistics");
    assert_ok(vp_update(ours));
    const vp_status status = vp_test_baseline(vp_read(pipeline, "theirs.nrrd"), "ours.nrrd",
                                              tolerance * vp_result_number(ours, "max"), NULL);
    ck_assert_msg(status == VP_OK, "%s: %s", steps, vp_last_error());
    vp_pipeline_free(pipeline);
}

static void compare(const char *steps, double tolerance)
{
    ending end = run(OTHER, steps, "theirs");
    ck_assert_msg(end.status == 0, "%s: %s", steps, end.err);
    /* Any NaN equals any other. */
    const bool by_value = tolerance > 0 || strstr(steps, "sqrt(a)");
    if (by_value) assert_within(steps, tolerance);
    if (tolerance > 0) return;
    end = shell_run("%s diff ours.txt theirs.txt", by_value ? "" : "cmp ours.nrrd theirs.nrrd &&");
    ck_assert_msg(end.status == 0, "%s\n%.1500s", steps, end.out);
}

START_TEST(an_example_gives_the_same)
{
    const vp_filter_class *filter = vp_context_filter(NULL, (size_t)_i);
    char example[1024], steps[1100], last[128];
    if (!example_steps(filter, SIZE, example, sizeof example)) return;
    snprintf(last, sizeof last, "! %s %s", filter->name, filter->example ? filter->example : "");
    const int before = (int)(strlen(example) - strlen(last));
    for (int i = 0; i < ROWS(conversions); i++) {
        snprintf(steps, sizeof steps, "%.*s%s%s", before, example, conversions[i], last);
        const ending end = run("voxpipe", steps, "ours");
        /* Not every filter takes every type. */
        ck_assert_msg(end.status == 0 || i > 0, "%s: %s", steps, end.err);
        if (end.status == 0) compare(steps, filter->tolerance);
    }
}

START_TEST(another_pipeline_gives_the_same)
{
    if (strstr(others[_i], "ours.events"))
        shell_output("voxpipe " SIMULATE " ours.events && " OTHER SIMULATE
                     " theirs.events && cmp ours.events theirs.events >&2");
    const ending end = run("voxpipe", others[_i], "ours");
    ck_assert_msg(end.status == 0, "%s: %s", others[_i], end.err);
    compare(others[_i], 0);
}

void add_tests(TCase *tests)
{
    if (!getenv("VOXPIPE_OTHER_COMMAND")) skip_suite("VOXPIPE_OTHER_COMMAND is not set");
    setenv("VOXPIPE_DEVICES", "cpu", 1);
    int count = 0;
    while (vp_context_filter(NULL, (size_t)count)) count++;
    tcase_add_loop_test(tests, an_example_gives_the_same, 0, count);
    tcase_add_loop_test(tests, another_pipeline_gives_the_same, 0, ROWS(others));
}

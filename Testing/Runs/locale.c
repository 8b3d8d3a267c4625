/* In a program whose locale has a decimal comma, every number is read and written with a point. */
#include "Testing/Runs/outcome.h"
#include "Testing/warnings.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 16 };

static char warnings[WARNINGS_BYTES];

static size_t load(const char *path, char text[MOST_BYTES])
{
    FILE *file = fopen(path, "r");
    ck_assert(file);
    const size_t bytes = fread(text, 1, MOST_BYTES - 1, file);
    fclose(file);
    text[bytes] = '\0';
    return bytes;
}

/* It brings its own character map, so that no locale need be installed. */
static void make_locale(void)
{
    FILE *map = fopen("map", "w");
    ck_assert(map);
    fputs("<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n", map);
    for (unsigned i = 0; i < 128; i++) fprintf(map, "<U%04X> /x%02x\n", i, i);
    ck_assert(fputs("END CHARMAP\n", map) >= 0 && fclose(map) == 0);
    save_text("numbers", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\n"
                         "grouping 3\nEND LC_NUMERIC\n");
    run_program("log",
                (char *[]){"localedef", "-c", "-f", "./map", "-i", "./numbers", "./comma", NULL});
    char folder[4096];
    ck_assert(getcwd(folder, sizeof folder) && setenv("LOCPATH", folder, 1) == 0);
    setlocale(LC_NUMERIC, "C");
}

static void use_commas(void)
{
    char half[8];
    ck_assert_msg(setlocale(LC_NUMERIC, "comma"), "localedef has made no locale");
    snprintf(half, sizeof half, "%g", 0.5);
    ck_assert_str_eq(half, "0,5");
}

START_TEST(numbers_in_text_and_calls_keep_their_fractions)
{
    use_commas();
    assert_ok(vp_context_set(context, "devices", _i ? "opencl" : "cpu"));
    assert_ok(vp_context_set(context, "memory", "1.5G"));
    vp_filter *last = steps("multiply 0.5 ! expr a*2.5e-1+1.25 ! add 0");
    assert_ok(vp_set_number(last, "value", 0.5));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 0.125, 1.75);
    if (_i == 0) return;
    save_text("k.cl", "VP_PIXEL_KERNEL(k, at) { return 1.5f * vp_in(at, 0) + vp_arg(at, 0); }");
    last = steps("kernel k.cl args=0.25");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1.5, 0.25);
}
END_TEST

#define GRID "phantom size=24,20,6 spacing=0.5,0.25,1.125 ! crop index=1,1,1"

/* Unless `file` is NULL the steps write it, and it has `part` in it. */
static const struct {
    const char *steps, *file, *part;
} pipelines[] = {
    {GRID " ! write a.nrrd", "a.nrrd", "1.125"},
    {GRID " ! write a.mha", "a.mha", "0.5 0.25 1.125"},
    {GRID " ! write a.tif", "a.tif", "1.125"},
    {GRID " ! write a.ome.tif", "a.ome.tif", "1.125"},
    {GRID " ! write a.nii", "a.nii", "n+1"},
    {GRID " ! crop size=9,9,1 ! write a.png type=u8", "a.png", "IHDR"},
    {GRID
     " ! multiply 1.5e-9 name=a ! threshold lower=1e-12 ! label ! measure intensity=@a path=a.csv",
     "a.csv", "e-10,"},
    {"phantom size=40,40 name=a ! crop index=1 ! register fixed=@a save=a.tfm", "a.tfm", "."},
    {GRID " ! resample transform=shift.tfm"},
    {GRID " ! gaussian sigma=0.75,0.5,1.5 ! rescale percentiles=2.5,97.5"},
    {"phantom_projections 3 size=12 angles=angles.txt ! fbp angles=angles.txt center=5.25"},
    {"phantom size=40,40 ! fft device=opencl"},
};

START_TEST(results_and_files_are_those_of_the_c_locale)
{
    static char files[2][MOST_BYTES];
    const char *path = pipelines[_i].file;
    const bool is_image = path && !strstr(path, ".csv") && !strstr(path, ".tfm");
    uint64_t hashes[2][2] = {{0}};
    size_t bytes[2] = {0};
    save_text("angles.txt", "0.5\n60.25\n120.75\n");
    save_text("shift.tfm",
              "#Insight Transform File V1.0\nTransform: TranslationTransform_double_3_3\n"
              "Parameters: 0.75 0.125 0.5\nFixedParameters:\n");
    assert_ok(vp_context_set(context, "devices", "cpu"));
    /* The commas come first, before anything that they might spoil is cached. */
    use_commas();
    for (int i = 0; i < 2; i++) {
        hashes[i][0] = steps_hash(context, NULL, "%s", pipelines[_i].steps);
        ck_assert_msg(hashes[i][0], "%s", vp_last_error());
        if (path) bytes[i] = load(path, files[i]);
        /* This depends on the spacing that has been read. */
        if (is_image) hashes[i][1] = steps_hash(context, NULL, "read %s ! gradient", path);
        ck_assert_msg(!is_image || hashes[i][1], "%s", vp_last_error());
        setlocale(LC_NUMERIC, "C");
    }
    ck_assert_mem_eq(hashes[0], hashes[1], sizeof *hashes);
    if (!path) return;
    ck_assert_uint_eq(bytes[0], bytes[1]);
    ck_assert(memcmp(files[0], files[1], bytes[0]) == 0);
    ck_assert(memmem(files[0], bytes[0], pipelines[_i].part, strlen(pipelines[_i].part)));
}
END_TEST

static const struct {
    const char *steps, *part;
} messages[] = {
    {"@in ! threshold lower=2.5 upper=1.5", "lower=2.5 is above upper=1.5"},
    {GRID " ! add with=@in", "spacing 0.5,0.25,1.125"},
    {"@in ! curvature_flow time_step=0.75", "time_step=0.75 is unstable"},
    {"constant size=1e7,1 ! write big.tif", "1.5 MiB"},
    {"constant size=32,4,32 ! noise 1 ! find_center", "the confidence is only 0."},
};

START_TEST(messages_have_points)
{
    use_commas();
    *warnings = '\0';
    assert_ok(vp_context_set(context, "devices", "cpu"));
    assert_ok(vp_context_set(context, "memory", "1.5M"));
    vp_pipeline_on_warning(pipeline, add_warning, warnings);
    if (vp_update(vp_parse(pipeline, messages[_i].steps)) != VP_OK)
        add_warning(warnings, vp_last_error());
    assert_contains(warnings, messages[_i].part);
    ck_assert_str_eq(localeconv()->decimal_point, ",");
}
END_TEST

START_TEST(the_command_prints_points)
{
    static char printed[MOST_BYTES];
    ck_assert(unsetenv("LC_ALL") == 0 && setenv("LC_NUMERIC", "comma", 1) == 0);
    ck_assert_int_eq(run_program("out", (char *[]){COMMAND, "run", "constant", "size=2,2",
                                                   "value=1.25", "!", "statistics", NULL}),
                     0);
    load("out", printed);
    assert_contains(printed, "\"mean\": 1.25,");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!getenv("CI") && run_program("/dev/null", (char *[]){"localedef", "--version", NULL}) != 0)
        skip_suite("there is no localedef");
    use_fixture(tests, "opencl");
    tcase_add_checked_fixture(tests, make_locale, NULL);
    tcase_add_loop_test(tests, numbers_in_text_and_calls_keep_their_fractions, 0, 2);
    tcase_add_loop_test(tests, results_and_files_are_those_of_the_c_locale, 0, ROWS(pipelines));
    tcase_add_loop_test(tests, messages_have_points, 0, ROWS(messages));
    tcase_add_test(tests, the_command_prints_points);
}

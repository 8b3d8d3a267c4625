/* The pipelines of Documentation/nuclei.md, on a stack whose nuclei are known. */
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"

#include <stdio.h>
#include <stdlib.h>

enum { WHOLE = 15, CUT = 3, SPECKS = 3, STACK_BYTES = 200 * 160 * 36 * 2 };
enum { VOLUME = 2, CENTROID = 3, MEAN = 21, COLUMNS };

typedef struct ball {
    double centre[3], radius;
} ball;

static ball balls[WHOLE];

static void make_stack(void)
{
    const char *text = shell_output("example_nuclei_stack");
    ck_assert_double_eq(json_number_at(text, "#"), WHOLE);
    for (int i = 0; i < WHOLE; i++)
        for (int k = 0; k < 4; k++) {
            char path[32];
            snprintf(path, sizeof path, "%d.%s", i, (const char *[]){"x", "y", "z", "radius"}[k]);
            *(k < 3 ? &balls[i].centre[k] : &balls[i].radius) = json_number_at(text, path);
        }
}

static const char *run(const char *name, const char *options)
{
    return shell_output("voxpipe run %s -f '%s/Examples/%s.pipeline'", options, SOURCE_FOLDER,
                        name);
}

static void check_row(const double row[COLUMNS], int times_found[WHOLE])
{
    for (int i = 0; i < WHOLE; i++) {
        const double *at = balls[i].centre, *centroid = row + CENTROID, radius = balls[i].radius;
        if (hypot(hypot(centroid[0] - at[0], centroid[1] - at[1]), centroid[2] - at[2]) > 0.2)
            continue;
        times_found[i]++;
        /* Otsu's threshold is a little below half of the contrast, and so adds a thin shell. */
        ck_assert_double_eq_tol(row[VOLUME] / (4 * acos(-1) / 3 * pow(radius, 3)), 1, 0.05);
        const double light = 800 + 10 * at[0] + 4 * at[1];
        ck_assert_double_eq_tol(row[MEAN] / light, 1, 0.08);
    }
}

static void check_table(int rows)
{
    int times_found[WHOLE] = {0};
    const char *line = shell_output("cat nuclei.csv");
    ck_assert_ptr_eq(strstr(line, "label,count,volume,centroid_x,centroid_y,centroid_z,"), line);
    while ((line = strchr(line, '\n'))[1]) {
        double row[COLUMNS];
        for (int i = 0; i < COLUMNS; i++) {
            char *end;
            row[i] = strtod(line + 1, &end);
            line = end;
        }
        check_row(row, times_found);
        rows--;
    }
    ck_assert_int_eq(rows, 0);
    for (int i = 0; i < WHOLE; i++) ck_assert_int_eq(times_found[i], 1);
}

static const struct {
    const char *name;
    int count;
} pipelines[] = {{"nuclei", WHOLE + CUT}, {"nuclei_pictures", WHOLE}};

START_TEST(each_nucleus_is_found_and_measured)
{
    make_stack();
    const char *text = run(pipelines[_i].name, "--devices cpu");
    ck_assert_double_eq(json_number_at(text, "1.dropped"),
                        WHOLE + CUT + SPECKS - pipelines[_i].count);
    ck_assert_double_eq(json_number_at(text, "2.count"), pipelines[_i].count);
    check_table(pipelines[_i].count);
}

START_TEST(a_blank_stack_has_no_nuclei)
{
    shell_output("voxpipe run constant 40,30,9 value=7 spacing=0.4,0.4,1.2um ! write nuclei.tif");
    ck_assert_double_eq(json_number_at(run("nuclei", "--devices cpu"), "2.count"), 0);
    ck_assert_str_eq(shell_output("cut -d, -f1-3 nuclei.csv"), "label,count,volume\n");
}

START_TEST(a_device_takes_the_stack_once_and_gives_back_only_the_table)
{
    make_stack();
    run("nuclei", "--devices cpu");
    shell_output("mv nuclei.csv cpu.csv");
    const char *text = run("nuclei", "--devices opencl --report -");
    assert_json(text, "{}\n{}\n{}\n{'uploads': 1, 'downloads': 0}");
    ck_assert_double_eq(json_number_at(text, "3.upload_bytes"), STACK_BYTES);
    shell_output("cmp cpu.csv nuclei.csv");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_nucleus_is_found_and_measured, 0, ROWS(pipelines));
    tcase_add_test(tests, a_blank_stack_has_no_nuclei);
    if (opencl_is_expected())
        tcase_add_test(tests, a_device_takes_the_stack_once_and_gives_back_only_the_table);
}

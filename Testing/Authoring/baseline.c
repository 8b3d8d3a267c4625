/* vp_test_baseline(): its verdicts, messages and difference images. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <unistd.h>
#include <voxpipe/test.h>

/* A file of 3 by 2 pixels. */
static void write_nrrd(const char *path, const char *type, const char *values)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "NRRD0004\ntype: %s\ndimension: 2\nsizes: 3 2\nencoding: ascii\n\n%s\n", type,
            values);
    ck_assert_int_eq(fclose(file), 0);
}

static const struct {
    const char *type, *values, *baseline_type, *baseline;
    double tolerance;
    const char *message; /* NULL if it passes */
} verdicts[] = {
    {"float", "1 2 3 4 5 6", "uint8", "1 2 3 4 5 6", 0},
    {"float", "nan inf -0 4 5 6", "double", "nan inf 0 4 5 6", 0},
    {"float", "1 2 3 4 5.5 6", "uint8", "1 2 3 4 5 6", 0.5},
    {"float", "1 2.25 3 4 5.5 4", "uint8", "1 2 3 4 5 6", 0.25,
     "read: pixel 1,1,0 is 5.5, not 5 as in the baseline \"b.nrrd\"; 2 of 6 samples differ by "
     "more than 0.25, and by up to 2; see \"d.tif\""},
    {"float", "1 2 nan 4 5 6", "float", "1 2 3 4 5 6", 1e30, "pixel 2,0,0 is nan, not 3"},
    {"int64", "9007199254740993 2 3 4 5 6", "int64", "9007199254740992 2 3 4 5 6", 0,
     "is 9007199254740993, not 9007199254740992"},
};

START_TEST(it_holds_samples_to_the_tolerance)
{
    write_nrrd("a.nrrd", verdicts[_i].type, verdicts[_i].values);
    write_nrrd("b.nrrd", verdicts[_i].baseline_type, verdicts[_i].baseline);
    const char *message = verdicts[_i].message;
    vp_status status =
        vp_test_baseline(vp_read(pipeline, "a.nrrd"), "b.nrrd", verdicts[_i].tolerance, "d.tif");
    ck_assert_msg(status == (message ? VP_ERR_MISMATCH : VP_OK), "%d: %s", status, vp_last_error());
    if (message) assert_contains(vp_pipeline_error(pipeline), message);
    ck_assert_int_eq(access("d.tif", F_OK) == 0, message != NULL);
}
END_TEST

static const struct {
    const char *path;
    double distances[6];
} differences[] = {{"d.tif", {0, 0.25, 0, 0, 300, 2}}, {"d.png", {0, 1, 0, 0, 255, 2}}};

START_TEST(the_difference_image_has_each_distance)
{
    write_nrrd("a.nrrd", "float", "1 2.25 3 4 305 4");
    write_nrrd("b.nrrd", "uint8", "1 2 3 4 5 6");
    ck_assert_int_eq(
        vp_test_baseline(vp_read(pipeline, "a.nrrd"), "b.nrrd", 1, differences[_i].path),
        VP_ERR_MISMATCH);
    vp_filter *written = vp_read(pipeline, differences[_i].path);
    assert_ok(vp_update(written));
    for (int i = 0; i < 6; i++)
        ck_assert_double_eq(pixel(vp_output(written), i % 3, i / 3, 0),
                            differences[_i].distances[i]);
}
END_TEST

static const struct {
    const char *steps, *baseline, *difference;
    double tolerance;
    vp_status status;
    const char *message;
} failures[] = {
    {"constant 3,3,1", "b.nrrd", "d.tif", 0, VP_ERR_MISMATCH, "but the baseline \"b.nrrd\" is 3x2"},
    {"constant 3,2,1", "b.nrrd", NULL, 0, VP_ERR_MISMATCH, "6 of 6 samples"},
    {"constant 3,2,1", "b.nrrd", "no/d.tif", 0, VP_ERR_MISMATCH, "there is no difference image"},
    {"constant 3,2,1", "absent.tif", NULL, 0, VP_ERR_IO, "absent.tif"},
    {"constant 3,2,1", NULL, NULL, 0, VP_ERR_ARGUMENT, "NULL"},
    {"constant 3,2,1", "b.nrrd", NULL, -1, VP_ERR_ARGUMENT, "at least 0"},
    {"constant 3,2,1", "b.nrrd", NULL, NAN, VP_ERR_ARGUMENT, "at least 0"},
    {"constant 3,2,1", "b.nrrd", "./b.nrrd", 0, VP_ERR_ARGUMENT, "would replace the baseline"},
    {"read absent.png", "b.nrrd", NULL, 0, VP_ERR_IO, "absent.png"},
};

START_TEST(a_failure_names_its_cause)
{
    write_nrrd("b.nrrd", "uint8", "1 2 3 4 5 6");
    ck_assert_int_eq(vp_test_baseline(vp_parse(pipeline, failures[_i].steps), failures[_i].baseline,
                                      failures[_i].tolerance, failures[_i].difference),
                     failures[_i].status);
    assert_contains(vp_pipeline_error(pipeline), failures[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, it_holds_samples_to_the_tolerance, 0, ROWS(verdicts));
    tcase_add_loop_test(tests, the_difference_image_has_each_distance, 0, ROWS(differences));
    tcase_add_loop_test(tests, a_failure_names_its_cause, 0, ROWS(failures));
}

/* The programs in Examples/ and the demonstration's pipeline, with their results. */
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"

static const struct {
    const char *arguments, *input, *output;
} paths[] = {{"", "head.tif", "edges.tif"}, {"in.tif out.tif", "in.tif", "out.tif"}};

START_TEST(edges_runs_only_what_has_changed)
{
    shell_output("voxpipe run phantom 48 ! multiply value=3000 ! write %s type=u16",
                 paths[_i].input);
    const char *text = shell_output("example_edges %s", paths[_i].arguments);
    ck_assert_str_eq(text,
                     "executions: read 1 gaussian 1 gradient_magnitude 1 threshold 1 write 1\n"
                     "executions: read 1 gaussian 1 gradient_magnitude 1 threshold 2 write 2\n");
    text = shell_output(
        "voxpipe run read %s name=result ! read %s ! gaussian 2 ! gradient_magnitude name=edges "
        "! threshold 60 ! compare with=@result ! @edges ! threshold 40 ! compare with=@result",
        paths[_i].output, paths[_i].input);
    ck_assert_double_eq(json_number_at(text, "0.differing"), 0);
    ck_assert_double_gt(json_number_at(text, "1.differing"), 1000);
}

START_TEST(edges_names_a_missing_file)
{
    shell_check(&(expectation){"example_edges", 1, NULL, "\"head.tif\": No such file"});
}

START_TEST(frames_follows_the_square)
{
    /* The median removes the hot pixels, and the four corners of the 21 by 21 square. */
    const char *text = shell_output("example_frames");
    ck_assert_str_eq(text, "frame 0: 437 pixels around 40, 30\n"
                           "frame 1: 437 pixels around 90, 60\n"
                           "frame 2: 437 pixels around 140, 90\n"
                           "frame 3: 437 pixels around 190, 120\n"
                           "frame 4: 437 pixels around 240, 150\n"
                           "pixel buffers allocated after the first frame: 0\n");
}

START_TEST(demo_removes_noise_and_leaves_a_picture)
{
    ending end = shell_run("mkdir build; voxpipe run -f '%s/Tools/demo.pipeline'", SOURCE_FOLDER);
    ck_assert_str_eq(end.err, "");
    ck_assert_int_eq(end.status, 0);
    const char *text = end.out;
    assert_json(text, "{'name': 'noisy'}\n{'name': 'denoised'}");
    ck_assert_double_eq_tol(json_number_at(text, "0.rmse"), 10, 0.1);
    ck_assert_double_lt(json_number_at(text, "1.rmse"), 5);
    text = shell_output("voxpipe run read build/demo.png ! statistics");
    assert_json(text, "{'count': 810000, 'min': 0, 'max': 255}");
    ck_assert_double_gt(json_number_at(text, "0.std"), 40);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, edges_runs_only_what_has_changed, 0, ROWS(paths));
    tcase_add_test(tests, edges_names_a_missing_file);
    tcase_add_test(tests, frames_follows_the_square);
    tcase_add_test(tests, demo_removes_noise_and_leaves_a_picture);
}

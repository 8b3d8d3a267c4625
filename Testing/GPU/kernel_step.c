/* The `kernel` step. */
#include "Testing/Core/fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static void save(const char *text)
{
    save_text("my kernel.cl", text);
}

START_TEST(a_file_runs_and_is_read_again_when_it_changes)
{
    save("\xef\xbb\xbf// saved on Windows\r\nVP_PIXEL_KERNEL(k, at)\r\n{\r\n    return vp_arg(at, "
         "0) * vp_in(at, 0) + vp_in(at, 1) + vp_arg(at, 1);\r\n}");
    vp_filter *last = steps("kernel 'my kernel.cl' args=2,0.5 with=@in device=auto");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 3, 0.5);
    save("VP_PIXEL_KERNEL(k, at) { return vp_back(at) - vp_front(at); }");
    assert_ok(vp_set_device(last, "opencl:0,opencl:0"));
    assert_ok(vp_update(last));
    for (int z = 0; z < NZ; z++)
        ck_assert_double_eq(pixel(vp_output(last), 1, 1, z), z == 0 || z == NZ - 1 ? 10000 : 20000);

    /* As `cp -p` would leave it: the same file, length and time of modification. */
    struct stat before;
    ck_assert(stat("my kernel.cl", &before) == 0);
    save("VP_PIXEL_KERNEL(k, at) { return vp_left(at) + vp_arg(at,7); }");
    ck_assert(utimensat(AT_FDCWD, "my kernel.cl",
                        (struct timespec[]){before.st_atim, before.st_mtim}, 0) == 0);
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "argument 7");
}
END_TEST

static const char *const differences[] = {
    "// unlike vp_neighbour(at, 0, 0, 2) or vp_in(at, 1)\n"
    "VP_PIXEL_KERNEL(k, at) { return /* vp_arg(at, 0) * */ vp_back (at) - vp_front (at); }",
    "#define SLOPE (vp_back(at) - \\\nvp_front(at))\nVP_PIXEL_KERNEL(k, at) { return SLOPE; }",
};

START_TEST(what_it_reads_follows_the_code_and_not_the_comments)
{
    save(differences[_i]);
    vp_filter *last = steps("kernel 'my kernel.cl'");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 1, 1, 1), 20000);
}
END_TEST

static const struct {
    const char *body, *settings, *cause;
} mistakes[] = {
    {"return vp_arg(at, 1);", "args=3", "args= needs 2, not 1"},
    {"return 0;", "args=1,2,3,4,5,6,7,8,9,10,11,12,13", "at most 12"},
    {"/* // */ return vp_integer(at, 0);", "", "args= needs 1, not 0"},
    {"return vp_in(at, 1);", "", "with= is missing"},
    {"return vp_neighbour(at, 2, 0, 0);", "", "radius="},
    {"\n\nreturn oops;", "", "my kernel.cl:3:"},
    {"return vp_table(at, 0);", "", "reads a table"},
    {"return vp_neighbour(at, 0, 0, 3);", "radius=1 ! add 1", "radius"},
    {"vp_in(at, 0);", "", "no return statement"},
    {"return 0;", "device=cpu", "OpenCL"},
    {NULL, "", "No such file"},
};

START_TEST(a_mistake_is_named)
{
    char text[200];
    snprintf(text, sizeof text, "VP_PIXEL_KERNEL(k, at) { %s }",
             mistakes[_i].body ? mistakes[_i].body : "");
    if (mistakes[_i].body) save(text);
    snprintf(text, sizeof text, "kernel 'my kernel.cl' %s", mistakes[_i].settings);
    ck_assert_int_ne(vp_update(steps(text)), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), mistakes[_i].cause);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_test(tests, a_file_runs_and_is_read_again_when_it_changes);
    tcase_add_loop_test(tests, what_it_reads_follows_the_code_and_not_the_comments, 0,
                        ROWS(differences));
    tcase_add_loop_test(tests, a_mistake_is_named, 0, ROWS(mistakes));
}

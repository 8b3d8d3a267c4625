/* A home or cache folder that cannot be written costs time, and nothing else. */
#include "Testing/IO/files.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Root would write anywhere. Threads that start later inherit this. */
static void obey_permissions(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    ck_assert(geteuid() != 0 || syscall(SYS_capset, &header, none) == 0);
}

/* Gives the number of programs that were compiled. */
static int64_t run_on(const char *devices)
{
    vp_context *context = vp_context_new();
    vp_context_set(context, "devices", devices);
    vp_pipeline *pipeline = new_pipeline_in(context);
    vp_filter *last = vp_parse(pipeline, "constant 4,3 value=2 device=cpu ! add 5 ! write a.tif");
    assert_ok(vp_update(last));
    double value = NAN;
    assert_ok(vp_image_get_pixel(vp_output(last), 3, 2, 0, 0, 0, &value));
    ck_assert_double_eq(value, 7);
    assert_warned(NULL);
    const int64_t compilations = vp_context_counter(context, "compilations");
    vp_pipeline_free(pipeline);
    vp_context_free(context);
    return compilations;
}

static void set_only(const char *variable, const char *folder)
{
    static const char *const variables[] = {"VOXPIPE_CACHE", "XDG_CACHE_HOME", "HOME"};
    for (int i = 0; i < ROWS(variables); i++) unsetenv(variables[i]);
    if (variable) setenv(variable, folder, 1);
}

START_TEST(an_unwritable_folder_is_no_error)
{
    static const char *const places[][2] = {{"HOME", "locked"},
                                            {"XDG_CACHE_HOME", "locked"},
                                            {"VOXPIPE_CACHE", "locked"},
                                            {"HOME", "file"},
                                            {NULL}};
    obey_permissions();
    ck_assert(mkdir("locked", 0500) == 0);
    save_text("file", "");
    /* The driver's own cache is not ours to do without. */
    setenv("POCL_CACHE_DIR", "driver", 0);
    for (int i = 0; i < ROWS(places); i++) {
        set_only(places[i][0], places[i][1]);
        ck_assert_int_eq(run_on("opencl"), 1);
    }
    ck_assert_int_eq(count_entries("locked"), 0);

    /* One that was filled beforehand, as in a container's image, is still read. */
    set_only("VOXPIPE_CACHE", "filled");
    ck_assert_int_eq(run_on("opencl"), 1);
    ck_assert(chmod("filled", 0500) == 0);
    const int64_t again = run_on("opencl");
    ck_assert(chmod("filled", 0700) == 0);
    ck_assert_int_eq(again, 0);
}
END_TEST

START_TEST(auto_works_where_the_driver_has_no_cache_either)
{
    obey_permissions();
    ck_assert(mkdir("locked", 0500) == 0);
    set_only("HOME", "locked");
    unsetenv("POCL_CACHE_DIR");
    run_on("auto");
    if (!vp_context_device(NULL, 1))
        assert_contains(vp_context_device_advice(NULL), "POCL_CACHE_DIR");
    ck_assert_int_eq(count_entries("locked"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    if (!opencl_is_expected()) skip_suite("there is no OpenCL platform");
    tcase_add_test(tests, an_unwritable_folder_is_no_error);
    tcase_add_test(tests, auto_works_where_the_driver_has_no_cache_either);
}

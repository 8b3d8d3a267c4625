/* The program cache on disk saves compiling, and nothing that happens to it gives a wrong result.
 */
#include "Testing/Core/fixture.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs one kernel in a new context. Returns how many programs that compiled, or -1 if it failed. */
static int compilations(void)
{
    vp_context *fresh = vp_context_new();
    vp_context_set(fresh, "devices", "opencl");
    vp_pipeline *own = vp_pipeline_new(fresh);
    vp_filter *last = vp_add_value(vp_input(own, ramp), 5);
    double value = NAN;
    if (vp_update(last) == VP_OK) vp_image_get_pixel(vp_output(last), 1, 1, 0, 0, 0, &value);
    int count = value == 106 ? (int)vp_context_counter(fresh, "compilations") : -1;
    vp_pipeline_free(own);
    vp_context_free(fresh);
    return count;
}

static void only_entry(char path[256])
{
    glob_t found;
    ck_assert_int_eq(glob("new/folder/*.bin*", 0, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, 1);
    snprintf(path, 256, "%s", found.gl_pathv[0]);
    globfree(&found);
}

static void flip_byte(const char *path, long offset)
{
    FILE *file = fopen(path, "r+be");
    ck_assert(file && fseek(file, offset, SEEK_SET) == 0);
    int byte = fgetc(file);
    ck_assert(fseek(file, offset, SEEK_SET) == 0 && fputc(byte ^ 0x40, file) != EOF &&
              fclose(file) == 0);
}

START_TEST(a_damaged_entry_is_compiled_again_and_mended)
{
    setenv("VOXPIPE_CACHE", "new/folder", 1);
    ck_assert_int_eq(compilations(), 1);
    ck_assert_int_eq(compilations(), 0);
    char path[256];
    only_entry(path);
    for (int damage = 0; damage < 7; damage++) {
        struct stat status;
        ck_assert_int_eq(stat(path, &status), 0);
        /* Cut or lengthened; then a byte of the header, the key and the binary. */
        const long places[] = {0,  20,   status.st_size - 1,  status.st_size + 1,
                               17, 1000, status.st_size - 100};
        if (damage < 4)
            ck_assert_int_eq(truncate(path, places[damage]), 0);
        else
            flip_byte(path, places[damage]);
        ck_assert_int_eq(compilations(), 1);
    }
    ck_assert_int_eq(compilations(), 0);
}
END_TEST

START_TEST(processes_may_fill_it_at_once)
{
    setenv("VOXPIPE_CACHE", "new/folder", 1);
    for (int i = 0; i < 4; i++)
        if (fork() == 0) _exit(compilations() < 0);
    for (int i = 0; i < 4; i++) {
        int status = 1;
        ck_assert(wait(&status) > 0 && status == 0);
    }
    char path[256];
    only_entry(path);
    ck_assert_int_eq(compilations(), 0);
}
END_TEST

START_TEST(no_cache_is_no_error)
{
    setenv("VOXPIPE_CACHE", _i ? "off" : "/dev/null/folder", 1);
    ck_assert_int_eq(compilations(), 1);
    ck_assert_int_eq(compilations(), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    share_process(false); /* a test forks */
    tcase_add_test(tests, a_damaged_entry_is_compiled_again_and_mended);
    tcase_add_test(tests, processes_may_fill_it_at_once);
    tcase_add_loop_test(tests, no_cache_is_no_error, 0, 2);
}

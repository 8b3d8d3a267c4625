/* What every Check suite shares: its main function, a scratch folder and a few assertions. */
#ifndef VP_TESTING_SUPPORT_H
#define VP_TESTING_SUPPORT_H

#include <check.h>
#include <string.h>
#include <voxpipe/filter.h>

#define ROWS(table) ((int)(sizeof(table) / sizeof *(table)))

/* Each suite defines this to add its tests. Every test runs inside an empty scratch folder that is
 * removed afterwards, and by default in a process of its own. */
void add_tests(TCase *tests);

/* For add_tests(): runs the tests in one process, which saves about a second for each that builds
 * an OpenCL program. They may set variables, but not those that a driver reads as it starts, and
 * must leave nothing else changed. CK_FORK=yes overrides it, to find which test crashes. */
void share_process(bool share);

/* For add_tests(): ends the program so that CTest shows the suite as skipped. */
_Noreturn void skip_suite(const char *reason);
/* For add_tests(): whether there is an OpenCL device. With CI set there has to be one. */
bool opencl_is_expected(void);

/* Whether VOXPIPE_TEST_ALL asks for more than the default sample. */
bool testing_all(void);

/* The folder of real images. Without it, the suite is skipped; so call it first in add_tests(). */
const char *images_folder(void);

/* Writes the steps of a pipeline that ends with the filter and its example settings, on a phantom
 * of `size`. False for a source, a writer and `kernel`, which need more than that. */
bool example_steps(const vp_filter_class *filter, const char *size, char *steps, size_t capacity);

void save_text(const char *path, const char *text);

/* How much this process has read from files so far. */
int64_t bytes_read(void);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        vp_status status_ = (call);                                                                \
        ck_assert_msg(status_ == VP_OK, "%s: %s", #call, vp_last_error());                         \
    } while (0)

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "\"%s\" does not contain \"%s\"", text, part)

#endif

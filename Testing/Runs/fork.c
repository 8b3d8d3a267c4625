/* A child of fork() goes on with its parent's contexts, pipelines and open files. */
#include "Testing/IO/files.h"
#include "Testing/Runs/outcome.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 300, CHILDREN = 4 };

#define WORK "phantom size=96,96,48 ! gaussian sigma=1px"

/* A child cannot use Check's assertions. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d, in a child: %s; %s\n", __LINE__, #condition,                 \
                    vp_last_error());                                                              \
            _exit(EXIT_FAILURE);                                                                   \
        }                                                                                          \
    } while (0)

static vp_context *shared;
static vp_pipeline *inherited;
static vp_filter *last;
static uint64_t expected;

static pid_t start_child(void (*work)(void))
{
    const pid_t child = fork();
    ck_assert(child >= 0);
    if (child > 0) return child;
    signal(SIGALRM, SIG_DFL);
    alarm(HANG_SECONDS);
    work();
    vp_pipeline_free(inherited);
    vp_context_free(shared);
    _exit(EXIT_SUCCESS);
}

static void await_child(pid_t child)
{
    int status = -1;
    ck_assert(waitpid(child, &status, 0) == child);
    ck_assert_int_eq(status, 0);
}

static void set_up(void)
{
    shared = vp_context_new();
    assert_ok(vp_context_set(shared, "devices", "cpu"));
    assert_ok(vp_context_set(shared, "threads", "1"));
    ck_assert((expected = steps_hash(shared, NULL, WORK)));
    assert_ok(vp_context_set(shared, "threads", "4"));
    inherited = vp_pipeline_new(shared);
    last = vp_parse(inherited, WORK);
}

static void tear_down(void)
{
    vp_pipeline_free(inherited);
    vp_context_free(shared);
}

static void work_on_threads(void)
{
    const int before = entries_in("/proc/self/task");
    require(steps_hash(shared, NULL, WORK) == expected);
    require(entries_in("/proc/self/task") > before);
    require(update_hash(last) == expected);
}

/* Right after an update, the pool's threads are still taking turns with its lock. */
START_TEST(a_child_gets_threads_of_its_own)
{
    await_child(start_child(work_on_threads));
    for (int i = 0; i < 20; i++) {
        ck_assert(steps_hash(shared, NULL, WORK) == expected);
        await_child(start_child(work_on_threads));
    }
    ck_assert(update_hash(last) == expected);
}
END_TEST

static atomic_bool should_stop, went_wrong;

static void *keep_busy(void *user)
{
    (void)user;
    while (!should_stop)
        if (steps_hash(shared, NULL, WORK) != expected) went_wrong = true;
    return NULL;
}

START_TEST(other_threads_may_be_updating)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) ck_assert(pthread_create(&threads[i], NULL, keep_busy, NULL) == 0);
    for (int i = 0; i < 20; i++) await_child(start_child(work_on_threads));
    should_stop = true;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    ck_assert(!went_wrong);
}
END_TEST

static void work_on_opencl(void)
{
    require(vp_context_set(shared, "devices", "opencl") == VP_OK);
    require(update_hash(last) == expected);
    require(vp_context_counter(shared, "launches") > 0);
}

static bool blames_fork(uint64_t hash)
{
    return hash == 0 && strstr(vp_last_error(), "forked");
}

static void work_without_opencl(void)
{
    require(blames_fork(image_hash(vp_output(last))));
    require(blames_fork(update_hash(last)));
    require(blames_fork(steps_hash(shared, NULL, WORK)));
    require(blames_fork(steps_hash(NULL, NULL, WORK " device=opencl")));
    require(!vp_context_device(NULL, 1) && strstr(vp_context_device_advice(NULL), "forked"));
    require(vp_context_set(shared, "devices", "auto") == VP_OK);
    require(update_hash(last) == expected);
    /* For this, `auto` would like a GPU. */
    require(steps_hash(shared, NULL, "phantom size=64,64,64 ! bilateral sigma=1px range_sigma=1"));
}

START_TEST(opencl_serves_a_child_only_if_the_parent_has_not_started_it)
{
    ck_assert(steps_hash(shared, NULL, WORK) == expected);
    await_child(start_child(work_on_opencl));

    assert_ok(vp_context_set(shared, "devices", "opencl"));
    assert_ok(vp_update(last));
    await_child(start_child(work_without_opencl));
    ck_assert(update_hash(last) == expected);
    ck_assert(steps_hash(shared, NULL, WORK) == expected);
}
END_TEST

static const char *const paths[] = {"in.tif", "in.nii.gz", "in.mha", "dicom"};
enum { SLICES = 24 };
static uint64_t slice_hashes[SLICES];

static uint64_t slice_hash(int z)
{
    const vp_region slice = {{0, 0, z}, {DICOM_TEST_COLUMNS, DICOM_TEST_ROWS, 1, 1}};
    return vp_update_region(last, &slice) == VP_OK ? image_hash(vp_output(last)) : 0;
}

static void read_slices(void)
{
    for (int i = 0, z = getpid(); i < 4 * SLICES; i++, z += 7)
        require(slice_hash(z % SLICES) == slice_hashes[z % SLICES]);
}

START_TEST(children_read_a_file_that_their_parent_has_open)
{
    const bool is_dicom = strcmp(paths[_i], "dicom") == 0;
    ck_assert(!is_dicom || mkdir("dicom", 0700) == 0);
    for (int z = 0; z < SLICES && is_dicom; z++) {
        char path[32], position[32];
        snprintf(path, sizeof path, "dicom/%d.dcm", z);
        snprintf(position, sizeof position, "0\\0\\%d", z);
        make_dicom(path, &(dicom_spec){z, position});
    }
    ck_assert(is_dicom || steps_hash(shared, NULL, "constant size=%d,%d,%d ! noise 1 ! write %s",
                                     DICOM_TEST_COLUMNS, DICOM_TEST_ROWS, SLICES, paths[_i]));
    last = vp_read(inherited, paths[_i]);
    for (int z = 0; z < SLICES; z++) ck_assert((slice_hashes[z] = slice_hash(z)));
    pid_t children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++) children[i] = start_child(read_slices);
    for (int i = 0; i < CHILDREN; i++) await_child(children[i]);
    for (int z = 0; z < SLICES; z++) ck_assert(slice_hash(z) == slice_hashes[z]);
}
END_TEST

void add_tests(TCase *tests)
{
#ifdef __SANITIZE_THREAD__
    skip_suite("ThreadSanitizer ends a forked child that starts threads");
#endif
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_child_gets_threads_of_its_own);
    tcase_add_test(tests, other_threads_may_be_updating);
    tcase_add_loop_test(tests, children_read_a_file_that_their_parent_has_open, 0,
                        ROWS(paths) - !HAVE_DICOM);
    if (opencl_is_expected())
        tcase_add_test(tests, opencl_serves_a_child_only_if_the_parent_has_not_started_it);
    else
        puts("SKIPPED: one test, as there is no OpenCL platform");
}

/* What every Check suite shares: its main function and a scratch folder. */
#include "Testing/support.h"

#include "GPU/handles.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

enum { HANG_SECONDS = 3600 };

static char scratch[4096];
static bool shared;
static char **first_environment;

void share_process(bool share)
{
    shared = share;
}

/* PoCL takes a second to load its library of built-in functions, and drops it with the last
 * context. These contexts are never released. */
static void keep_compilers_loaded(void)
{
#ifndef VP_WITHOUT_OPENCL
    enum { MOST = 8 };
    static cl_context kept[MOST];
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    if (clGetPlatformIDs(MOST, platforms, &count) != CL_SUCCESS) return;
    for (cl_uint i = 0; i < count && i < MOST; i++) {
        cl_device_id device;
        if (!kept[i] &&
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            kept[i] = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    }
#endif
}

static void save_environment(void)
{
    size_t count = 0;
    while (environ[count]) count++;
    first_environment = calloc(count + 1, sizeof *environ);
    if (!first_environment) abort();
    memcpy(first_environment, environ, count * sizeof *environ);
}

/* Gives a test in a shared process what it would have had in its own. */
static void start_afresh(void)
{
    clearenv();
    for (char **entry = first_environment; *entry; entry++) putenv(*entry);
    alarm(HANG_SECONDS);
}

void skip_suite(const char *reason)
{
    printf("SKIPPED: %s\n", reason);
    exit(EXIT_SKIPPED);
}

bool opencl_is_expected(void)
{
    const char *ci = getenv("CI");
    if (ci && *ci) return true;
    /* A child asks, because a driver does not survive the fork that starts each test. */
    int status = 1;
    pid_t child = fork();
    if (child == 0) _exit(vp_context_device(NULL, 1) ? 0 : 1);
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return true;
    fputs("NOT TESTED, as this machine or build lacks it: OpenCL\n", stderr);
    return false;
}

const char *images_folder(void)
{
    const char *folder = getenv("VOXPIPE_IMAGES");
    if (!folder || access(folder, R_OK) != 0)
        skip_suite("the folder of real images (VOXPIPE_IMAGES) is absent");
    return folder;
}

bool testing_all(void)
{
    const char *all = getenv("VOXPIPE_TEST_ALL");
    return all && *all && strcmp(all, "0") != 0;
}

bool example_steps(const vp_filter_class *filter, const char *size, char *steps, size_t capacity)
{
    const char *example = filter->example ? filter->example : "";
    const bool takes_labels =
        strcmp(filter->name, "relabel") == 0 || strcmp(filter->name, "measure") == 0;
    const bool takes_field = strcmp(filter->name, "jacobian") == 0;
    const char *before = takes_labels ? "! threshold lower=0.1 " : takes_field ? "! gradient " : "";
    char second[128] = "";
    if (strstr(example, "@b"))
        snprintf(second, sizeof second, "phantom %s ! noise 0.05 seed=1 name=b ! ", size);
    snprintf(steps, capacity, "%s%sphantom %s ! noise 0.05 %s! %s %s", second,
             strstr(example, "@kernel") ? "constant 3,3,3 value=1 ! noise 0.1 name=kernel ! " : "",
             size, before, filter->name, example);
    return !(filter->flags & (VP_FILTER_SOURCE | VP_FILTER_WRITER | VP_FILTER_OPENCL));
}

void save_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert_msg(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

int64_t bytes_read(void)
{
    char line[64] = "";
    FILE *file = fopen("/proc/self/io", "r");
    ck_assert(file && fgets(line, sizeof line, file) && strncmp(line, "rchar:", 6) == 0);
    fclose(file);
    return strtoll(line + 6, NULL, 10);
}

static void enter_own_folder(void)
{
    if (first_environment) start_afresh();
    char folder[sizeof scratch + 8];
    snprintf(folder, sizeof folder, "%s/XXXXXX", scratch);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* Some suites replace thousands of small files, and would spend most of their time waiting for a
 * disk. */
static void prefer_memory(void)
{
    const char *folder = "/dev/shm";
    struct statvfs room;
    if (access(folder, W_OK) == 0 && statvfs(folder, &room) == 0 && !(room.f_flag & ST_NOEXEC) &&
        room.f_bavail * room.f_frsize >= (uint64_t)4 << 30)
        setenv("TMPDIR", folder, 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    /* A sanitizer or a simulator is for this program, and not for the linker that PoCL starts. */
    unsetenv("LD_PRELOAD");
    prefer_memory();
    const char *slash = strrchr(argv[0], '/'), *temporary = getenv("TMPDIR");
    Suite *suite = suite_create(slash ? slash + 1 : argv[0]);
    TCase *tests = tcase_create("all");
    /* Only a guard against hangs: a test may have many OpenCL programs to compile. */
    tcase_set_timeout(tests, HANG_SECONDS);
    tcase_add_checked_fixture(tests, enter_own_folder, NULL);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    snprintf(scratch, sizeof scratch, "%s/voxpipe-test-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch)) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(suite);
    if (shared && !getenv("CK_FORK")) srunner_set_fork_status(runner, CK_NOFORK);
    if (srunner_fork_status(runner) == CK_NOFORK) {
        keep_compilers_loaded();
        save_environment();
    }
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

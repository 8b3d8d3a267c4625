/* What every Check suite shares: its main function and a scratch folder. */
#include "Testing/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

static char scratch[4096];

void skip_suite(const char *reason)
{
    printf("SKIPPED: %s\n", reason);
    exit(EXIT_SKIPPED);
}

const char *images_folder(void)
{
    const char *folder = getenv("VOXPIPE_IMAGES");
    if (!folder || access(folder, R_OK) != 0)
        skip_suite("the folder of real images (VOXPIPE_IMAGES) is absent");
    return folder;
}

static void enter_own_folder(void)
{
    char folder[sizeof scratch + 8];
    snprintf(folder, sizeof folder, "%s/XXXXXX", scratch);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(int argc, char **argv)
{
    (void)argc;
    const char *slash = strrchr(argv[0], '/'), *temporary = getenv("TMPDIR");
    Suite *suite = suite_create(slash ? slash + 1 : argv[0]);
    TCase *tests = tcase_create("all");
    /* Only a guard against hangs: a test may have many OpenCL programs to compile. */
    tcase_set_timeout(tests, 3600);
    tcase_add_checked_fixture(tests, enter_own_folder, NULL);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    snprintf(scratch, sizeof scratch, "%s/voxpipe-test-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch)) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Whatever happens at any system call of a write, the old files or the new ones are there, whole,
 * and nothing else stays behind. */
#include "Testing/IO/files.h"
#include "Testing/Promises/tracer.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NONE, OLD, NEW, RIVAL };
enum { LONG_AGO = 1000, NOBODY = 65534 };

typedef struct layout {
    const char *path, *files[3];
    const char *far; /* this file is a link into the folder "far" */
    bool is_first;   /* there are no old files */
    bool on_network;
} layout;

static const layout layouts[] = {
    {"a.mhd", {"a.mhd", "a.raw"}},
    {"s%d.tif", {"s0.tif", "s1.tif", "s2.tif"}},
    {"a.tif", {"a.tif"}},
    {"a.nii.gz", {"a.nii.gz"}, .on_network = true},
    {"a.hdr", {"a.hdr", "a.img"}, .far = "a.img"},
    /* The rest only with VOXPIPE_TEST_ALL. */
    {"a.hdr", {"a.hdr", "a.img"}, .far = "a.hdr"},
    {"a.nhdr", {"a.nhdr", "a.raw"}, .on_network = true},
    {"s%d.png", {"s0.png", "s1.png", "s2.png"}, .far = "s2.png"},
    {"s%d.nrrd", {"s0.nrrd", "s1.nrrd", "s2.nrrd"}, .is_first = true, .on_network = true},
    {"a.hdr", {"a.hdr", "a.img"}, .is_first = true},
    {"a.mha", {"a.mha"}, .is_first = true},
};
enum { PAIR, SERIES, QUICK_LAYOUTS = 5 };

static const layout *own;

/* A set has its generation both in its headers and in its pixels, so a mixture shows. */
static const char *writing(const char *path, int generation)
{
    static char steps[128];
    snprintf(steps, sizeof steps, "constant 4,3,3 value=%d spacing=%d ! write %s type=u8",
             generation, generation, path);
    return steps;
}

static const char *reading(void)
{
    static char steps[64];
    snprintf(steps, sizeof steps, "read %s", own->path);
    return steps;
}

/* On one thread, since this process forks. */
static vp_status run(const char *steps, vp_image **result)
{
    vp_context_set(NULL, "devices", "cpu");
    vp_context_set(NULL, "threads", "1");
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *last = vp_parse(pipeline, steps);
    vp_status status = vp_update(last);
    if (result) *result = status == VP_OK ? vp_image_retain(vp_output(last)) : NULL;
    vp_pipeline_free(pipeline);
    return status;
}

static int count_matches(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    int count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}

static int count_hidden(void)
{
    return count_matches(".v*") + count_matches("far/.v*");
}

static void age(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        utimensat(AT_FDCWD, found.gl_pathv[i], (struct timespec[]){{LONG_AGO}, {LONG_AGO}}, 0);
    globfree(&found);
}

static void set_up(const layout *chosen)
{
    own = chosen;
    char far[32];
    snprintf(far, sizeof far, "far/%s", own->far ? own->far : "");
    mkdir("far", 0755);
    for (int i = 0; i < 3 && own->files[i]; i++) unlink(own->files[i]);
    unlink(far);
    ck_assert(!own->far || symlink(far, own->far) == 0);
    if (!own->is_first) assert_ok(run(writing(own->path, OLD), NULL));
    age("*");
}

/* What another program sees, which knows nothing of recovery. */
static void assert_unmixed(int at)
{
    int old = 0, fresh = 0;
    struct stat facts;
    for (int i = 0; i < 3 && own->files[i]; i++)
        if (stat(own->files[i], &facts) == 0) ++*(facts.st_mtime == LONG_AGO ? &old : &fresh);
    ck_assert_msg(!old || !fresh, "old and new files are mixed at call %d", at);
    ck_assert(old || fresh || own->files[1] || own->is_first);
}

static int generation(int at)
{
    vp_image *image = NULL;
    if (run(reading(), &image) != VP_OK) {
        ck_assert_msg(own->is_first, "at call %d: %s", at, vp_last_error());
        for (int i = 0; i < 3 && own->files[i]; i++) ck_assert(access(own->files[i], F_OK) != 0);
        return NONE;
    }
    int found = (int)vp_image_info(image)->spacing[0];
    ck_assert_msg(vp_image_info(image)->size[2] == 3, "slices are missing at call %d", at);
    unsigned char due[4 * 3 * 3];
    memset(due, found, sizeof due);
    ck_assert_msg(memcmp(vp_image_map(image, NULL, VP_READ, NULL), due, sizeof due) == 0,
                  "the pixels are not the header's at call %d", at);
    vp_image_unmap(image);
    vp_image_release(image);
    return found;
}

/* A write of any file tidies its folder. */
static void tidy_up(int at)
{
    if (count_hidden() == 0) return;
    assert_ok(run(writing(at % 2 ? "far/x.raw" : "x.raw", 1), NULL));
    assert_ok(run(writing(at % 2 ? "x.raw" : "far/x.raw", 1), NULL));
    ck_assert_msg(count_hidden() == 0, "something hidden is left at call %d", at);
    ck_assert(unlink("x.raw") == 0 && unlink("far/x.raw") == 0);
}

static void try_each_call(const layout *chosen, mishap kind)
{
    bool only_changes = !testing_all() && (chosen != layouts || kind != KILL);
    int before = chosen->is_first ? NONE : OLD, kept = 0, at = 0;
    for (bool happened = true; happened; at++) {
        set_up(chosen);
        verdict end = run_traced(writing(own->path, NEW),
                                 &(trial){kind, at, only_changes, .on_network = own->on_network});
        happened = end.happened;
        assert_unmixed(at);
        if (kind == INTERRUPT) ck_assert_int_eq(count_hidden(), 0);
        /* Recovery is by a write and by a read, in turn. */
        if (at / 2 % 2) tidy_up(at);
        int found = generation(at);
        tidy_up(at);
        ck_assert_int_eq(generation(at), found);
        /* Where not even the way back is open, the new set may be the one that is completed. */
        bool may_be_either = kind == KILL || (kind == FULL_DISK && own->files[1]);
        ck_assert_msg(found == (end.status == VP_OK ? NEW : before) ||
                          (found == NEW && may_be_either),
                      "status %d with generation %d at call %d", end.status, found, at);
        ck_assert(happened || end.status == VP_OK);
        kept += found == before;
    }
    ck_assert_int_gt(kept, 1);
    if (testing_all()) printf("%s, mishap %d: %d calls\n", own->path, kind, at - 1);
}

START_TEST(a_mishap_at_any_call_leaves_a_whole_set)
{
    static const mishap kinds[] = {KILL, FULL_DISK, BAD_CALL, INTERRUPT};
    try_each_call(&layouts[_i % ROWS(layouts)], kinds[_i / ROWS(layouts)]);
}
END_TEST

/* Kills a write before its change number `at`, and says whether that was within its commit. */
static bool kill_write(const layout *chosen, int at, trial plan)
{
    set_up(chosen);
    plan.mishap = KILL, plan.at = at, plan.only_changes = true;
    ck_assert(run_traced(writing(own->path, NEW), &plan).happened);
    return count_matches(".voxpipe-*/commit") + count_matches("far/.voxpipe-*/commit") > 0;
}

START_TEST(recovery_may_be_killed_too)
{
    int first = 0, trials = 0;
    for (; !kill_write(&layouts[_i], first, (trial){0}); first++) tidy_up(first);
    for (bool committing = true; committing; first++) {
        for (int second = 0, happened = true; happened && committing; second++, trials++) {
            tidy_up(second);
            committing = kill_write(&layouts[_i], first, (trial){0});
            happened = run_traced(reading(), &(trial){KILL, second, true}).happened;
            assert_unmixed(second);
            int found = generation(second);
            ck_assert(found == NEW || found == (own->is_first ? NONE : OLD));
        }
    }
    if (testing_all()) printf("%s: %d pairs of kills\n", own->path, trials);
}
END_TEST

/* Leaves the old s2.tif in the stage, and the other two in place. */
static void kill_within_commit(trial plan)
{
    for (int at = 0; !kill_write(&layouts[SERIES], at, plan) || access("s2.tif", F_OK) == 0; at++) {
        age(".v*/*"), age(".v*/*/*");
        tidy_up(at);
    }
}

START_TEST(recovery_spares_a_file_that_was_written_since)
{
    kill_within_commit((trial){0});
    save_text("s2.tif", "later");
    tidy_up(0);
    size_t bytes = 0;
    free(load_file("s2.tif", &bytes));
    ck_assert_uint_eq(bytes, strlen("later"));
}
END_TEST

START_TEST(a_reader_that_may_not_mend_refuses_half_a_series)
{
    umask(022);
    kill_within_commit((trial){0});
    assert_ok(run("read s0.tif confine=true", NULL));
    static const char *const steps[] = {"read . confine=true", "read s*.tif confine=true"};
    for (int i = 0; i < ROWS(steps); i++) assert_step_fails(steps[i], VP_ERR_IO, "/commit");
    ck_assert(chmod(".", 0755) == 0);
    const int other = await_steps(start_steps("read s0.tif", NOBODY));
    if (other == NOT_STARTED || geteuid() == NOBODY) {
        puts("SKIPPED: a reader who is another user, as this process cannot become one");
    } else {
        ck_assert_int_eq(other, VP_OK);
        ck_assert_int_eq(await_steps(start_steps(reading(), NOBODY)), VP_ERR_IO);
    }
    ck_assert(access("s2.tif", F_OK) != 0);
    vp_image *image = NULL;
    assert_ok(run("read f*r/../s*.tif", &image));
    vp_image_release(image);
    ck_assert(access("s2.tif", F_OK) == 0);
}
END_TEST

START_TEST(a_write_that_may_be_alive_elsewhere_is_left_until_it_is_old)
{
    const trial there = {.on_network = true, .on_other_machine = _i == 0, .without_locks = _i == 1};
    const trial here = {.on_network = true, .without_locks = _i == 1};
    kill_within_commit(there);
    ck_assert_int_eq(run_traced(writing("x.raw", 1), &here).status, VP_OK);
    trial impatient = here;
    impatient.mishap = INTERRUPT, impatient.at = 300;
    ck_assert_int_eq(run_traced(reading(), &impatient).status, VP_ERR_CANCELLED);
    ck_assert(access("s2.tif", F_OK) != 0);
    age(".v*/*"), age(".v*/*/*");
    ck_assert_int_eq(run_traced(reading(), &here).status, VP_OK);
    ck_assert_int_eq(count_hidden(), 0);

    for (int at = 0; count_matches(".v*/*/new/*") == 0; at++) kill_write(own, at, there);
    ck_assert_int_eq(run_traced(writing("x.raw", 1), &here).status, VP_OK);
    ck_assert_int_eq(count_matches(".v*/*/new/*"), 1);
    age(".v*/*"), age(".v*/*/*");
    ck_assert_int_eq(run_traced(writing("x.raw", 1), &here).status, VP_OK);
    ck_assert_int_eq(count_hidden(), 0);
}
END_TEST

static pid_t rival, witness;

static bool has_ended(pid_t process)
{
    siginfo_t facts = {0};
    waitid(P_PID, (id_t)process, &facts, WEXITED | WNOHANG | WNOWAIT);
    return facts.si_pid != 0;
}

/* They cannot end while they wait for the paused commit, so they get only a head start. */
static void start_others(void)
{
    witness = fork();
    if (witness == 0) {
        vp_image *image = NULL;
        if (run(reading(), &image) != VP_OK) _exit(!strstr(vp_last_error(), "cannot read"));
        _exit(vp_image_info(image)->size[2] != 3);
    }
    for (int i = 0; i < 20 && !has_ended(witness); i++) usleep(1000);
    rival = start_steps(writing(own->path, RIVAL), 0);
    for (int i = 0; i < 20 && !has_ended(rival); i++) usleep(1000);
}

START_TEST(two_writes_and_a_read_may_overlap_anywhere)
{
    for (int at = 0;; at++) {
        set_up(&layouts[_i]);
        verdict end = run_traced(writing(own->path, NEW), &(trial){PAUSE, at, true, start_others});
        ck_assert_msg(end.status == VP_OK, "status %d at change %d", end.status, at);
        if (!end.happened) break;
        ck_assert_int_eq(await_steps(rival), VP_OK);
        ck_assert_int_eq(await_steps(witness), 0);
        ck_assert_int_ge(generation(at), NEW);
        ck_assert_int_eq(count_hidden(), 0);
    }
}
END_TEST

START_TEST(a_kill_while_pixels_are_written_leaves_nothing)
{
    int unnamed = open(".", O_TMPFILE | O_RDWR, 0600);
    if (unnamed < 0) {
        puts("SKIPPED: one test, as this file system has no unnamed files");
        return;
    }
    close(unnamed);
    set_up(&layouts[PAIR]);
    /* The first two changes make the files, and the third comes after the last pixel. */
    verdict end = run_traced(writing(own->path, NEW), &(trial){KILL, 2, true});
    ck_assert_str_eq(end.calls, "w");
    ck_assert_int_eq(count_hidden(), 0);
    ck_assert_int_eq(count_entries("."), 3);
}
END_TEST

START_TEST(sync_puts_each_step_on_the_disk_before_the_next)
{
    /* A pair renames to enter its commit, to set aside, to put in place, and to leave. */
    static const char *const orders[][2] = {{"a.tif sync=true", "wfrf"},
                                            {"a.mhd sync=true", "wfwrfrfrfr"},
                                            {"a.tif", "wr"},
                                            {"a.mhd", "wr"}};
    assert_ok(run(writing(orders[_i][0], OLD), NULL));
    verdict end = run_traced(writing(orders[_i][0], NEW), &(trial){.on_network = true});
    ck_assert_int_eq(end.status, VP_OK);
    ck_assert_str_eq(end.calls, orders[_i][1]);
}
END_TEST

START_TEST(links_in_a_stage_are_never_followed)
{
    static const char *const places[][2] = {
        {"commit/old", "../../far"}, {"commit", "../far"}, {"x/new", "../../far"}, {"x", "../far"}};
    set_up(&layouts[PAIR]);
    char nest[32];
    snprintf(nest, sizeof nest, ".voxpipe-%d", (int)geteuid());
    save_text("far/precious", "");
    save_text("far/lock", "");
    ck_assert(mkdir("far/old", 0700) == 0 && link("far/precious", "far/old/precious") == 0);
    ck_assert(mkdir(nest, 0700) == 0 && chdir(nest) == 0);
    if (_i % 2 == 0) {
        ck_assert(mkdir(_i ? "x" : "commit", 0700) == 0);
        save_text(_i ? "x/lock" : "commit/lock", "");
    }
    ck_assert(symlink(places[_i][1], places[_i][0]) == 0 && chdir("..") == 0);
    ck_assert_int_eq(generation(0), OLD);
    assert_ok(run(writing("x.raw", 1), NULL));
    ck_assert(access("far/precious", F_OK) == 0 && access("far/old/precious", F_OK) == 0);
}
END_TEST

START_TEST(a_cancel_reaches_all_writers_or_none)
{
    const char *old = "constant 2 spacing=1 ! write a.tif ! write b.mhd ! write c.nrrd";
    const char *fresh = "constant 2 spacing=2 ! write a.tif ! write b.mhd ! write c.nrrd";
    static const char *const paths[] = {"read a.tif", "read b.mhd", "read c.nrrd"};
    int cancels = 0;
    for (int at = 0;; at++) {
        assert_ok(run(old, NULL));
        const verdict end = run_traced(fresh, &(trial){INTERRUPT, at, true});
        if (!end.happened) break;
        cancels += end.status == VP_ERR_CANCELLED;
        for (int i = 0; i < ROWS(paths); i++) {
            vp_image *image = NULL;
            assert_ok(run(paths[i], &image));
            ck_assert_msg(vp_image_info(image)->spacing[0] == (end.status == VP_OK ? 2 : 1),
                          "%s: status %d at change %d", paths[i], end.status, at);
            vp_image_release(image);
        }
    }
    ck_assert_int_gt(cancels, 0);
}
END_TEST

START_TEST(a_file_that_a_sticky_folder_guards_is_refused_before_any_is_replaced)
{
    umask(0);
    ck_assert(chmod(".", 01777) == 0);
    save_text("theirs.tif", "");
    const int status =
        await_steps(start_steps("constant 2 ! write mine.tif ! write theirs.tif", NOBODY));
    if (status == NOT_STARTED || geteuid() == NOBODY) {
        puts("SKIPPED: a writer who is another user, as this process cannot become one");
        return;
    }
    ck_assert_int_eq(status, VP_ERR_IO);
    ck_assert_int_eq(count_entries("."), 1);
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(await_steps(start_steps("constant 2 ! write mine.tif", NOBODY)), VP_OK);
    assert_ok(run("constant 2 ! write mine.tif", NULL));
}
END_TEST

START_TEST(two_files_of_a_series_may_not_be_one)
{
    ck_assert(symlink("s0.tif", "s1.tif") == 0);
    assert_step_fails(writing("s%d.tif", NEW), VP_ERR_IO, "lead to one");
    ck_assert_int_eq(count_entries("."), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    require_tracing();
    bool all = testing_all();
    int count = all ? ROWS(layouts) : QUICK_LAYOUTS;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int kind = 0; kind < 4; kind++)
        tcase_add_loop_test(tests, a_mishap_at_any_call_leaves_a_whole_set, kind * ROWS(layouts),
                            kind * ROWS(layouts) + (all || kind == 0 ? count : 1));
    for (int i = 0; all && i < count; i++)
        if (layouts[i].files[1]) tcase_add_loop_test(tests, recovery_may_be_killed_too, i, i + 1);
    tcase_add_test(tests, a_cancel_reaches_all_writers_or_none);
    tcase_add_test(tests, a_file_that_a_sticky_folder_guards_is_refused_before_any_is_replaced);
    tcase_add_test(tests, recovery_spares_a_file_that_was_written_since);
    tcase_add_test(tests, a_reader_that_may_not_mend_refuses_half_a_series);
    tcase_add_loop_test(tests, a_write_that_may_be_alive_elsewhere_is_left_until_it_is_old, 0, 2);
    tcase_add_loop_test(tests, two_writes_and_a_read_may_overlap_anywhere, 0, all ? 8 : 1);
    if (!all) tcase_add_loop_test(tests, two_writes_and_a_read_may_overlap_anywhere, 4, 6);
    tcase_add_test(tests, a_kill_while_pixels_are_written_leaves_nothing);
    tcase_add_loop_test(tests, sync_puts_each_step_on_the_disk_before_the_next, 0, 4);
    tcase_add_loop_test(tests, links_in_a_stage_are_never_followed, 0, 4);
    tcase_add_test(tests, two_files_of_a_series_may_not_be_one);
}

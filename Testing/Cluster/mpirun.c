/* The command under mpirun, with local ranks that talk through shared memory. */
#include "Testing/Command/shell.h"

#include <stdio.h>
#include <stdlib.h>

#define LAUNCH                                                                                     \
    MPIRUN " --oversubscribe --allow-run-as-root --bind-to none --quiet --mca pml ob1 --mca btl "  \
           "self,vader --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0"

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

/* The time step earns a warning on every rank. A halo is too large to be sent eagerly. */
static const char steps[] =
    "read ../in.tif name=a ! gaussian sigma=1px ! statistics ! histogram bins=8 percentiles=50 ! "
    "anisotropic_diffusion iterations=2 ! write smooth.nii ! otsu ! label ! write labels.tif ! "
    "@a ! curvature_flow iterations=2 time_step=0.3 ! write slice%02d.png type=u8 ! "
    "phantom_projections views=16 size=24,24,9 ! fbp ! write volume.nrrd";

START_TEST(the_ranks_do_what_one_process_does)
{
    save_text("steps", steps);
    ending alone =
        shell_run("voxpipe run phantom size=70,50,13 ! noise sigma=0.3 ! write in.tif && "
                  "mkdir alone ranks && cd alone && voxpipe run -f ../steps");
    ck_assert_msg(alone.status == 0, "%s", alone.err);
    ck_assert_int_eq(count_of(alone.err, "warning"), 1);
    char *out = strdup(alone.out), *err = strdup(alone.err);
    ending ranks = shell_run("cd ranks && " LAUNCH " -n %d voxpipe run -f ../steps", _i);
    ck_assert_msg(ranks.status == 0, "%s", ranks.err);
    ck_assert_str_eq(ranks.out, out);
    ck_assert_str_eq(ranks.err, err);
    shell_output("diff -r alone ranks");
    free(out);
    free(err);
}
END_TEST

static const struct {
    const char *line;
    int status;
    const char *said_once;
} failures[] = {
    {"-n 3 voxpipe run phantom size=8 ! gausian sigma=1 ! statistics", 2, "'gaussian'"},
    {"-n 2 voxpipe run phantom size=8 ! fft ! write out.tif", 1, "cannot be divided among ranks"},
    /* Only rank 1 sees the damage, while rank 0 has hours of work ahead. */
    {"-n 2 voxpipe run --memory 32M read in%d.png ! write out.tif ! resample size=256,256,400000 ! "
     "bilateral sigma=2px range_sigma=9 ! statistics",
     1, "rank 1: read: "},
    /* The rest are not in the default sample. */
    {"-n 1 voxpipe run phantom size=8 ! statistics : -n 1 voxpipe run -f none", 1, "\"none\""},
    {"-n 1 voxpipe run phantom size=8 ! statistics : -n 1 voxpipe run phantom size=9 ! statistics",
     1, "must run one pipeline"},
    {"-n 1 voxpipe run phantom size=8 ! statistics : -n 1 voxpipe run --explain phantom size=8 ! "
     "statistics",
     2, "different options"},
    {"-n 2 voxpipe run --repeat 2 phantom size=8 ! statistics", 2, "--repeat is for a single"},
    {"-n 2 voxpipe run -f -", 2, "give -f a file"},
    {"-n 2 voxpipe run --thread 2 phantom size=8 ! statistics", 2, "--threads?"},
};

START_TEST(a_failure_is_told_once_and_the_old_file_stays)
{
    shell_output("voxpipe run phantom size=64,64,8 ! noise sigma=50 ! write in%%d.png type=u8 && "
                 "echo damage | dd of=in5.png bs=1 seek=400 conv=notrunc && echo old >out.tif");
    ending end = shell_run(LAUNCH " %s", failures[_i].line);
    ck_assert_msg(end.status == failures[_i].status && count_of(end.err, "voxpipe: ") == 1 &&
                      strstr(end.err, failures[_i].said_once) && !*end.out,
                  "gave %d: %.900s", end.status, end.err);
    ck_assert_str_eq(shell_output("cat out.tif; ls -A | grep -v png"), "old\nout.tif\n");
}
END_TEST

/* The next write clears away what a killed rank 0 has left. */
START_TEST(a_killed_rank_ends_the_job)
{
    save_text("rank", "echo $$ >pid$OMPI_COMM_WORLD_RANK\n"
                      "exec voxpipe run phantom size=32 ! curvature_flow iterations=1000000 ! "
                      "write out/a.tif\n");
    ending end =
        shell_run("mkdir out; echo old >out/a.tif; " LAUNCH " -n 2 sh rank & "
                  "until [ -s out/.voxpipe-*/*/new/a.tif ] || ! kill -0 $!; do sleep 0.05; "
                  "done; kill -KILL $(cat pid%d); wait $!",
                  _i);
    ck_assert_int_eq(end.status, 128 + 9);
    ck_assert_str_eq(shell_output("cat out/*"), "old\n");
    ck_assert_str_eq(shell_output("voxpipe run phantom size=4 ! write out/a.tif && ls -A out"),
                     "a.tif\n");
}
END_TEST

/* These need no launcher, only its variable. */
static const expectation without_module[] = {
    {"mkdir bin lib && cp " PROGRAM_FOLDER "/voxpipe bin && cp -P " LIBRARY_FOLDER
     "/libvoxpipe.so* lib && SLURM_STEP_NUM_TASKS=4 LD_LIBRARY_PATH=lib:$LD_LIBRARY_PATH "
     "bin/voxpipe run phantom "
     "size=8 ! statistics",
     1, NULL, "one of 4 ranks, but the MPI module cannot be loaded"},
    {"OMPI_COMM_WORLD_SIZE=4 VOXPIPE_ALONE=1 voxpipe run phantom size=8 ! fft ! statistics", 0,
     "statistics", NULL},
    {"SLURM_NTASKS=4 LD_DEBUG=libs voxpipe run phantom size=8 ! statistics 2>&1 | grep -c "
     "'libmpi\\|voxpipe-mpi'",
     1, "0", NULL},
};

START_TEST(mpi_is_loaded_only_for_ranks)
{
    shell_check(&without_module[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    const bool all = testing_all();
    /* Open MPI leaks, from modules that it has unloaded by then. The suite `ranks` finds ours. */
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
    tcase_add_loop_test(tests, the_ranks_do_what_one_process_does, 1, all ? 9 : 5);
    tcase_add_loop_test(tests, a_failure_is_told_once_and_the_old_file_stays, 0,
                        all ? ROWS(failures) : 3);
    tcase_add_loop_test(tests, a_killed_rank_ends_the_job, all ? 0 : 1, 2);
    tcase_add_loop_test(tests, mpi_is_loaded_only_for_ranks, 0, ROWS(without_module));
}

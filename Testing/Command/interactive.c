/* The command while it runs: the progress bar on a terminal, and signals. */
#include "Testing/Command/shell.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Minutes of work. The last step is unused, and the warning about that shows that the work has
 * begun. */
#define LONG_RUN                                                                                   \
    "exec voxpipe run --devices cpu --threads 1 phantom 256,256 ! anisotropic_diffusion "          \
    "iterations=1000000 ! write a.tif ! median"

typedef struct session {
    pid_t process;
    int reader;
    size_t length;
    char seen[1 << 16]; /* stdout and stderr together */
} session;

static void start_on_terminal(session *run, const char *line, unsigned short columns)
{
    run->length = 0;
    run->reader = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert(run->reader >= 0 && grantpt(run->reader) == 0 && unlockpt(run->reader) == 0);
    int terminal = open(ptsname(run->reader), O_RDWR | O_NOCTTY);
    ck_assert_int_eq(ioctl(terminal, TIOCSWINSZ, &(struct winsize){24, columns}), 0);
    run->process = shell_start(line, terminal, terminal);
    close(terminal);
}

static void start_on_pipe(session *run, const char *line)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    run->length = 0;
    run->reader = ends[0];
    run->process = shell_start(line, ends[1], ends[1]);
    close(ends[1]);
}

static bool read_more(session *run)
{
    char chunk[4096];
    ssize_t count = read(run->reader, chunk, sizeof chunk);
    for (ssize_t i = 0; i < count && run->length + 1 < sizeof run->seen; i++)
        run->seen[run->length++] = chunk[i];
    run->seen[run->length] = '\0';
    return count > 0;
}

static void await(session *run, const char *part)
{
    while (!strstr(run->seen, part))
        ck_assert_msg(read_more(run), "it ended without \"%s\": %.1000s", part, run->seen);
}

static int finish(session *run)
{
    while (read_more(run)) continue;
    close(run->reader);
    return shell_wait(run->process);
}

static const unsigned short widths[] = {80, 20};

START_TEST(bar_fits_the_terminal_and_is_erased)
{
    static session run;
    start_on_terminal(&run, LONG_RUN, widths[_i]);
    await(&run, widths[_i] == 80 ? "] anisotropic_diffusion" : "% [");
    kill(run.process, SIGINT);
    ck_assert_int_eq(finish(&run), -SIGINT);

    /* Replays the bar's line up to the message that takes its place. */
    char line[256] = "";
    const char *at = strstr(run.seen, "\n\r"), *message = strstr(run.seen, "\rvoxpipe: ");
    ck_assert_msg(at && message, "%.1000s", run.seen);
    int column = 0;
    for (at++; at < message; at++) {
        if (*at == '\r')
            column = 0;
        else
            line[column++] = *at;
        ck_assert_int_lt(column, widths[_i]);
    }
    ck_assert_uint_eq(strspn(line, " "), strlen(line));
    assert_contains(message, "cancelled");
}

START_TEST(short_run_draws_no_bar)
{
    /* On a busy machine any one run can be held up for long enough to earn a bar. */
    static session run;
    int tries = 0;
    do {
        start_on_terminal(&run, "voxpipe run phantom 8 ! median ! write a.tif", 80);
        ck_assert_int_eq(finish(&run), 0);
    } while (run.length > 0 && ++tries < 20);
    ck_assert_str_eq(run.seen, "");
}

START_TEST(no_bar_goes_into_a_pipe)
{
    /* The run on the pipe starts first, so it is due a bar once the other has drawn a few. */
    static session piped, watched;
    start_on_pipe(&piped, LONG_RUN);
    await(&piped, "warning");
    start_on_terminal(&watched, LONG_RUN, 80);
    for (int bars = 0; bars < 3; bars++) {
        await(&watched, "%");
        watched.seen[watched.length = 0] = '\0';
    }
    kill(piped.process, SIGTERM);
    kill(watched.process, SIGTERM);
    ck_assert_int_eq(finish(&piped), -SIGTERM);
    ck_assert_int_eq(finish(&watched), -SIGTERM);
    ck_assert_ptr_null(strchr(piped.seen, '\r'));
}

START_TEST(help_fits_the_terminal)
{
    static session run;
    start_on_terminal(&run, "voxpipe filters", 50);
    ck_assert_int_eq(finish(&run), 0);
    assert_contains(run.seen, "\ngaussian ");
    for (const char *at = run.seen; *(at += strspn(at, "\r\n")); at += strcspn(at, "\r\n"))
        ck_assert_uint_le(strcspn(at, "\r\n"), 50);
}

static const struct {
    const char *line;
    int sent[2], ends_by;
} signals[] = {
    {LONG_RUN, {SIGINT}, SIGINT},
    {LONG_RUN, {SIGTERM}, SIGTERM},
    {LONG_RUN, {SIGHUP}, SIGHUP},
    {LONG_RUN " --report r", {SIGTERM, SIGTERM}, SIGTERM},
    {"trap '' HUP; " LONG_RUN, {SIGHUP, SIGINT}, SIGINT},
    {"exec voxpipe run --repeat 1000000 phantom 64 ! statistics ! median", {SIGINT}, SIGINT},
};

START_TEST(signal_leaves_the_old_output)
{
    static session run;
    shell_output("echo old >a.tif");
    start_on_pipe(&run, signals[_i].line);
    await(&run, "warning");
    for (int i = 0; i < 2 && signals[_i].sent[i]; i++) kill(run.process, signals[_i].sent[i]);
    ck_assert_int_eq(finish(&run), -signals[_i].ends_by);
    assert_contains(run.seen, "cancelled");
    const char *left = shell_output("ls -A; cat a.tif");
    ck_assert_str_eq(left, "a.tif\nold\n");
}

/* The first file is a single pixel, and the others take minutes. */
START_TEST(signal_ends_a_batch_and_leaves_what_is_done)
{
    static session run;
    shell_output(
        "mkdir in out && echo old >out/b.nrrd && voxpipe run constant 1 ! write in/a.nrrd ! "
        "phantom 512,512 ! write in/b.nrrd ! write in/c.nrrd ! write in/d.nrrd");
    start_on_pipe(&run, "exec voxpipe run --each in --devices cpu --threads 2 read {} ! "
                        "anisotropic_diffusion 20000 ! statistics ! write out/{name}");
    await(&run, "in/a.nrrd");
    kill(run.process, SIGINT);
    ck_assert_int_eq(finish(&run), -SIGINT);
    assert_contains(run.seen, "cancelled, with 1 of 4 files done");
    const char *left = shell_output("ls -A out; cat out/b.nrrd");
    ck_assert_str_eq(left, "a.nrrd\nb.nrrd\nold\n");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bar_fits_the_terminal_and_is_erased, 0, ROWS(widths));
    tcase_add_test(tests, short_run_draws_no_bar);
    tcase_add_test(tests, no_bar_goes_into_a_pipe);
    tcase_add_test(tests, signal_ends_a_batch_and_leaves_what_is_done);
    tcase_add_test(tests, help_fits_the_terminal);
    tcase_add_loop_test(tests, signal_leaves_the_old_output, 0, ROWS(signals));
}

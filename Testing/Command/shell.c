/* Runs the built programs as a user does, from a shell that has them on its PATH. */
#include "Testing/Command/shell.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE_BYTES = 8192, CANNOT_START = 127 };

/* Takes away whatever of the tester's own set-up would change a result. */
static _Noreturn void become_shell(const char *line, int out, int err)
{
    static const char *const variables[] = {"VOXPIPE_DEVICES", "VOXPIPE_SIMD", "COLUMNS"};
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (int i = 0; i < ROWS(variables); i++) unsetenv(variables[i]);
    for (int i = 0; i < ROWS(signals); i++) signal(signals[i], SIG_DFL);
    unsetenv("LC_ALL");
    setenv("LC_COLLATE", "C", 1); /* for the order of ls */
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    execl("/bin/sh", "sh", "-c", "PATH=\"$1:$PATH\"; eval \"$2\"", "sh", PROGRAM_FOLDER, line,
          (char *)NULL);
    _exit(CANNOT_START);
}

pid_t shell_start(const char *line, int out, int err)
{
    pid_t process = fork();
    if (process == 0) become_shell(line, out, err);
    ck_assert_int_gt(process, 0);
    return process;
}

int shell_wait(pid_t process)
{
    int status;
    ck_assert_int_eq(waitpid(process, &status, 0), process);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* Closes the file, and replaces *text with what it holds. */
static const char *take_text(FILE *file, char **text)
{
    size_t size = (size_t)lseek(fileno(file), 0, SEEK_END);
    free(*text);
    *text = calloc(size + 1, 1);
    ck_assert(*text && pread(fileno(file), *text, size, 0) == (ssize_t)size);
    fclose(file);
    return *text;
}

static ending run_line(const char *line)
{
    static char *out_text, *err_text;
    FILE *out = tmpfile(), *err = tmpfile();
    ck_assert(out && err);
    int status = shell_wait(shell_start(line, fileno(out), fileno(err)));
    return (ending){status, take_text(out, &out_text), take_text(err, &err_text)};
}

ending shell_run(const char *format, ...)
{
    char line[LINE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    return run_line(line);
}

const char *shell_output(const char *format, ...)
{
    char line[LINE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    ending end = run_line(line);
    ck_assert_msg(end.status == 0, "%s\ngave %d: %.800s", line, end.status, end.err);
    return end.out;
}

static bool shows(const char *text, const char *part)
{
    return part ? strstr(text, part) != NULL : *text == '\0';
}

void shell_check(const expectation *expected)
{
    ending end = run_line(expected->line);
    ck_assert_msg(end.status == expected->status && shows(end.out, expected->out) &&
                      shows(end.err, expected->err),
                  "%s\ngave %d\nstdout: %.800s\nstderr: %.800s", expected->line, end.status,
                  end.out, end.err);
}

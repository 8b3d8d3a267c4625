/* Runs the built programs as a user does, from a shell that has them on its PATH. */
#ifndef VP_TESTING_COMMAND_SHELL_H
#define VP_TESTING_COMMAND_SHELL_H

#include "Testing/support.h"

#include <sys/types.h>

typedef struct ending {
    int status;            /* the exit status, or minus the signal */
    const char *out, *err; /* valid until the next shell_run() */
} ending;

/* Starts the line with its output going to those descriptors. */
pid_t shell_start(const char *line, int out, int err);
/* Waits for it, and gives the status of an `ending`. */
int shell_wait(pid_t process);

ending shell_run(const char *format, ...) VP_PRINTF(1, 2);
/* Asserts success, and gives stdout. */
const char *shell_output(const char *format, ...) VP_PRINTF(1, 2);

typedef struct expectation {
    const char *line;
    int status;
    /* A part of what is printed. NULL: nothing at all; "": anything. */
    const char *out, *err;
} expectation;

void shell_check(const expectation *expected);

#endif

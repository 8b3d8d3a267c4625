/* Runs a pipeline in a traced process, to which something happens at one of its system calls. */
#ifndef VP_TESTING_PROMISES_TRACER_H
#define VP_TESTING_PROMISES_TRACER_H

#include "Testing/support.h"

#include <sys/types.h>

typedef enum mishap {
    NOTHING,
    KILL,      /* SIGKILL, before the call */
    INTERRUPT, /* SIGINT, whose handler cancels the pipeline */
    BAD_CALL,  /* the call fails with EIO */
    FULL_DISK, /* from then on, all that need room fail with ENOSPC */
    PAUSE      /* `meanwhile` is called */
} mishap;

typedef struct trial {
    mishap mishap;
    int at;            /* the call's number, from 0; failures count only calls about files */
    bool only_changes; /* count only the calls that can change a folder */
    void (*meanwhile)(void);
    /* What the process finds around it. A network has no unnamed files, and is not local. */
    bool on_network, on_other_machine, without_locks;
} trial;

typedef struct verdict {
    bool happened;
    int status; /* the vp_status, or -1 if it was killed */
    /* A letter for each run of calls: w writes, f syncs, l links and r renames. */
    char calls[256];
} verdict;

/* For add_tests(): skips the suite where processes cannot be traced. */
void require_tracing(void);
verdict run_traced(const char *steps, const trial *plan);

/* The same without tracing, as `user` unless that is 0. The result is a vp_status, or NOT_STARTED
 * if this process may not become that user. */
enum { NOT_STARTED = 99 };
pid_t start_steps(const char *steps, uid_t user);
int await_steps(pid_t process);

#endif

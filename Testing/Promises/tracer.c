/* Stepping through a process's system calls with ptrace. */
#include "Testing/Promises/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static vp_pipeline *running;

static void cancel(int number)
{
    (void)number;
    vp_pipeline_cancel(running);
}

static pid_t start(const char *steps, uid_t user, bool traced)
{
    pid_t process = fork();
    if (process != 0) return process;
    if (user && (setgid(user) != 0 || setuid(user) != 0)) _exit(NOT_STARTED);
    vp_context *context = vp_context_new();
    vp_context_set(context, "devices", "cpu");
    vp_context_set(context, "threads", "1");
    running = vp_pipeline_new(context);
    vp_filter *last = vp_parse(running, steps);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel, .sa_flags = SA_RESTART}, NULL);
    if (traced && (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0 || raise(SIGSTOP) != 0))
        _exit(NOT_STARTED);
    _exit((int)vp_update(last));
}

pid_t start_steps(const char *steps, uid_t user)
{
    return start(steps, user, false);
}

int await_steps(pid_t process)
{
    int state = 0;
    ck_assert(waitpid(process, &state, 0) == process && WIFEXITED(state));
    return WEXITSTATUS(state);
}

#if defined(__linux__) && defined(__x86_64__)

typedef struct call {
    long number;
    bool changes, needs_room;
    char letter;
} call;

static const call file_calls[] = {
    {SYS_pwrite64, false, true, 'w'},
    {SYS_fsync, false, false, 'f'},
    {SYS_linkat, true, true, 'l'},
    {SYS_renameat, true, true, 'r'},
    {SYS_mkdirat, true, true},
    {SYS_unlinkat, true},
    {SYS_unlink, true},
    {SYS_openat},
    {SYS_close},
    {SYS_pread64},
    {SYS_getdents64},
    {SYS_newfstatat},
    {SYS_fstat},
    {SYS_access},
    {SYS_faccessat},
    {SYS_faccessat2},
    {SYS_readlink},
    {SYS_flock},
    {SYS_fchown},
    {SYS_fchmod},
};

static call classify(const struct user_regs_struct *registers)
{
    long number = (long)registers->orig_rax;
    if (number == SYS_openat && registers->rdx & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)))
        return (call){number, true, true};
    for (int i = 0; i < ROWS(file_calls); i++)
        if (file_calls[i].number == number) return file_calls[i];
    return (call){-1};
}

static int error_of_setting(const trial *plan, const struct user_regs_struct *registers)
{
    switch (registers->orig_rax) {
    case SYS_openat:
        return plan->on_network && (registers->rdx & O_TMPFILE) == O_TMPFILE ? EOPNOTSUPP : 0;
    case SYS_fstatfs: return plan->on_network ? ENOSYS : 0;
    case SYS_uname: return plan->on_other_machine ? ENOSYS : 0;
    case SYS_flock: return plan->without_locks ? ENOLCK : 0;
    default: return 0;
    }
}

/* Gives the error with which the call is to fail, or 0. */
static int on_entry(pid_t process, const trial *plan, const struct user_regs_struct *registers,
                    int *count, verdict *result)
{
    call made = classify(registers);
    size_t length = strlen(result->calls);
    if (made.letter && length + 1 < sizeof result->calls &&
        (length == 0 || result->calls[length - 1] != made.letter))
        result->calls[length] = made.letter;
    bool counts = plan->mishap == FULL_DISK  ? made.needs_room
                  : plan->only_changes       ? made.changes
                  : plan->mishap == BAD_CALL ? made.number >= 0
                                             : plan->mishap != NOTHING;
    bool now = counts && (*count)++ == plan->at;
    result->happened |= now;
    if (now && plan->mishap == KILL) kill(process, SIGKILL);
    if (now && plan->mishap == INTERRUPT) kill(process, SIGINT);
    if (now && plan->mishap == PAUSE) plan->meanwhile();
    if (now && plan->mishap == BAD_CALL) return EIO;
    if (counts && result->happened && plan->mishap == FULL_DISK) return ENOSPC;
    return error_of_setting(plan, registers);
}

/* The last argument of ptrace() is a number here, in the place of a pointer. */
static long request(int what, pid_t process, long number)
{
    return syscall(SYS_ptrace, what, process, 0L, number);
}

verdict run_traced(const char *steps, const trial *plan)
{
    pid_t process = start(steps, 0, true);
    verdict result = {0};
    int state = 0, count = 0, error = 0, passed_on = 0;
    bool entering = true;
    waitpid(process, &state, 0);
    request(PTRACE_SETOPTIONS, process, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
    while (WIFSTOPPED(state)) {
        request(PTRACE_SYSCALL, process, passed_on);
        if (waitpid(process, &state, 0) != process || !WIFSTOPPED(state)) break;
        passed_on = WSTOPSIG(state) == (SIGTRAP | 0x80) ? 0 : WSTOPSIG(state);
        if (passed_on) continue;
        struct user_regs_struct registers = {0};
        if (entering || error) ptrace(PTRACE_GETREGS, process, NULL, &registers);
        if (entering) error = on_entry(process, plan, &registers, &count, &result);
        /* No call has the number -1, so nothing is done before the error is put in. */
        *(entering ? &registers.orig_rax : &registers.rax) = entering ? -1 : -error;
        if (error) ptrace(PTRACE_SETREGS, process, NULL, &registers);
        entering = !entering;
    }
    ck_assert_msg(WIFEXITED(state) || WTERMSIG(state) == SIGKILL, "it crashed at %d", plan->at);
    result.status = WIFEXITED(state) ? WEXITSTATUS(state) : -1;
    return result;
}

void require_tracing(void)
{
    pid_t process = fork();
    if (process == 0) _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0);
    int state = 1;
    if (waitpid(process, &state, 0) != process || state != 0) skip_suite("ptrace is not allowed");
}

#else

verdict run_traced(const char *steps, const trial *plan)
{
    (void)steps, (void)plan;
    return (verdict){0};
}

void require_tracing(void)
{
    skip_suite("the tracer needs Linux on x86-64");
}

#endif

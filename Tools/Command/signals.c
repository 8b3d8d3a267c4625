/* Turns Ctrl-C, SIGTERM and SIGHUP into a cancellation, so that writers can clean up. */
#include "signals.h"

#include "command.h"
#include "progress.h"

#include <signal.h>
#include <stdatomic.h>

/* A further signal ends the process at once, unless it comes this soon after the first:
 * timeout(1), for one, sends each of its signals twice. */
enum { PATIENCE_MS = 1000 };

/* Atomic, since any of the library's threads may run the handler. */
static _Atomic(vp_pipeline *const *) running;
static atomic_size_t running_count;
static atomic_int caught;
static atomic_llong first_ms;

static void end_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void handle(int number)
{
    long long now_ms = (long long)clock_ms(), earlier_ms = 0;
    if (!atomic_compare_exchange_strong(&first_ms, &earlier_ms, now_ms) &&
        now_ms - earlier_ms > PATIENCE_MS)
        end_by(number);
    caught = number;
    vp_pipeline *const *pipelines = running;
    for (size_t i = 0; pipelines && i < running_count; i++) vp_pipeline_cancel(pipelines[i]);
}

void signals_cancel(vp_pipeline *const *pipelines, size_t count)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    running = pipelines;
    running_count = count;
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART}, before;
    sigemptyset(&action.sa_mask);
    /* One that the parent ignores, as nohup does, stays ignored. */
    for (size_t i = 0; count > 0 && i < COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

bool signals_caught(void)
{
    return caught != 0;
}

void signals_pass_on(void)
{
    if (caught) end_by(caught);
}

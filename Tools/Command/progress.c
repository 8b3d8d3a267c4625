/* The progress bar. It needs nothing of the terminal but a carriage return. */
#include "progress.h"

#include "terminal.h"

#include <time.h>
#include <unistd.h>

enum { QUIET_MS = 300, REDRAW_MS = 80, BAR_COLUMNS = 30 };

static struct {
    bool enabled;
    double next_ms;
    int columns; /* of what is on the screen */
} bar;

double clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void progress_start(void)
{
    bar.enabled = isatty(STDERR_FILENO);
    bar.next_ms = clock_ms() + QUIET_MS;
}

static bool in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void progress_show(const char *label, double fraction)
{
    if (!bar.enabled || fraction >= 1 || clock_ms() < bar.next_ms) return;
    bar.next_ms = clock_ms() + REDRAW_MS;
    if (in_background()) return;

    char filling[BAR_COLUMNS + 1] = "", line[128];
    for (int i = 0; i < BAR_COLUMNS; i++) filling[i] = i + 1 <= fraction * BAR_COLUMNS ? '#' : '.';
    int length =
        snprintf(line, sizeof line, "%3d%% [%s] %.60s", (int)(100 * fraction), filling, label);
    /* Padding covers a longer line before it. A line that wrapped could not be overwritten. */
    int room = terminal_width(stderr) - 1;
    if (length > bar.columns) bar.columns = length;
    if (bar.columns > room) bar.columns = room;
    fprintf(stderr, "\r%-*.*s", bar.columns, bar.columns, line);
}

void progress_erase(void)
{
    /* Two more columns cover the terminal's echo of Ctrl-C, where there is room for them. */
    int room = terminal_width(stderr) - 1;
    if (bar.columns > 0)
        fprintf(stderr, "\r%*s\r", bar.columns + 2 < room ? bar.columns + 2 : room, "");
    bar.columns = 0;
}

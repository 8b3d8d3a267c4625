/* What `run` says about its work: the measurements, and the report of what it cost. */
#ifndef VP_COMMAND_REPORT_H
#define VP_COMMAND_REPORT_H

#include "command.h"

#include <stdio.h>

typedef struct timings {
    double total_ms;
    size_t repeats;
    double *host_to_host_ms, *compute_ms; /* one for each repeat; NULL without --repeat */
} timings;

/* A line of JSON for each step that has numbers or tables. Unless NULL, `file` is its first key. */
void report_measurements(vp_pipeline *pipeline, FILE *stream, const char *file,
                         vp_warning_callback *warn, void *user);

/* Finds out whether `path` could be written, and leaves it as it was. "-" is stdout. */
outcome report_check(const char *path);
outcome report_write(const char *path, vp_pipeline *pipeline, const timings *times);

#endif

/* `run --trace`: a timeline in the Trace Event format, which Perfetto opens. */
#ifndef VP_COMMAND_TRACE_H
#define VP_COMMAND_TRACE_H

#include "command.h"
#include "json.h"

typedef struct trace {
    json out;
    const char *path;
    char tracks[64][32]; /* the names of those that have appeared */
    int track_count;
} trace;

/* From now on the pipeline's spans go to the file. */
outcome trace_open(trace *timeline, const char *path, vp_pipeline *pipeline);
/* Accepts one that is all zeros. */
outcome trace_close(trace *timeline);

#endif

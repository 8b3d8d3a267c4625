/* `run --trace`: a timeline in the Trace Event format, with a track for each device. */
#include "trace.h"

#include <errno.h>
#include <string.h>

static void begin_event(json *out, const char *name, const char *phase, int track)
{
    json_begin_object(out, NULL);
    json_text(out, "name", name);
    json_text(out, "ph", phase);
    json_integer(out, "pid", 1);
    json_integer(out, "tid", track + 1);
}

static int track_of(trace *timeline, const vp_span *span)
{
    const int most = sizeof timeline->tracks / sizeof *timeline->tracks;
    char name[sizeof *timeline->tracks];
    if (span->lane == 0)
        snprintf(name, sizeof name, "%s #%d", span->device, span->place + 1);
    else
        snprintf(name, sizeof name, "%s #%d, lane %d", span->device, span->place + 1,
                 (int)span->lane);
    int track = 0;
    while (track < timeline->track_count && strcmp(timeline->tracks[track], name) != 0) track++;
    if (track < timeline->track_count || track == most) return track;
    memcpy(timeline->tracks[timeline->track_count++], name, sizeof name);
    begin_event(&timeline->out, "thread_name", "M", track);
    json_begin_object(&timeline->out, "args");
    json_text(&timeline->out, "name", name);
    json_end_object(&timeline->out);
    json_end_object(&timeline->out);
    return track;
}

static void add_span(void *user, const vp_span *span)
{
    trace *timeline = user;
    json *out = &timeline->out;
    begin_event(out, span->is_transfer ? "transfer" : vp_filter_kind(span->filter), "X",
                track_of(timeline, span));
    json_number(out, "ts", (double)span->start_ns / 1e3);
    json_number(out, "dur", (double)(span->end_ns - span->start_ns) / 1e3);
    json_end_object(out);
}

outcome trace_open(trace *timeline, const char *path, vp_pipeline *pipeline)
{
    if (strcmp(path, "-") == 0) return complain(WRONG_USAGE, "--trace needs a file");
    timeline->path = path;
    timeline->out.stream = fopen(path, "w");
    if (!timeline->out.stream)
        return complain(FAILURE, "cannot write \"%s\": %s", path, strerror(errno));
    json_begin_object(&timeline->out, NULL);
    json_begin_list(&timeline->out, "traceEvents");
    vp_pipeline_on_span(pipeline, add_span, timeline);
    return SUCCESS;
}

outcome trace_close(trace *timeline)
{
    FILE *stream = timeline->out.stream;
    if (!stream) return SUCCESS;
    json_end_list(&timeline->out);
    json_end_object(&timeline->out);
    bool failed = ferror(stream);
    failed |= fclose(stream) != 0;
    return failed ? complain(FAILURE, "cannot write \"%s\": %s", timeline->path, strerror(errno))
                  : SUCCESS;
}

/* `voxpipe run`: builds a pipeline from words or a file, and updates it. */
#include "clashes.h"
#include "command.h"
#include "progress.h"
#include "report.h"
#include "signals.h"
#include "trace.h"
#include "warnings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    DEVICES,
    THREADS,
    MEMORY,
    DEVICE_MEMORY,
    REPORT,
    REPEAT,
    EXPLAIN,
    TRACE,
    PLUGIN,
    PIPELINE_FILE
};
enum { MOST_REPEATS = 1000000, LONGEST_FILE_MIB = 4 };

static outcome parse_stream(vp_pipeline *pipeline, FILE *stream, const char *path)
{
    const size_t most = (size_t)LONGEST_FILE_MIB << 20;
    char *text = malloc(most + 1);
    if (!text) return complain(FAILURE, "out of memory");
    size_t length = fread(text, 1, most + 1, stream);
    outcome result = SUCCESS;
    if (ferror(stream)) {
        result = complain(FAILURE, "cannot read \"%s\": %s", path, strerror(errno));
    } else if (memchr(text, '\0', length)) {
        result = complain(WRONG_USAGE,
                          "%s: this is not pipeline text, or it is in UTF-16 and "
                          "must be saved as UTF-8",
                          path);
    } else if (length > most) {
        result = complain(WRONG_USAGE, "%s: pipeline text may be %d MiB at most", path,
                          LONGEST_FILE_MIB);
    } else {
        text[length] = '\0';
        if (!vp_parse(pipeline, text))
            result = complain(WRONG_USAGE, "%s: %s", path, vp_pipeline_error(pipeline));
    }
    free(text);
    return result;
}

static outcome parse_words(vp_pipeline *pipeline, const arguments *given)
{
    if (vp_parse_words(pipeline, given->count, given->words)) return SUCCESS;
    const char *first = given->count > 0 ? given->words[0] : "";
    struct stat file;
    if (stat(first, &file) != 0 || S_ISDIR(file.st_mode) || vp_context_find_filter(NULL, first))
        return complain(WRONG_USAGE, "%s", vp_pipeline_error(pipeline));
    return complain(WRONG_USAGE,
                    "'%s' is a file, not a step; give '-f %s' for a pipeline's text, or 'read %s' "
                    "for an image",
                    first, first, first);
}

static outcome add_steps(vp_pipeline *pipeline, const arguments *given)
{
    const char *path = given->values[PIPELINE_FILE];
    if (!path) return parse_words(pipeline, given);
    if (given->count > 0)
        return complain(WRONG_USAGE, "give either steps or -f FILE, but '%s' comes with -f",
                        given->words[0]);
    if (strcmp(path, "-") == 0) return parse_stream(pipeline, stdin, "standard input");
    FILE *stream = fopen(path, "r");
    if (!stream) return complain(FAILURE, "cannot read \"%s\": %s", path, strerror(errno));
    outcome result = parse_stream(pipeline, stream, path);
    fclose(stream);
    return result;
}

static outcome prepare_repeats(const char *text, timings *times)
{
    if (!text) return SUCCESS;
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 0 || count > MOST_REPEATS)
        return complain(WRONG_USAGE, "--repeat must be a whole number from 0 to %d, not '%s'",
                        MOST_REPEATS, text);
    times->repeats = (size_t)count;
    times->host_to_host_ms = calloc(times->repeats + 1, sizeof(double));
    times->compute_ms = calloc(times->repeats + 1, sizeof(double));
    return times->host_to_host_ms && times->compute_ms ? SUCCESS
                                                       : complain(FAILURE, "out of memory");
}

static bool has_sink(vp_pipeline *pipeline)
{
    const vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        const vp_filter_class *kind = vp_context_find_filter(NULL, vp_filter_kind(filter));
        if (kind->output == VP_OUTPUT_INPUT || kind->flags & VP_FILTER_TRANSFORM) return true;
    }
    return false;
}

static outcome fail_update(vp_pipeline *pipeline)
{
    return complain(has_sink(pipeline) ? FAILURE : WRONG_USAGE, "%s", vp_pipeline_error(pipeline));
}

static void show_progress(void *user, const vp_filter *running, double fraction)
{
    (void)user;
    progress_show(vp_filter_kind(running), fraction);
}

static outcome repeat(vp_pipeline *pipeline, const timings *times)
{
    /* The bar is drawn between the repeats, where it is not timed. */
    vp_pipeline_on_progress(pipeline, NULL, NULL);
    for (size_t i = 0; i < times->repeats; i++) {
        if (signals_caught()) return complain(FAILURE, "the repeats were cancelled");
        progress_show("repeats", (double)i / (double)times->repeats);
        if (vp_pipeline_time(pipeline, &times->host_to_host_ms[i], &times->compute_ms[i]) != VP_OK)
            return complain(FAILURE, "%s", vp_pipeline_error(pipeline));
    }
    progress_erase();
    return SUCCESS;
}

static outcome update(vp_pipeline *pipeline, timings *times)
{
    warnings_print(pipeline);
    vp_pipeline_on_progress(pipeline, show_progress, NULL);
    signals_cancel(pipeline);
    progress_start();
    double start_ms = clock_ms();
    if (vp_pipeline_run(pipeline) != VP_OK) return fail_update(pipeline);
    progress_erase();
    report_measurements(pipeline);
    outcome result = repeat(pipeline, times);
    times->total_ms = clock_ms() - start_ms;
    return result;
}

static double least(const double *numbers, size_t count)
{
    double found = INFINITY;
    for (size_t i = 0; i < count; i++) found = fmin(found, numbers[i]);
    return found;
}

static outcome explain(vp_pipeline *pipeline)
{
    warnings_print(pipeline);
    const char *text = vp_pipeline_explain(pipeline);
    if (!text) return fail_update(pipeline);
    fputs(text, stdout);
    return SUCCESS;
}

static outcome run(vp_pipeline *pipeline, const arguments *given, timings *times)
{
    const char *report = given->values[REPORT], *trace_path = given->values[TRACE];
    trace timeline = {0};
    outcome result = clashes_refuse(pipeline, report, trace_path, given->values[PIPELINE_FILE]);
    if (result == SUCCESS && report) result = report_check(report);
    if (result == SUCCESS && trace_path) result = trace_open(&timeline, trace_path, pipeline);
    if (result == SUCCESS) result = update(pipeline, times);
    if (trace_close(&timeline) != SUCCESS) result = FAILURE;
    if (result == SUCCESS && report) result = report_write(report, pipeline, times);
    if (result == SUCCESS && !report && times->repeats > 0)
        complain(SUCCESS, "best of %zu: %.3f ms from host to host, %.3f ms without transfers",
                 times->repeats, least(times->host_to_host_ms, times->repeats),
                 least(times->compute_ms, times->repeats));
    return result;
}

static outcome execute(const arguments *given)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    if (!pipeline) return complain(FAILURE, "%s", vp_last_error());
    timings times = {0};
    outcome result = prepare_repeats(given->values[REPEAT], &times);
    if (result == SUCCESS) result = add_steps(pipeline, given);
    if (result == SUCCESS)
        result = given->values[EXPLAIN] ? explain(pipeline) : run(pipeline, given, &times);
    signals_cancel(NULL);
    vp_pipeline_free(pipeline);
    free(times.host_to_host_ms);
    free(times.compute_ms);
    return result;
}

const command run_command = {
    .name = "run",
    .operands = "STEP ! STEP ...",
    .most_words = SIZE_MAX,
    .summary = "Runs a pipeline: writes its files, and prints its measurements as lines of JSON",
    .options =
        {
            [DEVICES] = {"--devices", "LIST",
                         "auto, cpu, gpu, opencl or opencl:N, for steps without a device= of their "
                         "own; by default $VOXPIPE_DEVICES, or auto",
                         "devices"},
            [THREADS] = {"--threads", "N", "CPU threads; by default all that the process may use",
                         "threads"},
            [MEMORY] = {"--memory", "SIZE", "the most host memory for pixels, such as 512M or 4G",
                        "memory"},
            [DEVICE_MEMORY] = {"--device-memory", "SIZE", "the same, for each device",
                               "device_memory"},
            [REPORT] = {"--report", "FILE",
                        "write times, devices and transfers as JSON; - is standard output"},
            [REPEAT] = {"--repeat", "N", "time N more executions, from inputs in host memory"},
            [EXPLAIN] = {"--explain", NULL, "print the plan, and run nothing"},
            [TRACE] = {"--trace", "FILE", "write a timeline that Perfetto opens"},
            [PLUGIN] = PLUGIN_OPTION,
            [PIPELINE_FILE] = {"-f", "FILE", "take the steps from a file; - is standard input"},
        },
    .execute = execute,
};

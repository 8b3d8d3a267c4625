/* `voxpipe run`: builds a pipeline from words or a file, and updates it. */
#include "batch.h"
#include "blanks.h"
#include "clashes.h"
#include "cluster.h"
#include "command.h"
#include "progress.h"
#include "report.h"
#include "signals.h"
#include "steps.h"
#include "trace.h"
#include "warnings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    EACH,
    PIPELINE_FILE
};
enum { MOST_REPEATS = 1000000 };

static outcome prepare_repeats(const char *text, timings *times)
{
    if (!text) return SUCCESS;
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 0 || count > MOST_REPEATS)
        return complain(WRONG_USAGE, "--repeat must be a whole number from 0 to %d, not '%s'",
                        MOST_REPEATS, text);
    times->repeats = (size_t)count;
    command_expect_updates(1 + times->repeats);
    times->host_to_host_ms = calloc(times->repeats + 1, sizeof(double));
    times->compute_ms = calloc(times->repeats + 1, sizeof(double));
    return times->host_to_host_ms && times->compute_ms ? SUCCESS
                                                       : complain(FAILURE, "out of memory");
}

static outcome fail_update(vp_pipeline *pipeline)
{
    return complain(steps_have_sink(pipeline) ? FAILURE : WRONG_USAGE, "%s",
                    vp_pipeline_error(pipeline));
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
    if (cluster_leads()) progress_start();
    double start_ms = clock_ms();
    if (vp_pipeline_run(pipeline) != VP_OK) return fail_update(pipeline);
    progress_erase();
    report_measurements(pipeline, stdout, NULL, warnings_print_once, NULL);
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
    const char *report = cluster_leads() ? given->values[REPORT] : NULL;
    const char *trace_path = cluster_leads() ? given->values[TRACE] : NULL;
    trace timeline = {0};
    outcome result = clashes_refuse(pipeline, report, trace_path, given->values[PIPELINE_FILE]);
    if (result == SUCCESS && report) result = report_check(report);
    if (report) vp_context_set(NULL, "timing", "on");
    if (result == SUCCESS && trace_path) result = trace_open(&timeline, trace_path, pipeline);
    result = cluster_agree(result);
    if (result == SUCCESS) {
        signals_cancel(&pipeline, 1);
        result = update(pipeline, times);
        signals_cancel(NULL, 0);
    }
    if (trace_close(&timeline) != SUCCESS) result = FAILURE;
    if (result == SUCCESS && report) result = report_write(report, pipeline, times);
    if (result == SUCCESS && !report && times->repeats > 0)
        complain(SUCCESS, "best of %zu: %.3f ms from host to host, %.3f ms without transfers",
                 times->repeats, least(times->host_to_host_ms, times->repeats),
                 least(times->compute_ms, times->repeats));
    return result;
}

static outcome run_once(const arguments *given, const steps *loaded)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    if (!pipeline) return complain(FAILURE, "%s", vp_last_error());
    timings times = {0};
    outcome result = prepare_repeats(given->values[REPEAT], &times);
    if (result == SUCCESS) result = cluster_attach(pipeline);
    if (result == SUCCESS) result = steps_add(loaded, pipeline);
    if (result == SUCCESS) result = blanks_refuse(pipeline);
    if (result == SUCCESS)
        result = given->values[EXPLAIN] ? explain(pipeline) : run(pipeline, given, &times);
    cluster_attach(NULL);
    vp_pipeline_free(pipeline);
    free(times.host_to_host_ms);
    free(times.compute_ms);
    return result;
}

static outcome run_each(const arguments *given, const steps *loaded)
{
    const char *const *values = given->values;
    static const int for_one_run[] = {REPORT, REPEAT, TRACE};
    for (size_t i = 0; i < COUNT(for_one_run); i++)
        if (values[for_one_run[i]])
            return complain(WRONG_USAGE, "%s is for a single run, and cannot go with --each",
                            run_command.options[for_one_run[i]].name);
    return batch_run(&(batch_order){.files = values[EACH],
                                    .steps = loaded,
                                    .text_path = values[PIPELINE_FILE],
                                    .has_budget = values[MEMORY] || values[DEVICE_MEMORY],
                                    .instead = values[EXPLAIN] ? explain : NULL});
}

static bool is_dash(const char *value)
{
    return value && strcmp(value, "-") == 0;
}

static outcome check_for_ranks(const char *const *values)
{
    if (values[REPEAT] || values[EACH])
        return complain(WRONG_USAGE, "%s is for a single process, and not for ranks",
                        run_command.options[values[REPEAT] ? REPEAT : EACH].name);
    if (is_dash(values[PIPELINE_FILE]))
        return complain(WRONG_USAGE, "only one rank gets standard input, so give -f a file");
    return SUCCESS;
}

static outcome execute(const arguments *given)
{
    if (cluster_is_joined() && check_for_ranks(given->values) != SUCCESS) return WRONG_USAGE;
    const char *each = given->values[EACH], *path = given->values[PIPELINE_FILE];
    if (is_dash(each) && is_dash(path))
        return complain(WRONG_USAGE, "--each and -f cannot both read standard input");
    if (each && given->count > 0 && !vp_context_find_filter(NULL, given->words[0]) &&
        access(given->words[0], F_OK) == 0)
        return complain(WRONG_USAGE,
                        "'%s' is a file, not a step; put the pattern of --each in quotes, as in "
                        "--each '*.tif'",
                        given->words[0]);
    steps loaded;
    outcome result = steps_load(given, path, &loaded);
    if (result == SUCCESS) result = each ? run_each(given, &loaded) : run_once(given, &loaded);
    free(loaded.text);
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
            [EACH] =
                {"--each", "FILES",
                 "run for each file of a folder, a glob in quotes, or with - the lines of "
                 "standard input; in the steps, {} is its path, and {folder}, {parent}, {name} and "
                 "{stem} are parts of that",
                 .once = "for more files, list them for --each -"},
            [PIPELINE_FILE] = {"-f", "FILE", "take the steps from a file; - is standard input",
                               .once = "put all the steps into one file"},
        },
    .execute = execute,
};

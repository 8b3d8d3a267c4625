/* `voxpipe bench`: each filter's time on each device, beside the time of a plain copy. */
#include "command.h"
#include "json.h"
#include "progress.h"
#include "terminal.h"
#include "trial.h"

#include <stdlib.h>
#include <string.h>

enum { DEVICES, THREADS, SIZE, TYPE, JSON, PLUGIN };
enum { MOST_DEVICES = 64, STEP_COLUMNS = 36 };

/* A row for each filter, `copy` first, and a column for each device. */
typedef struct row {
    const vp_filter_class *filter;
    bool is_built_in;
    trial trials[MOST_DEVICES]; /* NaN where the filter could not run */
} row;

typedef struct table {
    vp_info input;
    const vp_device_info *devices[MOST_DEVICES];
    size_t device_count, row_count;
    row *rows;
} table;

static void add_device(table *results, const vp_device_info *device)
{
    for (size_t i = 0; i < results->device_count; i++)
        if (results->devices[i] == device) return;
    if (results->device_count < MOST_DEVICES) results->devices[results->device_count++] = device;
}

static bool is_meant(const vp_device_info *device, const char *word, bool only_gpus)
{
    if (strcmp(word, "auto") == 0) return strcmp(device->kind, "cpu") != 0;
    if (strcmp(word, "gpu") == 0 || strcmp(word, "opencl") == 0)
        return !only_gpus || strcmp(device->kind, "gpu") == 0;
    return strcmp(word, device->id) == 0;
}

/* Adds what one word of a device list stands for. Only "cpu" leaves OpenCL unstarted. */
static outcome add_devices(table *results, const char *word)
{
    if (strcmp(word, "cpu") == 0 || strcmp(word, "auto") == 0)
        add_device(results, vp_context_device(NULL, 0));
    if (strcmp(word, "cpu") == 0) return SUCCESS;
    const char *advice = vp_context_device_advice(NULL);
    bool only_gpus = !*advice || strcmp(word, "gpu") == 0, found = strcmp(word, "auto") == 0;
    const vp_device_info *device;
    for (size_t i = 1; (device = vp_context_device(NULL, i)); i++) {
        if (!is_meant(device, word, only_gpus)) continue;
        add_device(results, device);
        found = true;
    }
    return found ? SUCCESS
                 : complain(FAILURE, "there is no device '%s'. %s", word,
                            *advice ? advice : "'voxpipe devices' lists them.");
}

static outcome choose_devices(table *results, const char *list)
{
    outcome result = SUCCESS;
    while (result == SUCCESS && *(list += strspn(list, ", "))) {
        char word[32];
        size_t length = strcspn(list, ",");
        snprintf(word, sizeof word, "%.*s", (int)length, list);
        result = add_devices(results, word);
        list += length;
    }
    return result;
}

static outcome check_names(const arguments *given)
{
    for (size_t i = 0; i < given->count; i++) {
        const vp_filter_class *filter = vp_context_find_filter(NULL, given->words[i]);
        if (!filter) return complain(WRONG_USAGE, "%s", vp_last_error());
        if (!trial_suits(filter))
            return complain(WRONG_USAGE,
                            "bench does not time '%s', which needs a file or takes no image; try "
                            "'voxpipe run --repeat'",
                            filter->name);
    }
    return SUCCESS;
}

static bool is_chosen(const vp_filter_class *filter, const arguments *given)
{
    for (size_t i = 0; i < given->count; i++)
        if (strcmp(given->words[i], filter->name) == 0) return true;
    return given->count == 0 && trial_suits(filter);
}

static outcome choose_filters(table *results, const arguments *given)
{
    size_t count = 0;
    while (vp_context_filter(NULL, count)) count++;
    results->rows = calloc(count + 1, sizeof *results->rows);
    if (!results->rows) return complain(FAILURE, "out of memory");
    const vp_filter_class *copy = vp_context_find_filter(NULL, "copy");
    results->rows[results->row_count++].filter = copy;
    for (size_t i = 0; i < count; i++) {
        const vp_filter_class *filter = vp_context_filter(NULL, i);
        if (filter != copy && is_chosen(filter, given))
            results->rows[results->row_count++] = (row){filter, i < given->built_in_filters};
    }
    return SUCCESS;
}

static outcome check_input(const char *size, const char *type, vp_info *info)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *phantom = vp_filter_new(pipeline, "phantom");
    vp_set(phantom, "size", size);
    outcome result = SUCCESS;
    if (vp_update_info(phantom, NULL) != VP_OK)
        result = complain(WRONG_USAGE, "--size: %s", vp_pipeline_error(pipeline));
    vp_set(phantom, "type", type);
    if (result == SUCCESS && vp_update_info(phantom, info) != VP_OK)
        result = complain(WRONG_USAGE, "--type: %s", vp_pipeline_error(pipeline));
    vp_pipeline_free(pipeline);
    return result;
}

static outcome fill_column(const table *results, size_t column, const char *size)
{
    const char *id = results->devices[column]->id;
    vp_image *inputs[TRIAL_INPUTS] = {0};
    vp_status status = vp_context_set(NULL, "devices", id);
    if (status == VP_OK)
        status = trial_make_inputs(size, vp_type_name(results->input.type), inputs);
    for (size_t i = 0; i < results->row_count && status == VP_OK; i++) {
        row *timed = &results->rows[i];
        progress_show(timed->filter->name,
                      ((double)column + (double)i / (double)results->row_count) /
                          (double)results->device_count);
        status = trial_time(timed->filter, inputs, &timed->trials[column]);
        /* A filter may refuse this size or type. A plugin's may also need another device. */
        bool may_fail = status == VP_ERR_ARGUMENT || !timed->is_built_in;
        if (status == VP_OK || i == 0 || !may_fail) continue;
        complain(SUCCESS, "not timed on %s: %s", id, vp_last_error());
        timed->trials[column] = (trial){NAN, NAN};
        status = VP_OK;
    }
    outcome result =
        status == VP_OK ? SUCCESS : complain(FAILURE, "on %s: %s", id, vp_last_error());
    for (int i = 0; i < TRIAL_INPUTS; i++) vp_image_release(inputs[i]);
    progress_erase();
    return result;
}

static double gb_per_second(const trial *timed)
{
    return timed->bytes / timed->ms / 1e6;
}

static double copy_share(const table *results, const row *timed, size_t column)
{
    return gb_per_second(&timed->trials[column]) / gb_per_second(&results->rows[0].trials[column]);
}

static void print_text(const table *results)
{
    const int64_t *size = results->input.size;
    char times[32] = "";
    if (size[3] > 1) snprintf(times, sizeof times, " x %lld", (long long)size[3]);
    print_wrapped(stdout, "", 0,
                  "A noisy phantom of %lld x %lld x %lld%s %s, on the device. Each "
                  "time is the fastest of several. Bandwidth counts bytes read plus bytes written.",
                  (long long)size[0], (long long)size[1], (long long)size[2], times,
                  vp_type_name(results->input.type));
    putchar('\n');
    for (size_t d = 0; d < results->device_count; d++) {
        const vp_device_info *device = results->devices[d];
        print_wrapped(stdout, device->id, 11, "%s (%s), copying %.1f GB/s", device->name,
                      device->driver, gb_per_second(&results->rows[0].trials[d]));
    }
    printf("\n%*s", STEP_COLUMNS, "");
    for (size_t d = 0; d < results->device_count; d++)
        printf("%11s ms  of copy", results->devices[d]->id);
    putchar('\n');
    for (const row *timed = results->rows; timed < results->rows + results->row_count; timed++) {
        int used = printf("%s %s", timed->filter->name, trial_settings(timed->filter));
        printf("%*s", used < STEP_COLUMNS ? STEP_COLUMNS - used : 0, "");
        for (size_t d = 0; d < results->device_count; d++) {
            if (isnan(timed->trials[d].ms))
                printf("%14s %8s", "-", "-");
            else
                printf("%14.3f %7.0f%%", timed->trials[d].ms, 100 * copy_share(results, timed, d));
        }
        putchar('\n');
    }
}

static void print_json(const table *results)
{
    json out = {stdout};
    json_begin_object(&out, NULL);
    json_begin_list(&out, "size");
    for (int axis = 0; axis < (results->input.size[3] > 1 ? 4 : 3); axis++)
        json_integer(&out, NULL, results->input.size[axis]);
    json_end_list(&out);
    json_text(&out, "type", vp_type_name(results->input.type));
    json_begin_list(&out, "results");
    for (size_t d = 0; d < results->device_count; d++) {
        for (const row *timed = results->rows; timed < results->rows + results->row_count;
             timed++) {
            json_begin_object(&out, NULL);
            json_text(&out, "device", results->devices[d]->id);
            json_text(&out, "filter", timed->filter->name);
            json_text(&out, "settings", trial_settings(timed->filter));
            json_number(&out, "ms", timed->trials[d].ms);
            json_number(&out, "bytes", timed->trials[d].bytes);
            json_number(&out, "gb_per_second", gb_per_second(&timed->trials[d]));
            json_number(&out, "copy_share", copy_share(results, timed, d));
            json_end_object(&out);
        }
    }
    json_end_list(&out);
    json_end_object(&out);
}

static outcome execute(const arguments *given)
{
    const char *size = given->values[SIZE] ? given->values[SIZE] : "256";
    table results = {.input = vp_info_make(VP_F32, 1, 1, 1)};
    outcome result = check_input(size, given->values[TYPE], &results.input);
    if (result == SUCCESS) result = check_names(given);
    if (result == SUCCESS)
        result = choose_devices(&results, given->values[DEVICES] ? given->values[DEVICES] : "auto");
    if (result == SUCCESS) result = choose_filters(&results, given);
    progress_start();
    for (size_t column = 0; column < results.device_count && result == SUCCESS; column++)
        result = fill_column(&results, column, size);
    if (result == SUCCESS && given->values[JSON]) print_json(&results);
    if (result == SUCCESS && !given->values[JSON]) print_text(&results);
    free(results.rows);
    return result;
}

const command bench_command = {
    .name = "bench",
    .operands = "[FILTER ...]",
    .most_words = SIZE_MAX,
    .summary = "Times each filter on each device, beside a plain copy",
    .options =
        {
            [DEVICES] = {"--devices", "LIST",
                         "the devices to time, one by one; by default all but OpenCL's CPU devices",
                         "devices"},
            [THREADS] = {"--threads", "N", "CPU threads; by default all that the process may use",
                         "threads"},
            [SIZE] = {"--size", "X,Y,Z",
                      "the image's size; one number gives a cube, by default 256"},
            [TYPE] = {"--type", "TYPE", "the image's pixel type, such as u16; by default f32"},
            [JSON] = {"--json", NULL, "print JSON"},
            [PLUGIN] = PLUGIN_OPTION,
        },
    .execute = execute,
};

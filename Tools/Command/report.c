/* What `run` says about its work: the measurements, and the report of what it cost. */
#include "report.h"

#include "clashes.h"
#include "json.h"
#include "steps.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PRINTED_ROWS = 100000 };

static void begin_step(json *out, const vp_filter *filter, const char *file)
{
    json_begin_object(out, NULL);
    if (file) json_text(out, "file", file);
    json_text(out, "filter", vp_filter_kind(filter));
    json_text(out, "name", vp_filter_name(filter));
}

static void put_table(json *out, const char *name, const vp_data_table *table)
{
    json_begin_object(out, name);
    const char *column;
    for (size_t i = 0; (column = vp_data_table_column(table, i)); i++) {
        vp_type type = vp_data_table_type(table, column);
        const void *values = vp_data_table_values(table, column, type);
        json_begin_list(out, column);
        for (size_t row = 0; row < vp_data_table_rows(table); row++) {
            if (type == VP_I64)
                json_integer(out, NULL, ((const int64_t *)values)[row]);
            else if (type == VP_U64)
                json_unsigned(out, NULL, ((const uint64_t *)values)[row]);
            else
                json_number(out, NULL, ((const double *)values)[row]);
        }
        json_end_list(out);
    }
    json_end_object(out);
}

/* A step with the parameter `path` has a better place for its table. */
static bool prints_table(vp_filter *filter, const char *name, vp_warning_callback *warn, void *user)
{
    const vp_filter_class *descriptor = steps_class(filter);
    bool takes_path = false;
    for (const vp_parameter *own = descriptor->parameters; own && own->name; own++)
        takes_path |= descriptor->output == VP_OUTPUT_INPUT && strcmp(own->name, "path") == 0;
    if (!takes_path) return true;
    if (vp_has(filter, "path")) return false;
    const size_t rows = vp_data_table_rows(vp_result_table(filter, name));
    if (rows <= MOST_PRINTED_ROWS) return true;
    char message[512];
    snprintf(message, sizeof message,
             "%s: the table '%s' is not printed, as its %zu rows are over %d; give the "
             "step a path for it",
             descriptor->name, name, rows, MOST_PRINTED_ROWS);
    warn(user, message);
    return false;
}

void report_measurements(vp_pipeline *pipeline, FILE *stream, const char *file,
                         vp_warning_callback *warn, void *user)
{
    json out = {stream};
    vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        double matrix[12];
        const bool has_transform = steps_class(filter)->flags & VP_FILTER_TRANSFORM &&
                                   vp_result_transform(filter, matrix) == VP_OK;
        if (!vp_result_name(filter, 0) && !vp_result_table_name(filter, 0) && !has_transform)
            continue;
        begin_step(&out, filter, file);
        const char *name;
        for (size_t k = 0; (name = vp_result_name(filter, k)); k++)
            json_number(&out, name, vp_result_number(filter, name));
        if (has_transform) json_numbers(&out, "transform", matrix, 12);
        for (size_t k = 0; (name = vp_result_table_name(filter, k)); k++)
            if (prints_table(filter, name, warn, user))
                put_table(&out, name, vp_result_table(filter, name));
        json_end_object(&out);
    }
}

static void put_report(FILE *stream, vp_pipeline *pipeline, const timings *times)
{
    static const char *const counters[] = {
        "uploads",  "downloads",       "upload_bytes",      "download_bytes",
        "launches", "peak_host_bytes", "peak_device_bytes",
    };
    json out = {stream};
    json_begin_object(&out, NULL);
    json_begin_list(&out, "filters");
    const vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        begin_step(&out, filter, NULL);
        json_split(&out, "devices", vp_filter_devices(filter), ',');
        json_integer(&out, "executions", vp_filter_counter(filter, "executions"));
        json_integer(&out, "tiles", vp_filter_counter(filter, "tiles"));
        json_number(&out, "ms", (double)vp_filter_counter(filter, "nanoseconds") / 1e6);
        json_end_object(&out);
    }
    json_end_list(&out);
    for (size_t i = 0; i < COUNT(counters); i++)
        json_integer(&out, counters[i], vp_context_counter(NULL, counters[i]));
    json_number(&out, "total_ms", round(times->total_ms * 1e3) / 1e3);
    if (times->host_to_host_ms) {
        json_numbers(&out, "host_to_host_ms", times->host_to_host_ms, times->repeats);
        json_numbers(&out, "compute_ms", times->compute_ms, times->repeats);
    }
    json_end_object(&out);
}

/* Opening stdout's file again, as /dev/stdout, would overwrite the measurements in it. */
static bool is_stdout(const char *path)
{
    struct stat named, own;
    if (strcmp(path, "-") == 0) return true;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &own) == 0 &&
           named.st_dev == own.st_dev && named.st_ino == own.st_ino;
}

static outcome refuse(const char *path, int cause)
{
    return complain(FAILURE, "cannot write the report \"%s\": %s", path, strerror(cause));
}

outcome report_check(const char *path)
{
    if (is_stdout(path)) return SUCCESS;
    /* What exists is not opened: that would end the input of whoever reads a named pipe. */
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode)) return refuse(path, EISDIR);
        return access(path, W_OK) == 0 ? SUCCESS : refuse(path, errno);
    }
    int trial = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    /* EEXIST is a symbolic link to a file that is yet to be made. */
    if (trial < 0) return errno == EEXIST ? SUCCESS : refuse(path, errno);
    close(trial);
    unlink(path);
    return SUCCESS;
}

outcome report_write(const char *path, vp_pipeline *pipeline, const timings *times)
{
    if (is_stdout(path)) {
        put_report(stdout, pipeline, times);
        return SUCCESS;
    }
    /* The run may have made a data file or a slice of this name. */
    if (clashes_spare_file("report", path) != SUCCESS) return FAILURE;
    FILE *stream = fopen(path, "w");
    if (!stream) return refuse(path, errno);
    put_report(stream, pipeline, times);
    bool failed = ferror(stream);
    return fclose(stream) != 0 || failed ? refuse(path, errno) : SUCCESS;
}

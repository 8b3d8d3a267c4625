/* Refuses a run in which one output would destroy an input or another output. */
#include "clashes.h"

#include "cluster.h"
#include "paths.h"
#include "steps.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file, however its path is spelt: its inode, or until it exists, its folder's and its name. */
typedef struct place {
    bool known; /* false for a device, a pipe, or a path at which no file could be made */
    dev_t device;
    ino_t inode;
    char name[NAME_MAX + 1];
} place;

typedef struct output {
    const char *path;
    place at;
} output;

static place existing_place(const struct stat *file)
{
    return (place){S_ISREG(file->st_mode), file->st_dev, file->st_ino};
}

static place place_of(const char *path)
{
    struct stat found;
    if (stat(path, &found) == 0) return existing_place(&found);
    place at = {0};
    char target[PATH_MAX];
    if (!path_follow_links(path, target)) return at;
    char *name = target + path_name_at(target);
    size_t length = strlen(name);
    if (length > NAME_MAX) return at;
    memcpy(at.name, name, length);
    *name = '\0';
    if (stat(target[0] ? target : ".", &found) != 0) return at;
    at.known = true;
    at.device = found.st_dev;
    at.inode = found.st_ino;
    return at;
}

/* The file of an option, where "-" is whatever `descriptor` has been redirected to. */
static place option_place(const char *value, int descriptor)
{
    if (value && strcmp(value, "-") != 0) return place_of(value);
    struct stat found;
    return value && fstat(descriptor, &found) == 0 ? existing_place(&found) : (place){0};
}

static bool same_place(const place *a, const place *b)
{
    return a->known && b->known && a->device == b->device && a->inode == b->inode &&
           strcmp(a->name, b->name) == 0;
}

static outcome refuse_writer(const output *writer, const output *earlier, size_t count,
                             const place *text)
{
    if (same_place(&writer->at, text))
        return complain(WRONG_USAGE, "writing \"%s\" would destroy the pipeline's text",
                        writer->path);
    for (size_t i = 0; i < count; i++)
        if (same_place(&writer->at, &earlier[i].at))
            return complain(WRONG_USAGE,
                            "two steps write one file, as \"%s\" and \"%s\"; give each its own",
                            earlier[i].path, writer->path);
    return SUCCESS;
}

/* A data file or a slice is named by no step, so its content has to tell. */
outcome clashes_spare_file(const char *kind, const char *path)
{
    struct stat found;
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode) || found.st_size == 0) return SUCCESS;
    char head[16] = "";
    FILE *file = fopen(path, "rb");
    if (file) {
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        fclose(file);
    }
    static const char *const beginnings[] = {"{\"filters\":", "{\"traceEvents\":"};
    for (size_t i = 0; i < COUNT(beginnings); i++)
        if (strncmp(head, beginnings[i], strlen(beginnings[i])) == 0) return SUCCESS;
    return complain(WRONG_USAGE,
                    "--%s %s would destroy a file that is no report or trace; remove it, or give "
                    "the %s a file of its own",
                    kind, path, kind);
}

/* The file that a step names, or NULL. `save` is for a transform. */
static const char *file_of(const vp_filter *filter)
{
    return vp_get_text(filter, vp_has(filter, "save") ? "save" : "path");
}

static const char *content_of(const vp_filter *filter)
{
    if (vp_has(filter, "save")) return "transform";
    return strcmp(vp_filter_kind(filter), "measure") == 0 ? "table" : "image";
}

/* `kind` is "report" or "trace". */
static outcome refuse_option(vp_pipeline *pipeline, const char *kind, const char *value,
                             const place *text)
{
    const place at = option_place(value, STDOUT_FILENO);
    if (same_place(&at, text))
        return complain(WRONG_USAGE,
                        "--%s %s would destroy the pipeline's text; give the %s a file of its own",
                        kind, value, kind);
    const vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        const char *path = file_of(filter);
        const place file = path ? place_of(path) : (place){0};
        if (same_place(&file, &at))
            return complain(
                WRONG_USAGE,
                "--%s %s would destroy the %s of '%s %s'; give the %s a file of its own", kind,
                value, content_of(filter), vp_filter_kind(filter), path, kind);
    }
    /* A report is added to stdout's file, and does not replace it. */
    const place out = option_place("-", STDOUT_FILENO);
    if (!at.known || (strcmp(kind, "report") == 0 && same_place(&at, &out))) return SUCCESS;
    return clashes_spare_file(kind, value);
}

/* A step after a writer may be taken to see what that has written. */
static void warn_of_old_files(const vp_filter *filter, const output *earlier, size_t count)
{
    const vp_filter_class *kind = steps_class(filter);
    const vp_parameter *parameter;
    for (size_t i = 0; count > 0 && (parameter = vp_filter_class_parameter(kind, i)); i++) {
        const bool is_read =
            parameter->kind == VP_PARAMETER_TRANSFORM ||
            (kind->flags & VP_FILTER_SOURCE && strcmp(parameter->name, "path") == 0);
        const char *path = is_read ? vp_get_text(filter, parameter->name) : NULL;
        if (!path) continue;
        const place at = place_of(path);
        for (size_t k = 0; k < count; k++)
            if (same_place(&at, &earlier[k].at))
                complain(
                    SUCCESS,
                    "warning: %s sees \"%s\" as it was before the run, as files appear only at "
                    "its end; give the earlier step name=a, and use @a",
                    kind->name, path);
    }
}

outcome clashes_refuse(vp_pipeline *pipeline, const char *report, const char *trace,
                       const char *text)
{
    const place report_at = option_place(report, STDOUT_FILENO),
                trace_at = option_place(trace, STDOUT_FILENO);
    const place text_at = option_place(text, STDIN_FILENO);
    if (same_place(&report_at, &trace_at))
        return complain(WRONG_USAGE, "--report and --trace name one file; give each its own");
    outcome result = refuse_option(pipeline, "report", report, &text_at);
    if (result == SUCCESS) result = refuse_option(pipeline, "trace", trace, &text_at);

    size_t length = 0, count = 0;
    while (vp_pipeline_filter(pipeline, length)) length++;
    output *writers = calloc(length + 1, sizeof *writers);
    if (!writers) return complain(FAILURE, "out of memory");
    for (size_t i = 0; i < length && result == SUCCESS; i++) {
        const vp_filter *filter = vp_pipeline_filter(pipeline, i);
        if (cluster_leads()) warn_of_old_files(filter, writers, count);
        if (!steps_output(filter)) continue;
        const char *path = file_of(filter);
        const output file = {path, place_of(path)};
        result = refuse_writer(&file, writers, count, &text_at);
        writers[count++] = file;
    }
    free(writers);
    return result;
}

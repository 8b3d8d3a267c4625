/* Finds, before any work, the outputs of a batch that would replace an input or each other.
 *
 * Every file that is read or written is a claim on a name in a folder. Sorted, the claims on one
 * name are neighbours, and so are those on the names that a series could fill. */
#include "batch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A series is taken to have no more slices than these digits, or its own width, can number. */
enum { SLICE_DIGITS = 4 };

typedef struct claim {
    dev_t device;
    ino_t folder;
    char *path;       /* with links followed */
    const char *name; /* within `path` */
    const char *file; /* of the batch */
    bool is_output;
} claim;

typedef struct claims {
    claim *all;
    size_t count, capacity;
    bool lacks_memory;
} claims;

/* False, with errno set, if the path's folder is not there. */
static bool add_name(claims *made, const char *path, const char *file, bool is_output)
{
    char target[PATH_MAX], folder[PATH_MAX + 1];
    struct stat found;
    errno = ELOOP;
    if (!path_follow_links(path, target)) return false;
    const size_t name = path_name_at(target);
    snprintf(folder, sizeof folder, "%.*s.", (int)name, target);
    if (stat(folder, &found) != 0) return false;
    if (made->count == made->capacity) {
        const size_t capacity = 2 * made->capacity + 16;
        claim *grown = realloc(made->all, capacity * sizeof *grown);
        if (grown) made->all = grown, made->capacity = capacity;
    }
    char *copy = made->count < made->capacity ? strdup(target) : NULL;
    if (copy)
        made->all[made->count++] =
            (claim){found.st_dev, found.st_ino, copy, copy + name, file, is_output};
    made->lacks_memory |= !copy;
    return true;
}

/* The same, with the other file of a pair. */
static bool add_file(claims *made, const char *path, const char *file, bool is_output)
{
    char other[PATH_MAX];
    for (const path_pair *pair = path_pairs; pair->header; pair++) {
        const bool is_paired =
            path_change_ending(path, pair->header, pair->pixels, other) ||
            (!is_output && path_change_ending(path, pair->pixels, pair->header, other));
        if (is_paired && (is_output || access(other, F_OK) == 0))
            add_name(made, other, file, is_output);
    }
    return add_name(made, path, file, is_output);
}

/* A text that is no path matches no file, and so claims nothing. */
static void add_inputs(claims *made, const char *path, const char *file)
{
    file_list inputs = {0};
    made->lacks_memory |= !file_list_add_inputs(path, &inputs);
    for (size_t i = 0; i < inputs.count; i++) add_file(made, inputs.paths[i], file, false);
    file_list_free(&inputs);
}

/* A file for which a setting has no value fails later, by itself. */
static outcome add_setting(claims *made, const form *setting, const file_list *files)
{
    const size_t count = setting->has_blank || setting->is_output ? files->count : 1;
    char path[PATH_MAX];
    int error = 0;
    bool has_folder = false;
    for (size_t i = count; i-- > 0;) {
        const bool is_filled = !blanks_fill(setting, files->paths[i], path);
        if (is_filled && !setting->is_output)
            add_inputs(made, path, files->paths[i]);
        else if (!is_filled || add_file(made, path, files->paths[i], true))
            has_folder = true;
        else
            error = errno;
    }
    if (has_folder || !error) return SUCCESS;
    return complain(FAILURE, "cannot write into the folder \"%.*s\": %s", (int)path_name_at(path),
                    path, strerror(error));
}

static int by_folder(const claim *a, const claim *b)
{
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return a->folder == b->folder ? 0 : a->folder < b->folder ? -1 : 1;
}

/* Of the claims on one name, the outputs come last. */
static int by_place(const void *first, const void *second)
{
    const claim *a = first, *b = second;
    int order = by_folder(a, b);
    if (!order) order = strcmp(a->name, b->name);
    if (!order) order = a->is_output - b->is_output;
    return order ? order : strcmp(a->file, b->file);
}

static outcome refuse(const claim *output, const claim *other)
{
    if (!other->is_output)
        return complain(WRONG_USAGE,
                        "the result for \"%s\" would replace the input \"%s\"; write into another "
                        "folder",
                        output->file, other->path);
    if (output->file == other->file)
        return complain(WRONG_USAGE, "two steps write \"%s\"; give each its own file", other->path);
    return complain(WRONG_USAGE,
                    "the results for \"%s\" and \"%s\" would both be \"%s\"; tell them apart with "
                    "{stem}, {name}, {parent} or {folder}",
                    other->file, output->file, other->path);
}

/* Whether the series could have a slice with the other's name, or with that of its first slice. */
static bool could_fill(const claim *series, const counter *number, const claim *other)
{
    char first[PATH_MAX + 32];
    const char *name = other->name;
    counter own;
    if (other->is_output && path_count_counters(name, &own) == 1) {
        snprintf(first, sizeof first, own.has_zeros ? "%.*s%0*d%s" : "%.*s%*d%s", (int)own.begin,
                 name, own.width, 0, name + own.end);
        name = first;
    }
    const char *tail = series->name + number->end, *rest = name + number->begin;
    if (strlen(rest) <= strlen(tail)) return false;
    const size_t digits = strlen(rest) - strlen(tail), width = (size_t)number->width;
    return digits >= width && (digits == width || digits <= SLICE_DIGITS) &&
           strspn(rest, " 0123456789") >= digits && strcmp(rest + digits, tail) == 0;
}

static outcome check_series(const claims *made, const claim *series)
{
    counter number;
    if (path_count_counters(series->name, &number) != 1) return SUCCESS;
    for (int way = -1; way <= 1; way += 2)
        for (ptrdiff_t i = series - made->all + way; i >= 0 && (size_t)i < made->count; i += way) {
            const claim *other = &made->all[i];
            if (by_folder(series, other) || strncmp(series->name, other->name, number.begin) != 0)
                break;
            if (could_fill(series, &number, other)) return refuse(series, other);
        }
    return SUCCESS;
}

static outcome check(claims *made)
{
    if (made->lacks_memory) return complain(FAILURE, "out of memory");
    if (made->count == 0) return SUCCESS;
    qsort(made->all, made->count, sizeof *made->all, by_place);
    for (const claim *own = made->all; own < made->all + made->count; own++) {
        if (!own->is_output) continue;
        if (own > made->all && !by_folder(own, own - 1) && strcmp(own->name, own[-1].name) == 0)
            return refuse(own, own - 1);
        if (check_series(made, own) != SUCCESS) return WRONG_USAGE;
    }
    return SUCCESS;
}

outcome batch_refuse_clashes(const forms *settings, const file_list *files, const char *text_path)
{
    claims made = {0};
    outcome result = SUCCESS;
    if (text_path) add_name(&made, text_path, text_path, false);
    /* The steps may read others in their place, as in "read raw/{name}". */
    for (size_t i = 0; i < files->count; i++)
        add_file(&made, files->paths[i], files->paths[i], false);
    for (size_t i = 0; i < settings->count && result == SUCCESS; i++)
        result = add_setting(&made, &settings->all[i], files);
    if (result == SUCCESS) result = check(&made);
    for (size_t i = 0; i < made.count; i++) free(made.all[i].path);
    free(made.all);
    return result;
}

/* The data files that a NRRD or MetaImage header names. */
#include "IO/Array/names.h"

#include "Core/Files/path.h"
#include "Core/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct naming {
    vp_inspection *found;
    const vp_layout *layout;
    const int64_t *sizes;
    int axes;
    void **reader;
} naming;

bool vp_names_follow(const char *value)
{
    if (strncasecmp(value, "LIST", 4) != 0) return false;
    const char *rest = value + 4 + strspn(value + 4, " \t");
    if (rest == value + 4) return !*rest;
    return strspn(rest, "0123456789") == 1 && (!rest[1] || strcasecmp(rest + 1, "D") == 0);
}

/* `inner` is the number of axes within a file: as the header says, or -1 if it does not. */
static vp_status make_array(const naming *self, int64_t files, int inner)
{
    double due = 1;
    for (int axis = inner < 0 ? self->axes - 1 : inner; axis < self->axes; axis++)
        due *= (double)self->sizes[axis];
    /* With all axes within a file, each is a slab of the last one. */
    bool slabs = inner >= self->axes && files > 0 && self->sizes[self->axes - 1] % files == 0;
    if (!slabs && (double)files != due)
        return vp_fail(VP_ERR_FORMAT, "the header names %" PRId64 " data files, but needs %.0f",
                       files, due);
    return vp_array_new(self->found, self->layout, files, self->reader);
}

static vp_status next_name(vp_lines *lines, char **name)
{
    vp_status status = VP_OK;
    do status = vp_lines_next(lines, name);
    while (status == VP_OK && *name && (!**name || **name == '#'));
    return status;
}

static vp_status read_list(const naming *self, const char *value, vp_lines *lines)
{
    const char *digit = strpbrk(value, "0123456789");
    uint64_t begin = lines->offset;
    int64_t files = 0;
    char *name = NULL;
    vp_status status = VP_OK;
    while ((status = next_name(lines, &name)) == VP_OK && name) files++;
    if (status == VP_OK) status = make_array(self, files, digit ? *digit - '0' : -1);
    lines->offset = begin;
    for (; files > 0 && status == VP_OK; files--) {
        status = next_name(lines, &name);
        if (status != VP_OK) return status;
        if (!name) return vp_fail_changed();
        status = vp_array_add_detached(*self->reader, self->found, lines->file, name);
    }
    return status;
}

/* Cuts up to four whole numbers off the end of `text`, and returns how many there were. */
static int cut_numbers(char *text, int64_t numbers[4])
{
    int count = 0;
    for (; count < 4; count++) {
        char *word = text + strlen(text), *end = NULL;
        while (word > text && !strchr(" \t", word[-1])) word--;
        long long number = strtoll(word, &end, 10);
        if (word == text || end == word || *end || number < INT32_MIN || number > INT32_MAX) break;
        memmove(numbers + 1, numbers, (size_t)count * sizeof *numbers);
        numbers[0] = number;
        *word = '\0';
        vp_trim(text);
    }
    return count;
}

/* MetaImage may leave out the step, or all three numbers, which then count from 1. */
static vp_status read_numbered(const naming *self, const vp_pattern *pattern, const int64_t *given,
                               int count, const vp_file *header)
{
    int64_t first = count > 0 ? given[0] : 1, step = count > 2 ? given[2] : 1;
    int64_t last = count > 1 ? given[1] : first + self->sizes[self->axes - 1] - 1;
    if (step == 0 || (last != first && (last < first) != (step < 0)))
        return vp_fail(VP_ERR_FORMAT,
                       "the data files' numbers cannot go from %" PRId64 " to %" PRId64
                       " in steps of %" PRId64,
                       first, last, step);
    int64_t files = (last - first) / step + 1;
    vp_status status = make_array(self, files, count > 3 && given[3] > 0 ? (int)given[3] : -1);
    for (int64_t i = 0; i < files && status == VP_OK; i++) {
        char *name = vp_pattern_path(pattern, first + i * step);
        status = name ? vp_array_add_detached(*self->reader, self->found, header, name)
                      : vp_fail_memory();
        free(name);
    }
    return status;
}

vp_status vp_names_read(vp_inspection *found, const vp_layout *layout, const char *value,
                        vp_lines *lines, const int64_t *sizes, int axes, void **reader)
{
    const naming self = {found, layout, sizes, axes, reader};
    if (vp_names_follow(value)) return read_list(&self, value, lines);
    if (!value[0]) return vp_fail(VP_ERR_FORMAT, "the header's data file has no name");
    char *text = strdup(value);
    if (!text) return vp_fail_memory();
    int64_t numbers[4] = {0};
    int count = cut_numbers(text, numbers);
    vp_pattern pattern;
    vp_status status = VP_OK;
    if (vp_pattern_parse(text, &pattern)) {
        status = read_numbered(&self, &pattern, numbers, count, lines->file);
    } else {
        status = vp_array_new(found, layout, 1, reader);
        if (status == VP_OK) status = vp_array_add_detached(*reader, found, lines->file, value);
    }
    free(text);
    return status;
}

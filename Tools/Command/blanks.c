/* Finds the blanks in a pipeline's settings, and fills them in for a file. */
#include "blanks.h"

#include "steps.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WHOLE, FOLDER, PARENT, NAME, STEM, NO_BLANK };
static const char *const spellings[] = {"{}", "{folder}", "{parent}", "{name}", "{stem}"};

typedef struct part {
    const char *start;
    size_t length;
} part;

static int blank_at(const char *text)
{
    int kind = WHOLE;
    while (kind < NO_BLANK && strncmp(text, spellings[kind], strlen(spellings[kind])) != 0) kind++;
    return kind;
}

static part part_of(const char *file, int kind)
{
    const size_t name = path_name_at(file);
    if (kind == WHOLE) return (part){file, strlen(file)};
    if (kind == FOLDER) return name == 0 ? (part){".", 1} : (part){file, name > 1 ? name - 1 : 1};
    if (kind == PARENT) {
        size_t end = name, start;
        while (end > 0 && file[end - 1] == '/') end--;
        for (start = end; start > 0 && file[start - 1] != '/';) start--;
        return end > start ? (part){file + start, end - start} : (part){".", 1};
    }
    return (part){file + name, kind == NAME ? strlen(file + name) : path_stem_length(file + name)};
}

/* Anything else in braces is refused, which leaves room for more kinds of blank. */
static outcome scan(form *setting)
{
    for (const char *at = setting->text; (at = strchr(at, '{')); at++) {
        const size_t letters = strcspn(at + 1, "}");
        if (blank_at(at) != NO_BLANK)
            setting->has_blank = true;
        else if (at[1 + letters] == '}')
            return complain(
                WRONG_USAGE,
                "'%s' has %.*s, but --each fills in only {}, {folder}, {parent}, {name} and {stem}",
                setting->text, (int)letters + 2, at);
    }
    return SUCCESS;
}

static outcome add_step(const vp_filter *filter, size_t step, forms *found)
{
    const char *output = steps_output(filter);
    for (const vp_parameter *own = steps_class(filter)->parameters; own && own->name; own++) {
        const bool is_text = own->kind == VP_PARAMETER_TEXT || own->kind == VP_PARAMETER_TRANSFORM;
        const char *text = is_text ? vp_get_text(filter, own->name) : NULL;
        if (!text) continue;
        form *grown = realloc(found->all, (found->count + 1) * sizeof *grown);
        if (grown) found->all = grown;
        char *copy = grown ? strdup(text) : NULL;
        if (!copy) return complain(FAILURE, "out of memory");
        form *added = &grown[found->count++];
        *added = (form){step, own->name, copy, false, output && strcmp(output, own->name) == 0};
        if (scan(added) != SUCCESS) return WRONG_USAGE;
    }
    return SUCCESS;
}

outcome blanks_find(vp_pipeline *pipeline, forms *found)
{
    const vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        const outcome result = add_step(filter, i, found);
        if (result != SUCCESS) return result;
    }
    for (size_t i = 0; i < found->count; i++)
        if (found->all[i].has_blank && !found->all[i].is_output) return SUCCESS;
    return complain(WRONG_USAGE, "no step reads the files of --each; begin with 'read {}'");
}

void blanks_free(forms *found)
{
    for (size_t i = 0; i < found->count; i++) free(found->all[i].text);
    free(found->all);
}

static int counters_in(const char *path)
{
    return path_count_counters(path + path_name_at(path), &(counter){0});
}

const char *blanks_fill(const form *setting, const char *file, char value[PATH_MAX])
{
    size_t length = 0;
    for (const char *at = setting->text; *at;) {
        const int kind = *at == '{' ? blank_at(at) : NO_BLANK;
        const part next = kind == NO_BLANK ? (part){at, 1} : part_of(file, kind);
        if (length + next.length >= PATH_MAX) return "a path that is made from it is too long";
        memcpy(value + length, next.start, next.length);
        length += next.length;
        at += kind == NO_BLANK ? 1 : strlen(spellings[kind]);
    }
    value[length] = '\0';
    if (setting->is_output && counters_in(value) != counters_in(setting->text))
        return "the %d in its name would be taken for the number of a slice; rename the file";
    return NULL;
}

const char *blanks_set(const forms *found, const char *file, vp_pipeline *pipeline)
{
    for (size_t i = 0; i < found->count; i++) {
        const form *setting = &found->all[i];
        if (!setting->has_blank) continue;
        char value[PATH_MAX + 2] = "./";
        const char *fault = blanks_fill(setting, file, value + 2);
        if (fault) return fault;
        /* A transform's "@a.tfm" would be a step. */
        if (vp_set(vp_pipeline_filter(pipeline, setting->step), setting->parameter,
                   value[2] == '@' ? value : value + 2) != VP_OK)
            return vp_pipeline_error(pipeline);
    }
    return NULL;
}

outcome blanks_refuse(vp_pipeline *pipeline)
{
    const vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        const char *path = vp_get_text(filter, "path");
        if (path && strcmp(path, "{}") == 0 && access(path, F_OK) != 0)
            return complain(WRONG_USAGE, "{} stands for a file only with --each FILES");
    }
    return SUCCESS;
}

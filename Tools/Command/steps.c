/* Reads the steps of a run, and says what kind each is. */
#include "steps.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_FILE_MIB = 4 };

static outcome read_text(FILE *stream, steps *loaded)
{
    const size_t most = (size_t)LONGEST_FILE_MIB << 20;
    const char *path = loaded->origin;
    char *text = loaded->text = malloc(most + 1);
    if (!text) return complain(FAILURE, "out of memory");
    size_t length = fread(text, 1, most + 1, stream);
    if (ferror(stream)) return complain(FAILURE, "cannot read \"%s\": %s", path, strerror(errno));
    if (memchr(text, '\0', length))
        return complain(WRONG_USAGE,
                        "%s: this is not pipeline text, or it is in UTF-16 and "
                        "must be saved as UTF-8",
                        path);
    if (length > most)
        return complain(WRONG_USAGE, "%s: pipeline text may be %d MiB at most", path,
                        LONGEST_FILE_MIB);
    text[length] = '\0';
    return SUCCESS;
}

outcome steps_load(const arguments *given, const char *path, steps *loaded)
{
    *loaded = (steps){given, path};
    if (!path) return SUCCESS;
    if (given->count > 0)
        return complain(WRONG_USAGE, "give either steps or -f FILE, but '%s' comes with -f",
                        given->words[0]);
    if (strcmp(path, "-") == 0) {
        loaded->origin = "standard input";
        return read_text(stdin, loaded);
    }
    FILE *stream = fopen(path, "r");
    if (!stream) return complain(FAILURE, "cannot read \"%s\": %s", path, strerror(errno));
    outcome result = read_text(stream, loaded);
    fclose(stream);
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

outcome steps_add(const steps *loaded, vp_pipeline *pipeline)
{
    if (!loaded->text) return parse_words(pipeline, loaded->given);
    if (vp_parse(pipeline, loaded->text)) return SUCCESS;
    if (strstr(vp_pipeline_error(pipeline), "no filter 'voxpipe'"))
        return complain(WRONG_USAGE,
                        "%s: give only the steps, without 'voxpipe run' and its options",
                        loaded->origin);
    return complain(WRONG_USAGE, "%s: %s", loaded->origin, vp_pipeline_error(pipeline));
}

const vp_filter_class *steps_class(const vp_filter *filter)
{
    return vp_context_find_filter(NULL, vp_filter_kind(filter));
}

bool steps_is_sink(const vp_filter_class *kind)
{
    return kind->output == VP_OUTPUT_INPUT || kind->flags & VP_FILTER_TRANSFORM;
}

bool steps_have_sink(vp_pipeline *pipeline)
{
    const vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++)
        if (steps_is_sink(steps_class(filter))) return true;
    return false;
}

const char *steps_output(const vp_filter *filter)
{
    if (vp_has(filter, "save")) return "save";
    return steps_class(filter)->output == VP_OUTPUT_INPUT && vp_has(filter, "path") ? "path" : NULL;
}

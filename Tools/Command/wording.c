/* Puts parts of a filter's descriptor into words, for help, listings and the reference page. */
#include "wording.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

phrase wording_accepts(const vp_parameter *parameter)
{
    phrase words;
    vp_parameter_describe(parameter, words.text, sizeof words.text);
    return words;
}

phrase wording_step(const vp_filter_class *filter)
{
    phrase words;
    snprintf(words.text, sizeof words.text, "%s", filter->name);
    for (size_t i = 0; i < own_parameter_count(filter); i++) {
        const vp_parameter *parameter = &filter->parameters[i];
        if (!(parameter->flags & VP_PARAMETER_REQUIRED)) continue;
        size_t used = strlen(words.text);
        snprintf(words.text + used, sizeof words.text - used, " %s=%s", parameter->name,
                 parameter->kind == VP_PARAMETER_INPUT ? "@name" : parameter->name);
        for (char *letter = strchr(words.text + used, '='); letter && *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
    }
    return words;
}

static bool requires_type(const vp_filter_class *filter)
{
    for (size_t i = 0; i < own_parameter_count(filter); i++)
        if (strcmp(filter->parameters[i].name, "type") == 0)
            return filter->parameters[i].flags & VP_PARAMETER_REQUIRED;
    return false;
}

const char *wording_result(const vp_filter_class *filter)
{
    if (filter->output != VP_OUTPUT_INPUT && requires_type(filter))
        return "an image of the type that `type` names";
    if (filter->result) return filter->result;
    bool source = filter->flags & VP_FILTER_SOURCE;
    switch (filter->output) {
    case VP_OUTPUT_REAL: return source ? "an f32 image" : "an f32 image, or f64 if an input is";
    case VP_OUTPUT_SAME_TYPE:
        return source ? "an image of the file's type" : "an image of the input's type";
    case VP_OUTPUT_MASK: return "a u8 mask";
    case VP_OUTPUT_LABELS: return "a u32 image of labels";
    case VP_OUTPUT_INPUT: break;
    }
    return "its input, unchanged";
}

size_t own_parameter_count(const vp_filter_class *filter)
{
    size_t count = 0;
    while (filter->parameters && filter->parameters[count].name) count++;
    return count;
}

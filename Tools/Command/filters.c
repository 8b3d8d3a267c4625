/* `voxpipe filters`: the catalogue, as a list for people or with every detail for programs. */
#include "command.h"
#include "json.h"
#include "steps.h"
#include "terminal.h"
#include "wording.h"

#include <string.h>

enum { JSON, PLUGIN };

static void print_text(void)
{
    const vp_filter_class *filter;
    size_t longest = 0;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++)
        if (strlen(filter->name) > longest) longest = strlen(filter->name);
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++)
        print_wrapped(stdout, filter->name, (int)longest + 2, "%s", filter->summary);
}

static const char *kind_name(vp_parameter_kind kind)
{
    switch (kind) {
    case VP_PARAMETER_NUMBER: return "number";
    case VP_PARAMETER_INTEGER: return "integer";
    case VP_PARAMETER_BOOLEAN: return "boolean";
    case VP_PARAMETER_CHOICE: return "choice";
    case VP_PARAMETER_TEXT: return "text";
    case VP_PARAMETER_LENGTH: return "length";
    case VP_PARAMETER_RADIUS: return "radius";
    case VP_PARAMETER_INPUT: return "input";
    case VP_PARAMETER_TRANSFORM: return "transform";
    }
    return NULL;
}

static void put_parameter(json *out, const vp_parameter *parameter)
{
    json_begin_object(out, NULL);
    json_text(out, "name", parameter->name);
    json_text(out, "kind", kind_name(parameter->kind));
    json_boolean(out, "required", parameter->flags & VP_PARAMETER_REQUIRED);
    json_text(out, "default", parameter->initial);
    json_text(out, "help", parameter->help);
    json_text(out, "accepts", wording_accepts(parameter).text);
    if (parameter->min != 0 || parameter->max != 0) {
        json_number(out, parameter->flags & VP_PARAMETER_ABOVE_MIN ? "above" : "min",
                    parameter->min);
        json_number(out, "max", parameter->max);
    }
    if (parameter->choices) json_split(out, "choices", parameter->choices, '|');
    json_end_object(out);
}

static void print_json(void)
{
    json out = {stdout};
    json_begin_list(&out, NULL);
    const vp_filter_class *filter;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) {
        json_begin_object(&out, NULL);
        json_text(&out, "name", filter->name);
        json_text(&out, "summary", filter->summary);
        json_text(&out, "help", filter->help);
        json_text(&out, "itk_name", filter->itk_name);
        json_boolean(&out, "source", filter->flags & VP_FILTER_SOURCE);
        json_boolean(&out, "sink", steps_is_sink(filter));
        json_number(&out, "tolerance", filter->tolerance);
        json_begin_list(&out, "parameters");
        const vp_parameter *parameter;
        for (size_t k = 0; (parameter = vp_filter_class_parameter(filter, k)); k++)
            put_parameter(&out, parameter);
        json_end_list(&out);
        json_end_object(&out);
    }
    json_end_list(&out);
}

static outcome execute(const arguments *given)
{
    if (given->values[JSON])
        print_json();
    else
        print_text();
    return SUCCESS;
}

const command filters_command = {
    .name = "filters",
    .summary = "Lists the filters",
    .options = {[JSON] = {"--json", NULL, "print JSON, with each filter's parameters"},
                [PLUGIN] = PLUGIN_OPTION},
    .execute = execute,
};

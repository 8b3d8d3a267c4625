/* A descriptor's parameters, with those that every step has, and its validation. */
#include "Core/parameter.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"
#include "Core/text.h"

#include <string.h>

static const vp_parameter common[] = {
    {"type", VP_PARAMETER_CHOICE, NULL, "the result's pixel type; values are rounded and saturated",
     .choices = VP_TYPE_CHOICES},
    {"name", VP_PARAMETER_TEXT, NULL, "a name by which later steps can use this one, as @name"},
    {"device", VP_PARAMETER_TEXT, NULL, "where it runs: auto, cpu, gpu, opencl or opencl:N"},
    {"keep", VP_PARAMETER_BOOLEAN, "false", "keep the result between a program's updates"},
};

const vp_parameter *vp_filter_class_parameter(const vp_filter_class *descriptor, size_t index)
{
    if (!descriptor) return NULL;
    bool takes_type = descriptor->output == VP_OUTPUT_INPUT ? descriptor->flags & VP_FILTER_WRITER
                                                            : descriptor != &vp_input_class;
    for (const vp_parameter *own = descriptor->parameters; own && own->name; own++) {
        if (index-- == 0) return own;
        if (strcmp(own->name, "type") == 0) takes_type = false;
    }
    if (index >= VP_COUNT(common) - !takes_type) return NULL;
    return &common[index + !takes_type];
}

int vp_filter_class_find(const vp_filter_class *descriptor, const char *name)
{
    const vp_parameter *parameter;
    for (int i = 0; name && (parameter = vp_filter_class_parameter(descriptor, (size_t)i)); i++)
        if (strcmp(parameter->name, name) == 0) return i;
    return -1;
}

vp_spelling vp_filter_class_spelling(const vp_filter_class *descriptor, const char *name)
{
    vp_spelling spelling = {.word = name};
    const vp_parameter *parameter;
    for (size_t i = 0; (parameter = vp_filter_class_parameter(descriptor, i)); i++)
        vp_spelling_offer(&spelling, parameter->name);
    return spelling;
}

vp_status vp_fail_unknown_parameter(const vp_filter_class *descriptor, const char *name)
{
    vp_spelling spelling = vp_filter_class_spelling(descriptor, name);
    if (vp_spelling_is_near(&spelling))
        return vp_fail(VP_ERR_ARGUMENT, "there is no parameter '%s'; did you mean '%s'?", name,
                       spelling.nearest);
    vp_fail(VP_ERR_ARGUMENT, "there is no parameter '%s'; it takes", name);
    const vp_parameter *parameter;
    for (size_t i = 0; (parameter = vp_filter_class_parameter(descriptor, i)); i++)
        vp_fail(VP_ERR_ARGUMENT, "%s%s %s", vp_last_error(), i ? "," : "", parameter->name);
    return VP_ERR_ARGUMENT;
}

size_t vp_name_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

static bool is_name(const char *text)
{
    return text && *text && !text[vp_name_length(text)];
}

static vp_status check_parameter(const vp_filter_class *descriptor, const vp_parameter *parameter)
{
    const char *name = parameter->name;
    bool reserved = strcmp(name, "input") == 0;
    for (size_t i = 1; i < VP_COUNT(common); i++) reserved |= strcmp(name, common[i].name) == 0;
    if (!is_name(name) || reserved ||
        vp_filter_class_find(descriptor, name) != parameter - descriptor->parameters)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the parameter name '%s' is malformed, reserved or repeated", name);
    if (parameter->kind < VP_PARAMETER_NUMBER || parameter->kind > VP_PARAMETER_TRANSFORM)
        return vp_fail(VP_ERR_ARGUMENT, "the parameter '%s' has no kind", name);
    if (parameter->kind == VP_PARAMETER_CHOICE && !parameter->choices)
        return vp_fail(VP_ERR_ARGUMENT, "the parameter '%s' has no choices", name);
    if (parameter->kind == VP_PARAMETER_TRANSFORM &&
        (parameter != vp_filter_class_transform(descriptor) || parameter->initial))
        return vp_fail(VP_ERR_ARGUMENT, "the transform '%s' is a second one, or has a default",
                       name);
    if (parameter->flags & 0xff)
        return vp_fail(VP_ERR_ARGUMENT, "the parameter '%s' has a kind among its flags", name);
    if ((parameter->flags & ~(unsigned)VP_PARAMETER_IN_MM) >= 2 * VP_PARAMETER_OWN_COMPONENTS)
        return vp_fail(VP_ERR_ARGUMENT, "the parameter '%s' has a flag of a later release", name);
    /* The framework reads these three. */
    const char *choices = strcmp(name, "border") == 0 ? VP_BORDER_CHOICES
                          : strcmp(name, "type") == 0 ? VP_TYPE_CHOICES
                                                      : NULL;
    if (choices ? parameter->kind != VP_PARAMETER_CHOICE || strcmp(parameter->choices, choices) != 0
                : strcmp(name, "border_value") == 0 && parameter->kind != VP_PARAMETER_NUMBER)
        return vp_fail(VP_ERR_ARGUMENT, "the parameter name '%s' is reserved for %s", name,
                       choices ? choices : "a number");
    if (parameter->kind == VP_PARAMETER_INPUT) {
        for (const vp_parameter *later = parameter + 1; later->name; later++)
            if (parameter->flags & VP_PARAMETER_LIST && later->kind == VP_PARAMETER_INPUT)
                return vp_fail(VP_ERR_ARGUMENT, "the list '%s' must be the last input", name);
        return VP_OK;
    }
    vp_value initial = {0};
    vp_status status = vp_value_parse(parameter, NULL, &initial);
    vp_value_clear(&initial);
    return status;
}

const vp_parameter *vp_filter_class_transform(const vp_filter_class *descriptor)
{
    for (const vp_parameter *own = descriptor->parameters; own && own->name; own++)
        if (own->kind == VP_PARAMETER_TRANSFORM) return own;
    return NULL;
}

vp_status vp_filter_class_check(const vp_filter_class *descriptor)
{
    if (!descriptor || descriptor->struct_size != sizeof *descriptor ||
        descriptor->parameter_size != sizeof(vp_parameter))
        return vp_fail(VP_ERR_ARGUMENT, "a descriptor must start with VP_FILTER_CLASS");
    if (!is_name(descriptor->name) || !descriptor->summary ||
        (!descriptor->generate && !descriptor->expand))
        return vp_fail(VP_ERR_ARGUMENT,
                       "a descriptor needs a name of letters, digits and "
                       "underscores, a summary, and a generate hook or an expand hook");
    if (descriptor->flags >= 2 * VP_FILTER_TRANSFORM ||
        (unsigned)descriptor->output > VP_OUTPUT_LABELS)
        return vp_fail(VP_ERR_ARGUMENT, "%s: it has a flag or an output rule of a later release",
                       descriptor->name);
    if (!descriptor->generate &&
        (descriptor->request || descriptor->next_pass || descriptor->finish ||
         descriptor->flags &
             ~(unsigned)(VP_FILTER_SOURCE | VP_FILTER_WRITER | VP_FILTER_TRANSFORM)))
        return vp_fail(VP_ERR_ARGUMENT,
                       "%s: a filter that expands leaves requests, passes and devices to its parts",
                       descriptor->name);
    if (descriptor->flags & VP_FILTER_SOURCE &&
        (descriptor->output == VP_OUTPUT_INPUT || !descriptor->inform))
        return vp_fail(VP_ERR_ARGUMENT,
                       "%s: a source must make an image, and describe it in an inform hook",
                       descriptor->name);
    if (descriptor->flags & VP_FILTER_TRANSFORM && descriptor->generate &&
        (descriptor->output != VP_OUTPUT_INPUT || !descriptor->next_pass))
        return vp_fail(VP_ERR_ARGUMENT,
                       "%s: a VP_FILTER_TRANSFORM is a measuring step with a next_pass hook, or "
                       "has one as a part",
                       descriptor->name);
    if (descriptor->flags & VP_FILTER_OPENCL && descriptor->flags & VP_FILTER_HOST)
        return vp_fail(VP_ERR_ARGUMENT,
                       "%s: a filter cannot be both VP_FILTER_HOST and VP_FILTER_OPENCL",
                       descriptor->name);
    if (descriptor->flags & VP_FILTER_POINT &&
        ((descriptor->flags & ~VP_FILTER_OPENCL) != VP_FILTER_POINT || descriptor->request ||
         descriptor->next_pass || descriptor->output == VP_OUTPUT_INPUT))
        return vp_fail(
            VP_ERR_ARGUMENT,
            "%s: a VP_FILTER_POINT makes an image in one pass, and has no other flag or request",
            descriptor->name);
    for (const vp_parameter *own = descriptor->parameters; own && own->name; own++) {
        vp_status status = check_parameter(descriptor, own);
        if (status != VP_OK) return vp_fail(status, "%s: %s", descriptor->name, vp_last_error());
    }
    return VP_OK;
}

/* Changing a filter's parameters and inputs, and remembering the changes that were refused. */
#include "Core/pipeline.h"

#include "Core/geometry.h"
#include "Core/names.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = 65535 };

void vp_faults_free(vp_fault *faults)
{
    while (faults) {
        vp_fault *next = faults->next;
        free(faults->name);
        free(faults->message);
        free(faults);
        faults = next;
    }
}

/* Ends every setting: forgets an earlier fault of that name, and records a new one. */
static vp_status settle(vp_filter *filter, const char *name, vp_status status)
{
    vp_filter *expanding = filter->pipeline->expanding;
    if (expanding && filter->whole != expanding) {
        expanding->has_meddled = true;
        return status;
    }
    vp_fault **link = &filter->faults;
    while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
    if (*link) {
        vp_fault *old = *link;
        *link = old->next;
        old->next = NULL;
        vp_faults_free(old);
    }
    if (status == VP_OK) return VP_OK;

    vp_fault *fault = malloc(sizeof *fault);
    if (fault) *fault = (vp_fault){NULL, status, strdup(name), strdup(vp_last_error())};
    if (fault && fault->name && fault->message) {
        while (*link) link = &(*link)->next;
        *link = fault;
    } else {
        vp_faults_free(fault);
        filter->lost_fault = true;
    }
    return filter->whole ? status
                         : vp_pipeline_note(filter->pipeline, vp_filter_blame(filter, status));
}

vp_input_port *vp_filter_port(const vp_filter *filter, const char *name)
{
    if (strcmp(name, "input") == 0) return vp_filter_is_source(filter) ? NULL : filter->inputs;
    for (int i = 1; i < filter->input_count; i++)
        if (!filter->inputs[i].is_private && strcmp(filter->inputs[i].parameter->name, name) == 0)
            return &filter->inputs[i];
    return NULL;
}

/* Only a list takes a `count` other than 1. A lone NULL disconnects. */
static vp_status connect(vp_filter *filter, const vp_input_port *port, vp_filter *const *sources,
                         size_t count)
{
    const vp_parameter *parameter = port->parameter;
    size_t first = (size_t)(port - filter->inputs);
    size_t before = vp_port_is_list(port) ? (size_t)filter->input_count - first : 1;
    if (count > (vp_port_is_list(port) ? LONGEST_LIST : 1))
        return vp_fail(VP_ERR_ARGUMENT, "%zu steps are too many for '%s', which takes %s", count,
                       parameter ? parameter->name : "input",
                       vp_port_is_list(port) ? "up to 65535" : "one");
    bool same = count == before;
    for (size_t i = 0; i < count; i++) {
        if (sources[i] && sources[i]->pipeline != filter->pipeline)
            return vp_fail(VP_ERR_ARGUMENT,
                           "its input belongs to another pipeline; use vp_output() and vp_input()");
        same = same && port[i].source == sources[i];
    }
    if (same) return VP_OK;
    if (count != before) {
        vp_input_port *ports = realloc(filter->inputs, (first + count) * sizeof *ports);
        if (!ports) return vp_fail_memory();
        for (size_t i = before; i < count; i++) ports[first + i] = (vp_input_port){parameter};
        filter->inputs = ports;
        filter->input_count = (int)(first + count);
    }
    for (size_t i = 0; i < count; i++) filter->inputs[first + i].source = sources[i];
    filter->modified = filter->rewired = vp_tick();
    return VP_OK;
}

/* `word` is one item of `value`. */
static vp_status find_source(vp_filter *filter, const char *name, const char *value,
                             const char *word, vp_filter **source)
{
    if (*word != '@')
        return vp_fail(VP_ERR_ARGUMENT, "%s=%s is not allowed: give an earlier step, as %s=@name%s",
                       name, value, name,
                       vp_filter_class_find(filter->descriptor, "value") >= 0
                           ? ", or a number, as value="
                           : "");
    *source = vp_find(filter->pipeline, word + 1);
    if (*source == filter)
        return vp_fail(VP_ERR_ARGUMENT, "%s=%s names the step itself", name, value);
    return *source ? VP_OK : VP_ERR_ARGUMENT;
}

static vp_status connect_by_name(vp_filter *filter, const vp_input_port *port, const char *name,
                                 const char *value)
{
    if (!value) return connect(filter, port, (vp_filter *[]){NULL}, 1);
    size_t count = 1;
    for (const char *comma = value; (comma = strchr(comma, ',')); comma++) count++;
    char *words = strdup(value), *word = words;
    vp_filter **sources = calloc(count, sizeof(vp_filter *));
    vp_status status = words && sources ? VP_OK : vp_fail_memory();
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        size_t length = strcspn(word, ",");
        word[length] = '\0';
        status = find_source(filter, name, value, word, &sources[i]);
        word += length + 1;
    }
    if (status == VP_OK) status = connect(filter, port, sources, count);
    free(words);
    free(sources);
    return status;
}

static vp_status check_name(const vp_filter *filter, const char *name)
{
    if (!*name || name[vp_name_length(name)])
        return vp_fail(VP_ERR_ARGUMENT,
                       "name=%s is not allowed: give letters, digits and underscores", name);
    const vp_filter *other = vp_pipeline_lookup(filter->pipeline, name);
    if (other && other != filter) return vp_fail(VP_ERR_ARGUMENT, "another step has name=%s", name);
    return VP_OK;
}

static bool is_transform(const vp_filter *filter, const char *name)
{
    const vp_parameter *parameter = vp_filter_class_transform(filter->descriptor);
    return parameter && strcmp(parameter->name, name) == 0;
}

/* `text` is a path, or stands for `source`. */
static vp_status set_transform(vp_filter *filter, const char *text, vp_filter *source)
{
    const vp_parameter *parameter = vp_filter_class_transform(filter->descriptor);
    if (source && source->pipeline != filter->pipeline)
        return vp_fail(VP_ERR_ARGUMENT, "its transform belongs to another pipeline");
    if (source && !(source->descriptor->flags & VP_FILTER_TRANSFORM))
        return vp_fail(VP_ERR_ARGUMENT,
                       "%s= takes a step such as register, but %s finds no transform",
                       parameter->name, vp_filter_kind(source));
    vp_value value = {0}, *held = &filter->values[parameter - filter->descriptor->parameters];
    vp_status status = vp_value_parse(parameter, text, &value);
    if (status != VP_OK) return status;
    if (source != filter->transform_source || (!source && !vp_value_equal(held, &value)))
        filter->modified = vp_tick();
    vp_value_clear(held);
    *held = value;
    filter->transform_source = source;
    return VP_OK;
}

static vp_status set_transform_by_text(vp_filter *filter, const char *name, const char *text)
{
    if (!text || *text != '@') return set_transform(filter, text, NULL);
    const size_t length = strcspn(text, ".");
    if (text[length] && strcmp(text + length, ".transform") != 0)
        return vp_fail(VP_ERR_ARGUMENT,
                       "%s=%s is not allowed: give %.*s.transform, or ./%s for a file", name, text,
                       (int)length, text, text);
    char *word = strndup(text, length);
    vp_filter *source = NULL;
    vp_status status = word ? find_source(filter, name, text, word, &source) : vp_fail_memory();
    free(word);
    return status == VP_OK ? set_transform(filter, text, source) : status;
}

static vp_status set(vp_filter *filter, const char *name, const char *text)
{
    if (!vp_filter_is_open(filter)) return vp_fail_updating();
    vp_input_port *port = vp_filter_port(filter, name);
    if (port) return connect_by_name(filter, port, name, text);
    if (is_transform(filter, name)) return set_transform_by_text(filter, name, text);
    int index = vp_filter_class_find(filter->descriptor, name);
    if (index < 0) {
        for (const vp_fault *fault = filter->faults; fault && !text; fault = fault->next)
            if (strcmp(fault->name, name) == 0) return VP_OK;
        return vp_fail_unknown_parameter(filter->descriptor, name);
    }

    bool is_name = strcmp(name, "name") == 0, is_device = strcmp(name, "device") == 0;
    vp_status status = VP_OK;
    if (text && is_name) status = check_name(filter, text);
    if (text && is_device) status = vp_device_list_parse(text, &(vp_device_list){0});
    vp_value value = {0};
    if (status == VP_OK)
        status = vp_value_parse(vp_filter_class_parameter(filter->descriptor, (size_t)index), text,
                                &value);
    if (status == VP_OK && is_name) status = vp_filter_list_as(filter, value.text);
    if (status != VP_OK) {
        vp_value_clear(&value);
        return status;
    }

    bool changed = !vp_value_equal(&filter->values[index], &value);
    vp_value_clear(&filter->values[index]);
    filter->values[index] = value;
    if (strcmp(name, "keep") == 0) {
        if (changed && vp_get_number(filter, "keep") == 0) vp_filter_drop_own_result(filter);
    } else if (changed && !is_name && !is_device) {
        filter->modified = vp_tick();
    }
    return VP_OK;
}

vp_status vp_set(vp_filter *filter, const char *parameter, const char *value)
{
    if (!filter) return vp_fail_null();
    if (!parameter) parameter = "";
    return settle(filter, parameter, set(filter, parameter, value));
}

vp_status vp_set_numbers(vp_filter *filter, const char *parameter, const double *values,
                         size_t count)
{
    if (!filter) return vp_fail_null();
    vp_string text = {0};
    for (size_t i = 0; values && i < count; i++)
        vp_string_add(&text, "%s%s", i ? "," : "", vp_number_text(values[i]).text);
    vp_status status = text.failed ? settle(filter, parameter ? parameter : "", vp_fail_memory())
                                   : vp_set(filter, parameter, text.text ? text.text : "");
    free(text.text);
    return status;
}

vp_status vp_set_number(vp_filter *filter, const char *parameter, double value)
{
    return vp_set_numbers(filter, parameter, &value, 1);
}

vp_status vp_set_device(vp_filter *filter, const char *devices)
{
    return vp_set(filter, "device", devices);
}

vp_status vp_keep(vp_filter *filter)
{
    return vp_set(filter, "keep", "true");
}

static vp_status fail_null_input(const char *name)
{
    if (!*vp_last_error()) return vp_fail(VP_ERR_ARGUMENT, "'%s' is NULL", name);
    return vp_fail(vp_last_status(), "'%s' is NULL; the latest failure was: %s", name,
                   vp_last_error());
}

static vp_status set_inputs(vp_filter *filter, const char *input, vp_filter *const *sources,
                            size_t count)
{
    if (!vp_filter_is_open(filter)) return vp_fail_updating();
    if (is_transform(filter, input)) {
        if (count == 0) return set_transform(filter, NULL, NULL);
        if (count > 1)
            return vp_fail(VP_ERR_ARGUMENT, "'%s' takes one step, not %zu", input, count);
        return sources && *sources ? set_transform(filter, "@.transform", *sources)
                                   : fail_null_input(input);
    }
    const vp_input_port *port = vp_filter_port(filter, input);
    if (!port) return vp_fail(VP_ERR_ARGUMENT, "it has no input called '%s'", input);
    if (count == 0) return connect(filter, port, (vp_filter *[]){NULL}, 1);
    for (size_t i = 0; i < count; i++)
        if (!sources || !sources[i]) return fail_null_input(input);
    return connect(filter, port, sources, count);
}

vp_status vp_set_inputs(vp_filter *filter, const char *input, vp_filter *const *sources,
                        size_t count)
{
    if (!filter) return vp_fail_null();
    if (!input) input = "input";
    return settle(filter, input, set_inputs(filter, input, sources, count));
}

vp_status vp_set_input(vp_filter *filter, const char *input, vp_filter *source)
{
    return vp_set_inputs(filter, input, &source, 1);
}

vp_status vp_set_image(vp_filter *input, vp_image *image)
{
    if (!input) return vp_fail_null();
    vp_status status = VP_OK;
    if (!vp_filter_is_open(input))
        status = vp_fail_updating();
    else if (input->descriptor != &vp_input_class)
        status = vp_fail(VP_ERR_ARGUMENT, "only a filter made by vp_input() takes an image");
    else if (!image)
        status = fail_null_input("image");
    if (status == VP_OK && image != input->given) {
        vp_image_retain(image);
        /* A program's other frames must not fill the device. */
        vp_image_drop_copies(input->given);
        vp_image_release(input->given);
        vp_filter_drop_result(input);
        input->given = image;
        input->modified = vp_tick();
    }
    return settle(input, "image", status);
}

static vp_status check_settings(const vp_filter *filter)
{
    if (filter->faults) return vp_fail(filter->faults->status, "%s", filter->faults->message);
    if (filter->lost_fault) return vp_fail_memory();
    if (!vp_filter_is_source(filter) && !filter->inputs[0].source)
        return vp_fail(VP_ERR_ARGUMENT, "it has no input; put a source such as read before it");
    const vp_parameter *parameter;
    for (size_t i = 0; (parameter = vp_filter_class_parameter(filter->descriptor, i)); i++) {
        if (!(parameter->flags & VP_PARAMETER_REQUIRED) || vp_has(filter, parameter->name))
            continue;
        char allowed[256];
        vp_parameter_describe(parameter, allowed, sizeof allowed);
        return vp_fail(VP_ERR_ARGUMENT, "%s= is missing: %s, %s", parameter->name,
                       parameter->help ? parameter->help : "required", allowed);
    }
    return VP_OK;
}

vp_status vp_filter_check_settings(const vp_filter *filter)
{
    return vp_filter_blame(filter, check_settings(filter));
}

bool vp_has(const vp_filter *filter, const char *parameter)
{
    if (!filter || !parameter) return false;
    const vp_input_port *port = vp_filter_port(filter, parameter);
    return port ? port->source != NULL : vp_get_text(filter, parameter) != NULL;
}

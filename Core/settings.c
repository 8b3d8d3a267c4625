/* Changing a filter's parameters and inputs, and remembering the changes that were refused. */
#include "Core/pipeline.h"

#include "Core/geometry.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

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
        if (strcmp(filter->inputs[i].parameter->name, name) == 0) return &filter->inputs[i];
    return NULL;
}

static vp_status connect(vp_filter *filter, vp_input_port *port, vp_filter *source)
{
    if (source && source->pipeline != filter->pipeline)
        return vp_fail(VP_ERR_ARGUMENT,
                       "its input belongs to another pipeline; use vp_output() and vp_input()");
    if (port->source == source) return VP_OK;
    port->source = source;
    filter->modified = filter->rewired = vp_tick();
    return VP_OK;
}

static vp_status connect_by_name(vp_filter *filter, vp_input_port *port, const char *name,
                                 const char *value)
{
    if (!value) return connect(filter, port, NULL);
    if (*value != '@')
        return vp_fail(VP_ERR_ARGUMENT, "%s=%s is not allowed: give an earlier step, as %s=@name%s",
                       name, value, name,
                       vp_filter_class_find(filter->descriptor, "value") >= 0
                           ? ", or a number, as value="
                           : "");
    vp_filter *source = vp_find(filter->pipeline, value + 1);
    if (source == filter)
        return vp_fail(VP_ERR_ARGUMENT, "%s=%s names the step itself", name, value);
    return source ? connect(filter, port, source) : VP_ERR_ARGUMENT;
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

static vp_status set(vp_filter *filter, const char *name, const char *text)
{
    if (!vp_filter_is_open(filter)) return vp_fail_updating();
    vp_input_port *port = vp_filter_port(filter, name);
    if (port) return connect_by_name(filter, port, name, text);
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
    if (status != VP_OK) return status;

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

vp_status vp_set_input(vp_filter *filter, const char *input, vp_filter *source)
{
    if (!filter) return vp_fail_null();
    if (!input) input = "input";
    vp_input_port *port = vp_filter_port(filter, input);
    vp_status status;
    if (!vp_filter_is_open(filter))
        status = vp_fail_updating();
    else if (!port)
        status = vp_fail(VP_ERR_ARGUMENT, "it has no input called '%s'", input);
    else
        status = source ? connect(filter, port, source) : fail_null_input(input);
    return settle(filter, input, status);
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

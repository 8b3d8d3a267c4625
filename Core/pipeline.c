/* Making and freeing pipelines and their filters, and what can be asked of them between updates. */
#include "Core/pipeline.h"

#include "Core/builtin.h"
#include "Core/grow.h"
#include "Core/names.h"
#include "Core/table.h"
#include "Core/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 100000 };

vp_status vp_pipeline_note(vp_pipeline *pipeline, vp_status status)
{
    if (status != VP_OK) snprintf(pipeline->error, sizeof pipeline->error, "%s", vp_last_error());
    return status;
}

static void blame(const vp_filter *filter, const char *message, char text[VP_MESSAGE_BYTES])
{
    filter = vp_filter_outermost(filter);
    const char *name = vp_filter_name(filter);
    char line[32] = "";
    if (filter->line) snprintf(line, sizeof line, "line %zu: ", filter->line);
    snprintf(text, VP_MESSAGE_BYTES, "%s%s%s%s: %s", line, filter->descriptor->name,
             *name ? " @" : "", name, message);
}

vp_status vp_filter_blame(const vp_filter *filter, vp_status status)
{
    if (status == VP_OK || status == VP_ERR_CANCELLED) return status;
    char text[VP_MESSAGE_BYTES];
    blame(filter, vp_last_error(), text);
    return vp_fail(status, "%s", text);
}

void vp_warn(const vp_filter *filter, const char *format, ...)
{
    if (!filter || !filter->pipeline->on_warning) return;
    for (const vp_filter *own = filter; own; own = own->whole)
        if (own->informed_early) return;
    char message[VP_MESSAGE_BYTES / 2], text[VP_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vp_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    blame(filter, message, text);
    vp_pipeline *pipeline = filter->pipeline;
    if (!pipeline->updating || pthread_equal(pthread_self(), pipeline->thread)) {
        pipeline->on_warning(pipeline->warning_user, text);
        return;
    }
    pthread_mutex_lock(&pipeline->lock);
    vp_string_add(&pipeline->deferred, "%s%c", text, '\0');
    pthread_mutex_unlock(&pipeline->lock);
}

void vp_pipeline_add_span(vp_pipeline *pipeline, vp_span span)
{
    if (!pipeline->on_span || span.end_ns <= span.start_ns) return;
    span.filter = vp_filter_outermost(span.filter);
    pthread_mutex_lock(&pipeline->lock);
    vp_span *grown = realloc(pipeline->spans, (pipeline->span_count + 1) * sizeof span);
    if (grown) {
        pipeline->spans = grown;
        grown[pipeline->span_count++] = span;
    }
    pthread_mutex_unlock(&pipeline->lock);
}

void vp_pipeline_flush(vp_pipeline *pipeline)
{
    if (!pthread_equal(pthread_self(), pipeline->thread)) return;
    pthread_mutex_lock(&pipeline->lock);
    vp_string all = pipeline->deferred;
    vp_span *spans = pipeline->spans;
    size_t span_count = pipeline->span_count;
    pipeline->deferred = (vp_string){0};
    pipeline->spans = NULL;
    pipeline->span_count = 0;
    pthread_mutex_unlock(&pipeline->lock);
    for (size_t at = 0; at < all.length; at += strlen(all.text + at) + 1)
        pipeline->on_warning(pipeline->warning_user, all.text + at);
    for (size_t i = 0; i < span_count; i++) pipeline->on_span(pipeline->span_user, &spans[i]);
    free(all.text);
    free(spans);
}

void vp_pipeline_lack_step(vp_pipeline *pipeline, vp_status status)
{
    if (pipeline->expanding) return;
    vp_pipeline_note(pipeline, status);
    if (pipeline->lacks_step != VP_OK) return;
    pipeline->lacks_step = status;
    memcpy(pipeline->lack, pipeline->error, sizeof pipeline->lack);
}

vp_pipeline *vp_pipeline_new(vp_context *context)
{
    context = vp_context_resolve(context);
    vp_pipeline *pipeline = context ? calloc(1, sizeof *pipeline) : NULL;
    if (!pipeline) {
        vp_fail_memory();
        return NULL;
    }
    pipeline->context = vp_context_retain(context);
    pthread_mutex_init(&pipeline->lock, NULL);
    return pipeline;
}

void vp_filter_free(vp_filter *filter)
{
    vp_filter_list_as(filter, NULL);
    vp_filter_clear_state(filter);
    vp_filter_drop_result(filter);
    vp_image_release(filter->part);
    vp_image_drop_copies(filter->given);
    vp_image_release(filter->given);
    for (size_t i = 0; filter->values && vp_filter_class_parameter(filter->descriptor, i); i++)
        vp_value_clear(&filter->values[i]);
    vp_faults_free(filter->faults);
    free(filter->values);
    free(filter->inputs);
    vp_filter_drop_measurements(filter);
    free(filter->numbers);
    free(filter->tables);
    free(filter->state);
    free(filter->owned);
    free(filter);
}

void vp_pipeline_truncate(vp_pipeline *pipeline, size_t count)
{
    while (pipeline->count > count) vp_filter_free(pipeline->filters[--pipeline->count]);
}

void vp_pipeline_free(vp_pipeline *pipeline)
{
    if (!pipeline) return;
    vp_pipeline_truncate(pipeline, 0);
    vp_context_free(pipeline->context);
    free(pipeline->filters);
    free(pipeline->explanation);
    free(pipeline->company);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline);
}

const char *vp_pipeline_error(const vp_pipeline *pipeline)
{
    return pipeline ? pipeline->error : vp_last_error();
}

void vp_pipeline_clear_error(vp_pipeline *pipeline)
{
    if (!pipeline) return;
    pipeline->lacks_step = VP_OK;
    pipeline->error[0] = '\0';
}

static vp_status set_defaults(vp_filter *filter)
{
    size_t count = 0;
    while (vp_filter_class_parameter(filter->descriptor, count)) count++;
    filter->values = calloc(count + 1, sizeof *filter->values);
    filter->inputs = calloc(count + 1, sizeof *filter->inputs);
    filter->state = calloc(1, filter->descriptor->state_size + 1);
    if (!filter->values || !filter->inputs || !filter->state) return vp_fail_memory();
    if (filter->descriptor->finish &&
        !(filter->numbers = calloc(VP_RESERVED_NUMBERS, sizeof *filter->numbers)))
        return vp_fail_memory();
    filter->input_count = 1;
    vp_status status = VP_OK;
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        const vp_parameter *parameter = vp_filter_class_parameter(filter->descriptor, i);
        if (parameter->kind == VP_PARAMETER_INPUT)
            filter->inputs[filter->input_count++].parameter = parameter;
        else
            status = vp_value_parse(parameter, NULL, &filter->values[i]);
    }
    return status;
}

vp_filter *vp_pipeline_add(vp_pipeline *pipeline, const vp_filter_class *descriptor)
{
    vp_filter *whole = pipeline->expanding;
    if (pipeline->updating && !whole) {
        vp_fail_updating();
        return NULL;
    }
    if (pipeline->count == MOST_STEPS && !whole) {
        vp_fail(VP_ERR_ARGUMENT, "a pipeline has at most %d steps", MOST_STEPS);
        return NULL;
    }
    vp_filter **grown =
        vp_grow(pipeline->filters, pipeline->count, &pipeline->capacity, sizeof(vp_filter *));
    if (grown) pipeline->filters = grown;
    vp_filter *filter = grown ? calloc(1, sizeof *filter) : NULL;
    if (!filter) {
        vp_fail_memory();
        return NULL;
    }
    filter->pipeline = pipeline;
    filter->descriptor = descriptor;
    filter->place = pipeline->count;
    filter->modified = vp_tick();
    filter->ran_on = "";
    if (set_defaults(filter) != VP_OK) {
        vp_filter_free(filter);
        return NULL;
    }
    if (!whole) return pipeline->filters[pipeline->count++] = filter;
    filter->whole = whole;
    filter->older_part = whole->newest_part;
    return whole->newest_part = filter;
}

static vp_filter *construct(vp_pipeline *pipeline, const vp_filter_class *descriptor)
{
    vp_filter *filter = descriptor ? vp_pipeline_add(pipeline, descriptor) : NULL;
    if (!filter) vp_pipeline_lack_step(pipeline, vp_last_status());
    return filter;
}

vp_filter *vp_filter_new(vp_pipeline *pipeline, const char *filter)
{
    return pipeline ? construct(pipeline, vp_context_find_filter(pipeline->context, filter)) : NULL;
}

vp_filter *vp_filter_after(vp_filter *input, const char *filter)
{
    vp_filter *made = input ? vp_filter_new(input->pipeline, filter) : NULL;
    vp_set_input(made, "input", input);
    return made;
}

vp_filter *vp_builtin_new(vp_pipeline *pipeline, const char *filter)
{
    const vp_filter_class *own = vp_builtin_find(filter);
    /* For one that this build lacks, the public call has the message. */
    return pipeline && own ? construct(pipeline, own) : vp_filter_new(pipeline, filter);
}

vp_filter *vp_builtin_after(vp_filter *input, const char *filter)
{
    vp_filter *made = input ? vp_builtin_new(input->pipeline, filter) : NULL;
    vp_set_input(made, "input", input);
    return made;
}

vp_filter *vp_filter_checked(vp_filter *filter)
{
    /* A part's faults come to light when it is informed. */
    if (!filter || filter->whole || (!filter->faults && !filter->lost_fault)) return filter;
    vp_pipeline *pipeline = filter->pipeline;
    vp_pipeline_lack_step(pipeline, vp_filter_check_settings(filter));
    /* An earlier one may already be another's input. */
    if (filter->place + 1 == pipeline->count) vp_pipeline_truncate(pipeline, filter->place);
    return NULL;
}

const vp_filter_class vp_input_class = {VP_FILTER_CLASS, .name = "input",
                                        .flags = VP_FILTER_SOURCE | VP_FILTER_HOST};

vp_filter *vp_input(vp_pipeline *pipeline, vp_image *image)
{
    vp_filter *filter = pipeline ? construct(pipeline, &vp_input_class) : NULL;
    vp_set_image(filter, image);
    return vp_filter_checked(filter);
}

vp_filter *vp_find(vp_pipeline *pipeline, const char *name)
{
    if (!pipeline) return NULL;
    vp_spelling spelling = {.word = name ? name : ""};
    vp_filter *found = vp_pipeline_lookup(pipeline, spelling.word);
    if (found) return found;
    for (size_t i = 0; i < pipeline->count; i++)
        if (*vp_filter_name(pipeline->filters[i]))
            vp_spelling_offer(&spelling, vp_filter_name(pipeline->filters[i]));
    if (spelling.nearest)
        vp_fail(VP_ERR_ARGUMENT, "no earlier step has name=%s; did you mean '%s'?", spelling.word,
                spelling.nearest);
    else
        vp_fail(VP_ERR_ARGUMENT, "no earlier step has name=%s", spelling.word);
    vp_pipeline_note(pipeline, VP_ERR_ARGUMENT);
    return NULL;
}

vp_filter *vp_pipeline_filter(vp_pipeline *pipeline, size_t index)
{
    return pipeline && index < pipeline->count ? pipeline->filters[index] : NULL;
}

void vp_pipeline_on_progress(vp_pipeline *pipeline, vp_progress_callback *callback, void *user)
{
    if (!pipeline) return;
    pipeline->on_progress = callback;
    pipeline->progress_user = user;
}

void vp_pipeline_on_warning(vp_pipeline *pipeline, vp_warning_callback *callback, void *user)
{
    if (!pipeline) return;
    pipeline->on_warning = callback;
    pipeline->warning_user = user;
}

void vp_pipeline_on_span(vp_pipeline *pipeline, vp_span_callback *callback, void *user)
{
    if (!pipeline) return;
    pipeline->on_span = callback;
    pipeline->span_user = user;
}

void vp_pipeline_cancel(vp_pipeline *pipeline)
{
    if (pipeline) atomic_store(&pipeline->cancel, true);
}

/* Device lists, and finding and opening the devices that they name. */
#include "Core/context.h"

#include "Core/checked.h"
#include "Core/fork.h"
#include "Core/history.h"

#include <stdlib.h>
#include <string.h>

static bool parse_entry(const char *word, size_t length, int *entry)
{
    static const struct {
        const char *word;
        int entry;
    } words[] = {{"auto", VP_DEVICE_AUTO},
                 {"cpu", VP_DEVICE_CPU},
                 {"gpu", VP_DEVICE_GPUS},
                 {"opencl", VP_DEVICE_OPENCL}};
    for (size_t i = 0; i < VP_COUNT(words); i++) {
        *entry = words[i].entry;
        if (strlen(words[i].word) == length && strncmp(word, words[i].word, length) == 0)
            return true;
    }
    const size_t prefix = strlen("opencl:");
    if (strncmp(word, "opencl:", prefix) != 0) return false;
    size_t digits = strspn(word + prefix, "0123456789");
    *entry = (int)strtol(word + prefix, NULL, 10);
    return digits >= 1 && digits <= 6 && prefix + digits == length;
}

static vp_status append(vp_device_list *list, int entry)
{
    if (list->count == VP_MAX_DEVICES)
        return vp_fail(VP_ERR_ARGUMENT, "a list holds at most %d devices", VP_MAX_DEVICES);
    list->entries[list->count++] = entry;
    return VP_OK;
}

vp_status vp_device_list_parse(const char *text, vp_device_list *list)
{
    list->count = 0;
    for (const char *word = text;; word++) {
        word += strspn(word, " ");
        size_t length = strcspn(word, ",");
        int entry;
        if (!parse_entry(word, length, &entry))
            return vp_fail(VP_ERR_ARGUMENT,
                           "'%.*s' is not a device: give auto, cpu, gpu, opencl or opencl:N",
                           (int)length, word);
        if (entry == VP_DEVICE_AUTO && strchr(text, ','))
            return vp_fail(VP_ERR_ARGUMENT, "auto cannot be listed with other devices");
        vp_status status = append(list, entry);
        word += length;
        if (status != VP_OK || !*word) return status;
    }
}

vp_status vp_context_survey(vp_context *context, const vp_survey **survey)
{
    vp_status status = vp_fork_claim_backend();
    pthread_mutex_lock(&context->lock);
    if (status == VP_OK && !context->survey) {
        const int64_t start = vp_nanoseconds();
        status = context->backend->survey(&context->survey);
        vp_history_note_survey(context, vp_nanoseconds() - start);
    }
    *survey = context->survey;
    pthread_mutex_unlock(&context->lock);
    return status;
}

const vp_device_info *vp_context_device(vp_context *context, size_t index)
{
    const vp_survey *survey;
    context = vp_context_resolve(context);
    if (!context) return NULL;
    if (index == 0) return &context->cpu_info;
    if (vp_context_survey(context, &survey) != VP_OK || index > survey->count) return NULL;
    return &survey->devices[index - 1];
}

const char *vp_context_device_advice(vp_context *context)
{
    const vp_survey *survey;
    context = vp_context_resolve(context);
    if (!context || vp_context_survey(context, &survey) != VP_OK) return vp_last_error();
    return survey->advice;
}

/* Devices of one kind are dealt to the processes in turn, or the processes to them. Returns how
 * many use this one, and in `takes` whether the context is among them. */
static int count_takers(const vp_context *context, const vp_survey *survey, size_t index,
                        bool *takes)
{
    int place = 0, count = 1;
    for (size_t i = 0; i < survey->count; i++) {
        if (i == index || strcmp(survey->devices[i].kind, survey->devices[index].kind) != 0)
            continue;
        count++;
        place += i < index;
    }
    const bool is_scarce = count < context->shares;
    *takes =
        is_scarce ? context->share % count == place : place % context->shares == context->share;
    return is_scarce ? (context->shares - place + count - 1) / count : 1;
}

bool vp_context_takes(const vp_context *context, const vp_survey *survey, size_t index)
{
    bool takes;
    count_takers(context, survey, index, &takes);
    return takes;
}

static vp_status expand_entry(const vp_context *context, int entry, vp_device_list *expanded)
{
    const vp_survey *survey = context->survey;
    if (entry >= 0) {
        if ((size_t)entry < survey->count) return append(expanded, entry);
        return vp_fail(
            VP_ERR_DEVICE, "there is no device opencl:%d; %zu found, numbered from 0. %s", entry,
            survey->count, survey->count ? "`voxpipe devices` lists them." : survey->advice);
    }
    size_t gpus = 0;
    for (size_t i = 0; i < survey->count; i++) gpus += strcmp(survey->devices[i].kind, "gpu") == 0;
    if ((entry == VP_DEVICE_GPUS ? gpus : survey->count) == 0)
        return vp_fail(VP_ERR_DEVICE, "the device '%s' was asked for. %s",
                       entry == VP_DEVICE_GPUS ? "gpu" : "opencl", survey->advice);
    vp_status status = VP_OK;
    for (size_t i = 0; i < survey->count && status == VP_OK; i++)
        if ((gpus == 0 || strcmp(survey->devices[i].kind, "gpu") == 0) &&
            vp_context_takes(context, survey, i))
            status = append(expanded, (int)i);
    return status;
}

vp_status vp_context_expand(vp_context *context, const vp_device_list *list,
                            vp_device_list *expanded)
{
    vp_status status = VP_OK;
    expanded->count = 0;
    for (int i = 0; i < list->count && status == VP_OK; i++) {
        int entry = list->entries[i];
        const vp_survey *survey;
        if (entry == VP_DEVICE_AUTO || entry == VP_DEVICE_CPU)
            status = append(expanded, entry);
        else if ((status = vp_context_survey(context, &survey)) == VP_OK)
            status = expand_entry(context, entry, expanded);
    }
    return status;
}

vp_status vp_context_open(vp_context *context, int entry, int instance, vp_device **device)
{
    if (entry == VP_DEVICE_CPU) {
        *device = &context->cpu;
        return VP_OK;
    }
    const vp_device_info *info = &context->survey->devices[entry];
    /* A lost device stays in the list, because images may still refer to it. */
    for (vp_device *old = context->opened; old; old = old->next)
        if (atomic_load(&old->lost)) vp_pool_empty(&old->pool);
    vp_device *found = context->opened;
    while (found &&
           (found->info != info || found->instance != instance || atomic_load(&found->lost)))
        found = found->next;
    vp_status status = VP_OK;
    if (!found) {
        const int64_t start = vp_nanoseconds();
        status = context->backend->open(context, context->survey, (size_t)entry, &found);
        if (status == VP_OK) {
            vp_history_note_opening(context, info, vp_nanoseconds() - start);
            found->instance = instance;
            found->next = context->opened;
            context->opened = found;
        }
    }
    if (status == VP_OK) {
        size_t memory = (size_t)info->memory_bytes /
                        (size_t)count_takers(context, context->survey, (size_t)entry, &(bool){0});
        vp_pool_set_limit(&found->pool,
                          memory < context->device_memory ? memory : context->device_memory);
        *device = found;
    }
    return status;
}

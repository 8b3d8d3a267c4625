/* The context's life, options and counters. */
#include "Core/context.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/fork.h"
#include "Core/history.h"
#include "Core/parameter.h"
#include "Core/source.h"
#include "Core/team.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

static const char *const simd_names[] = {"baseline", "avx2", "avx512"};

static vp_status set_devices(vp_context *context, const char *value)
{
    vp_device_list list;
    vp_status status = vp_device_list_parse(value ? value : "auto", &list);
    if (status == VP_OK) context->devices = list;
    return status;
}

static vp_status set_threads(vp_context *context, const char *value)
{
    const char *end = "";
    double count = value ? vp_text_to_number(value, &end)
                         : (double)vp_least(vp_machine_threads(), VP_MAX_THREADS);
    if (*end || !(count >= 1 && count <= VP_MAX_THREADS) || count != floor(count))
        return vp_fail(VP_ERR_ARGUMENT, "threads must be a whole number from 1 to %d, not '%s'",
                       VP_MAX_THREADS, value);
    context->cpu_info.compute_units = context->threads = (int)count;
    return VP_OK;
}

static vp_status set_simd(vp_context *context, const char *value)
{
    size_t cap = value ? 0 : VP_SIMD_AVX512;
    while (value && cap < VP_COUNT(simd_names) && strcmp(value, simd_names[cap]) != 0) cap++;
    if (cap == VP_COUNT(simd_names))
        return vp_fail(VP_ERR_ARGUMENT, "simd must be baseline, avx2 or avx512, not '%s'", value);
    context->simd = (vp_simd)vp_least((int64_t)cap, vp_machine_simd());
    context->cpu_info.driver = simd_names[context->simd];
    return VP_OK;
}

static vp_status read_size(const char *value, size_t *bytes)
{
    if (!value || vp_text_to_bytes(value, bytes)) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "'%s' is not a memory size, such as 512M or 4G", value);
}

static vp_status set_memory(vp_context *context, const char *value)
{
    size_t bytes = context->cpu_info.memory_bytes;
    vp_status status = read_size(value, &bytes);
    if (status == VP_OK) vp_pool_set_limit(&context->cpu.pool, bytes);
    return status;
}

/* Devices take the limit when an update asks for them. */
static vp_status set_device_memory(vp_context *context, const char *value)
{
    size_t bytes = SIZE_MAX;
    vp_status status = read_size(value, &bytes);
    if (status == VP_OK) context->device_memory = bytes;
    return status;
}

static vp_status set_expected_updates(vp_context *context, const char *value)
{
    const char *end = "";
    double count = value ? vp_text_to_number(value, &end) : 0;
    if (*end || end == value || !(count >= 0 && count <= 1e15) || count != floor(count))
        return vp_fail(VP_ERR_ARGUMENT, "expected_updates must be a whole number from 0, not '%s'",
                       value);
    context->expected_updates = (int64_t)count;
    return VP_OK;
}

static vp_status set_timing(vp_context *context, const char *value)
{
    const bool on = value && strcmp(value, "on") == 0;
    if (value && !on && strcmp(value, "off") != 0)
        return vp_fail(VP_ERR_ARGUMENT, "timing must be on or off, not '%s'", value);
    context->timers += on - context->has_timing;
    context->has_timing = on;
    return VP_OK;
}

static vp_status set_share(vp_context *context, const char *value)
{
    const char *end = "";
    double share = value ? vp_text_to_number(value, &end) : 1, shares = value ? 0 : 1;
    if (*end == '/') shares = vp_text_to_number(end + 1, &end);
    if (*end || !(share >= 1 && share <= shares && shares <= 1e6) || share != floor(share) ||
        shares != floor(shares))
        return vp_fail(VP_ERR_ARGUMENT,
                       "machine_share must be like 2/4, the second of four, not '%s'", value);
    vp_device_info *host = &context->cpu_info;
    const bool has_budget = vp_pool_limit(&context->cpu.pool) != host->memory_bytes;
    /* One buffer may still be as large as all of the machine's memory. */
    host->memory_bytes = host->max_buffer_bytes / (size_t)shares;
    context->share = (int)share - 1;
    context->shares = (int)shares;
    return has_budget ? VP_OK : set_memory(context, NULL);
}

static const struct option {
    const char *name, *variable;
    vp_status (*set)(vp_context *context, const char *value);
} options[] = {
    {"devices", "VOXPIPE_DEVICES", set_devices},
    {"simd", "VOXPIPE_SIMD", set_simd},
    {"threads", NULL, set_threads},
    {"machine_share", NULL, set_share},
    {"memory", NULL, set_memory},
    {"device_memory", NULL, set_device_memory},
    {"expected_updates", NULL, set_expected_updates},
    {"timing", NULL, set_timing},
};

static vp_status set_option(vp_context *context, const struct option *option, const char *value)
{
    if (!option->variable) return option->set(context, value);
    char **fault = option->set == set_devices ? &context->bad_devices : &context->bad_simd;
    const char *variable = value ? NULL : getenv(option->variable);
    vp_status status = option->set(context, variable && *variable ? variable : value);
    if (status != VP_OK && value) return status;
    free(*fault);
    *fault = NULL;
    if (status == VP_OK) return VP_OK;
    /* A context is still of use with a bad variable, if the program overrides it. */
    vp_fail(status, "%s: %s", option->variable, vp_last_error());
    *fault = strdup(vp_last_error());
    return *fault ? option->set(context, NULL) : vp_fail_memory();
}

vp_status vp_context_set(vp_context *context, const char *option, const char *value)
{
    context = vp_context_resolve(context);
    if (!context) return VP_ERR_MEMORY;
    if (!option) return vp_fail(VP_ERR_ARGUMENT, "the option's name is NULL");
    vp_spelling spelling = {.word = option};
    for (size_t i = 0; i < VP_COUNT(options); i++) {
        if (strcmp(option, options[i].name) == 0) return set_option(context, &options[i], value);
        vp_spelling_offer(&spelling, options[i].name);
    }
    return vp_fail(VP_ERR_ARGUMENT, "there is no option '%s'; did you mean '%s'?", option,
                   spelling.nearest);
}

vp_context *vp_context_new(void)
{
    vp_context *context = calloc(1, sizeof *context);
    if (!context) {
        vp_fail_memory();
        return NULL;
    }
    atomic_init(&context->references, 1);
    pthread_mutex_init(&context->lock, NULL);
    context->backend = vp_builtin_backend;
    size_t memory = vp_machine_memory();
    context->cpu_info = (vp_device_info){.id = "cpu",
                                         .kind = "cpu",
                                         .name = "native code",
                                         .has_f64 = true,
                                         .is_exact = true,
                                         .memory_bytes = memory,
                                         .max_buffer_bytes = memory};
    context->cpu.ops = &vp_cpu_ops;
    context->cpu.context = context;
    context->cpu.info = &context->cpu_info;
    vp_pool_init(&context->cpu.pool, &vp_host_allocator, NULL, "host", &context->counters.host,
                 memory);

    context->thread_pool = vp_threads_new();
    context->device_threads = vp_threads_new();
    context->history = vp_history_new();
    vp_status status = context->thread_pool && context->device_threads && context->history
                           ? VP_OK
                           : vp_fail_memory();
    for (size_t i = 0; i < VP_COUNT(options) && status == VP_OK; i++)
        status = set_option(context, &options[i], NULL);
    if (status == VP_OK) status = vp_fork_add_context(context);
    if (status == VP_OK) return context;
    vp_context_free(context);
    return NULL;
}

vp_context *vp_context_resolve(vp_context *context)
{
    /* Without a lock, which a fork could leave held. */
    static vp_context *_Atomic shared;
    if (context || (context = atomic_load(&shared))) return context;
    vp_context *made = vp_context_new();
    if (made && !atomic_compare_exchange_strong(&shared, &context, made)) vp_context_free(made);
    return atomic_load(&shared);
}

vp_context *vp_context_retain(vp_context *context)
{
    atomic_fetch_add(&context->references, 1);
    return context;
}

void vp_context_free(vp_context *context)
{
    if (!context || atomic_fetch_sub(&context->references, 1) > 1) return;
    vp_fork_remove_context(context);
    while (context->opened) {
        vp_device *device = context->opened;
        context->opened = device->next;
        device->ops->close(device);
    }
    if (context->survey) context->backend->free(context->survey);
    vp_teams_free(context->teams);
    vp_sources_free(context->sources);
    vp_threads_free(context->thread_pool);
    vp_threads_free(context->device_threads);
    vp_pool_destroy(&context->cpu.pool);
    pthread_mutex_destroy(&context->lock);
    free(context->bad_devices);
    free(context->bad_simd);
    free(context->added);
    free(context->history);
    free(context);
}

int64_t vp_context_counter(vp_context *context, const char *name)
{
    context = vp_context_resolve(context);
    if (!context || !name) return -1;
    const vp_counters *all = &context->counters;
    const struct {
        const char *name;
        int64_t value;
    } counters[] = {
        {"uploads", all->uploads},
        {"downloads", all->downloads},
        {"upload_bytes", all->upload_bytes},
        {"download_bytes", all->download_bytes},
        {"reduction_bytes", all->reduction_bytes},
        {"launches", all->launches},
        {"compilations", all->compilations},
        {"allocations", all->host.allocations + all->devices.allocations},
        {"peak_host_bytes", all->host.peak},
        {"peak_device_bytes", all->devices.peak},
    };
    for (size_t i = 0; i < VP_COUNT(counters); i++)
        if (strcmp(name, counters[i].name) == 0) return counters[i].value;
    vp_fail(VP_ERR_ARGUMENT, "there is no counter '%s'", name);
    return -1;
}

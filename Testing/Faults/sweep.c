/* One scenario's runs. */
#include "sweep.h"

#include "Core/context.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 64, UNTHINNED = 150 };

typedef struct trial {
    const scenario *plan;
    fault_kind kind;
    vp_context *context;
    char files[MOST_FILES][272];
    int file_count;
    uint64_t right;
    char where[512];
} trial;

static uint64_t mix(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    return hash;
}

/* The names and contents of all that is in out/, in any order. It lists them if asked. */
static uint64_t hash_files(trial *listed)
{
    DIR *folder = opendir("out");
    ck_assert(folder);
    uint64_t sum = 0;
    for (const struct dirent *file; (file = readdir(folder));) {
        if (file->d_type == DT_DIR) continue;
        char path[272], block[4096];
        snprintf(path, sizeof path, "out/%s", file->d_name);
        if (listed && listed->file_count < MOST_FILES)
            memcpy(listed->files[listed->file_count++], path, sizeof path);
        uint64_t hash = mix(1, path, strlen(path));
        FILE *stream = fopen(path, "rb");
        for (size_t got; stream && (got = fread(block, 1, sizeof block, stream));)
            hash = mix(hash, block, got);
        if (stream) fclose(stream);
        sum += hash;
    }
    closedir(folder);
    return sum;
}

static uint64_t hash_outcome(vp_pipeline *pipeline)
{
    uint64_t hash = hash_files(NULL);
    vp_filter *filter;
    const char *name, *column;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        for (size_t k = 0; (name = vp_result_name(filter, k)); k++)
            hash = mix(hash, &(double){vp_result_number(filter, name)}, sizeof(double));
        for (size_t k = 0; (name = vp_result_table_name(filter, k)); k++) {
            const vp_data_table *table = vp_result_table(filter, name);
            for (size_t c = 0; (column = vp_data_table_column(table, c)); c++)
                hash = mix(hash,
                           vp_data_table_values(table, column, vp_data_table_type(table, column)),
                           8 * vp_data_table_rows(table));
        }
    }
    return hash;
}

/* Makes the right files differ from the next ones, but leaves their headers readable. */
static void age_files(const trial *all)
{
    for (int i = 0; i < all->file_count; i++) {
        FILE *file = fopen(all->files[i], "a");
        ck_assert(file && fputc('\n', file) >= 0 && fclose(file) == 0);
    }
}

static int open_files(void)
{
    int count = 0;
    for (int file = 0; file < 128; file++) count += fstat(file, &(struct stat){0}) == 0;
    return count;
}

static vp_context *new_context(const scenario *plan)
{
    vp_context *context = vp_context_new();
    if (!context) return NULL;
    vp_context_set(context, "devices", plan->devices ? plan->devices : "cpu");
    vp_context_set(context, "threads", plan->is_cold || plan->memory ? "2" : "1");
    vp_context_set(context, "memory", plan->memory);
    vp_context_set(context, "device_memory", plan->device_memory);
    return context;
}

static void end_context(trial *all)
{
    if (!all->context) return;
    size_t used = vp_pool_used(&all->context->cpu.pool);
    for (vp_device *device = all->context->opened; device; device = device->next)
        used += vp_pool_used(&device->pool);
    ck_assert_msg(used == 0, "%s: %zu bytes are still in use", all->where, used);
    vp_context_free(all->context);
    all->context = NULL;
    const char *leak = inject_leak();
    ck_assert_msg(!leak, "%s: leaked by %s", all->where, leak);
}

static bool has_lost_a_device(const vp_context *context)
{
    for (const vp_device *device = context->opened; device; device = device->next)
        if (device->lost) return true;
    return false;
}

/* Makes what is missing, and runs. A pipeline that lacks a step is of no further use. */
static vp_status run(trial *all, vp_pipeline **pipeline, char *message, size_t capacity)
{
    if (!all->context) all->context = new_context(all->plan);
    const bool is_new = !*pipeline;
    if (is_new && all->context) *pipeline = vp_pipeline_new(all->context);
    const bool is_whole = !is_new || vp_parse(*pipeline, all->plan->steps);
    const vp_status status = vp_pipeline_run(*pipeline);
    snprintf(message, capacity, "%s", status == VP_OK ? "" : vp_pipeline_error(*pipeline));
    if (!is_whole) {
        vp_pipeline_free(*pipeline);
        *pipeline = NULL;
    }
    return status;
}

static bool names_the_cause(fault_kind kind, vp_status status, const char *message)
{
    if (kind == FAULT_MEMORY) return status == VP_ERR_MEMORY && strcasestr(message, "memory");
    if (kind == FAULT_FILE) return strstr(message, "Input/output error");
    return (status == VP_ERR_DEVICE || status == VP_ERR_MEMORY) && strstr(message, "CL_");
}

/* False if the run makes fewer than `n` calls. */
static bool try_fault(trial *all, long n, bool lasts)
{
    char message[1024];
    vp_pipeline *pipeline = NULL;
    age_files(all);
    const uint64_t old = hash_files(NULL);
    vp_fail(VP_ERR_UNSUPPORTED, "an earlier failure");
    inject_begin(all->kind, n, lasts);
    vp_status status = run(all, &pipeline, message, sizeof message);
    const char *call = inject_end();
    snprintf(all->where, sizeof all->where, "%s: call %ld (%s)%s", all->plan->steps, n,
             call ? call : "not reached", lasts ? " and all later" : "");
    if (status != VP_OK) {
        ck_assert_msg(call && names_the_cause(all->kind, status, message), "%s: status %d, \"%s\"",
                      all->where, status, message);
        ck_assert_msg(hash_files(NULL) == old, "%s: the old files are not as they were",
                      all->where);
        inject_begin(all->kind, 0, false);
        status = run(all, &pipeline, message, sizeof message);
        inject_end();
        ck_assert_msg(status == VP_OK, "%s: the next update failed: %s", all->where, message);
    }
    ck_assert_msg(hash_outcome(pipeline) == all->right, "%s: the result is wrong", all->where);
    vp_pipeline_free(pipeline);
    if (all->plan->is_cold || has_lost_a_device(all->context)) end_context(all);
    if (!all->context) return call;
    /* Or only the first run would ask the system for buffers. */
    vp_pool_empty(&all->context->cpu.pool);
    for (vp_device *device = all->context->opened; device; device = device->next)
        vp_pool_empty(&device->pool);
    return call;
}

/* Returns the outcome's hash. */
static uint64_t run_undisturbed(trial *all)
{
    char message[1024];
    vp_pipeline *pipeline = NULL;
    ck_assert_msg(run(all, &pipeline, message, sizeof message) == VP_OK, "%s: %s", all->plan->steps,
                  message);
    const uint64_t hash = hash_outcome(pipeline);
    vp_pipeline_free(pipeline);
    return hash;
}

long sweep(const scenario *plan, fault_kind kind, int stride)
{
    ck_assert(mkdir("out", 0777) == 0 || access("out", F_OK) == 0);
    trial all = {&(scenario){plan->before}, kind};
    inject_leak();
    if (plan->before) run_undisturbed(&all);
    end_context(&all);
    all.plan = plan;
    all.right = run_undisturbed(&all);
    end_context(&all);
    hash_files(&all);
    const int files = open_files();
    long runs = 0;
    for (int lasts = 0; lasts < (kind == FAULT_LATE ? 1 : 2); lasts++) {
        for (long n = 1 + (lasts + (long)strlen(plan->steps)) % stride;;
             n += stride + (plan->thins && n > UNTHINNED ? n / 10 : 0), runs++) {
            /* So that programs are built outside the count, which would otherwise jump. */
            if (!all.context && !plan->is_cold) try_fault(&all, 0, false);
            if (!try_fault(&all, n, lasts)) break;
        }
    }
    end_context(&all);
    ck_assert_msg(open_files() == files, "%s: a file was left open", plan->steps);
    for (int i = 0; i < all.file_count; i++) unlink(all.files[i]);
    return runs;
}

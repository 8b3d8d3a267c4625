/* Gets a program compiled, or out of a cache. */
#include "GPU/gpu.h"
#include "GPU/log.h"

#include "Core/cache.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

static cl_program from_cache(const vp_gpu *gpu, const char *key, const char *options)
{
    size_t bytes = 0;
    unsigned char *binary = vp_cache_load(VP_SHELF_PROGRAMS, key, &bytes);
    if (!binary) return NULL;
    cl_program program = clCreateProgramWithBinary(gpu->context, 1, &gpu->model->id, &bytes,
                                                   (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    if (!program || clBuildProgram(program, 1, &gpu->model->id, options, NULL, NULL) == CL_SUCCESS)
        return program;
    clReleaseProgram(program);
    return NULL;
}

static void to_cache(cl_program program, const char *key)
{
    size_t bytes = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    unsigned char *binary = bytes > 0 ? malloc(bytes) : NULL;
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        vp_cache_store(VP_SHELF_PROGRAMS, key, binary, bytes);
    free(binary);
}

/* What the device lacks, if a failed build's log speaks of that. */
static const char *lacked_by(const vp_gpu *gpu, const char *log)
{
    if (strstr(log, "needs cl_khr_int64_extended_atomics")) return "64-bit atomics";
    const bool wants_doubles = strstr(log, "double") || strstr(log, "f64") || strstr(log, "fp64");
    return wants_doubles && !gpu->base.info->has_f64 ? "double precision" : NULL;
}

static vp_status fail_build(const vp_gpu *gpu, const char *text, cl_program program, cl_int code)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(program, gpu->model->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log) clGetProgramBuildInfo(program, gpu->model->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const char *lacked = log ? lacked_by(gpu, log) : NULL;
    /* Otherwise the likely fault is the text's, and not the device's. */
    vp_status status =
        code != CL_BUILD_PROGRAM_FAILURE ? vp_gpu_check(gpu, "clBuildProgram", code)
        : lacked                         ? vp_fail(VP_ERR_UNSUPPORTED,
                                                   "%s lacks %s, and cannot compile the kernel:", gpu->model->label, lacked)
                 : vp_fail(VP_ERR_ARGUMENT, "%s cannot compile the kernel:", gpu->model->label);
    vp_string told = {0};
    vp_add_build_log(&told, text, log ? log : "");
    vp_fail(status, "%s\n%s", vp_last_error(), told.text ? told.text : "");
    free(told.text);
    free(log);
    return status;
}

static vp_status compile(const vp_gpu *gpu, const char *text, const char *options,
                         cl_program *program)
{
    cl_int code = CL_SUCCESS;
    gpu->base.context->counters.compilations++;
    *program = clCreateProgramWithSource(gpu->context, 1, &text, NULL, &code);
    if (code != CL_SUCCESS) return vp_gpu_check(gpu, "clCreateProgramWithSource", code);
    code = clBuildProgram(*program, 1, &gpu->model->id, options, NULL, NULL);
    if (code != CL_SUCCESS) return fail_build(gpu, text, *program, code);
    to_cache(*program, text);
    return VP_OK;
}

/* Without -w some drivers print their count of warnings. */
static const char *options_for(const vp_gpu *gpu)
{
    return gpu->model->floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
               ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
               : "-cl-std=CL1.2 -w";
}

/* With this first line, a text is all that its binary depends on, and so is the cache's key. */
static vp_string start_text(const vp_gpu *gpu)
{
    vp_string text = {0};
    vp_string_add(&text, "// %s; %s; %s\n", gpu->model->name, gpu->model->driver, options_for(gpu));
    return text;
}

static void free_program(vp_program *program)
{
    while (program->entries) {
        vp_entry *entry = program->entries;
        program->entries = entry->next;
        clReleaseKernel(entry->kernel);
        free(entry);
    }
    if (program->program) clReleaseProgram(program->program);
    free(program->settings);
    free(program);
}

/* Adds a program that has neither recipe nor entry yet. */
static vp_status add_program(vp_gpu *gpu, const vp_string *text, vp_program **added)
{
    vp_program *program = text->failed ? NULL : calloc(1, sizeof *program);
    if (!program) return vp_fail_memory();
    int64_t start = vp_nanoseconds();
    program->program = from_cache(gpu, text->text, options_for(gpu));
    vp_status status =
        program->program ? VP_OK : compile(gpu, text->text, options_for(gpu), &program->program);
    int64_t spent = vp_nanoseconds() - start;
    gpu->base.compile_ns += spent;
    gpu->base.context->counters.compile_ns += spent;
    if (status != VP_OK) {
        free_program(program);
        return status;
    }
    program->next = gpu->programs;
    *added = gpu->programs = program;
    return VP_OK;
}

static vp_status find_entry(const vp_gpu *gpu, vp_program *program, const char *name,
                            vp_entry **found)
{
    for (*found = program->entries; *found; *found = (*found)->next)
        if (strcmp((*found)->name, name) == 0) return VP_OK;
    vp_entry *entry = calloc(1, sizeof *entry);
    if (!entry) return vp_fail_memory();
    cl_int code = CL_SUCCESS;
    *entry = (vp_entry){program->entries, name, clCreateKernel(program->program, name, &code)};
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(entry->kernel, gpu->model->id, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof entry->most_items, &entry->most_items, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(entry->kernel, gpu->model->id, CL_KERNEL_LOCAL_MEM_SIZE,
                                        sizeof entry->local_bytes, &entry->local_bytes, NULL);
    if (code == CL_SUCCESS) {
        *found = program->entries = entry;
        return VP_OK;
    }
    if (entry->kernel) clReleaseKernel(entry->kernel);
    free(entry);
    return vp_gpu_check(gpu, "clCreateKernel", code);
}

vp_status vp_gpu_entry(vp_gpu *gpu, const vp_recipe *recipe, const char *name, vp_entry **entry)
{
    vp_program *program = gpu->programs;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the padding is zeroed */
    while (program && memcmp(&program->recipe, recipe, sizeof *recipe) != 0)
        program = program->next;
    if (!program) {
        vp_string text = start_text(gpu);
        vp_status status = vp_recipe_write(gpu->base.context, recipe, &text);
        if (status == VP_OK) status = add_program(gpu, &text, &program);
        free(text.text);
        if (status != VP_OK) return status;
        memcpy(&program->recipe, recipe, sizeof *recipe);
    }
    return find_entry(gpu, program, name, entry);
}

static bool keys_are_equal(const vp_raw_key *a, const vp_raw_key *b)
{
    return a->kernel == b->kernel && a->work == b->work && a->contracts == b->contracts &&
           memcmp(a->types, b->types, sizeof a->types) == 0;
}

vp_entry *vp_gpu_raw_entry(const vp_gpu *gpu, const vp_source *source, const vp_raw_key *key)
{
    for (const vp_program *program = gpu->programs; program; program = program->next)
        for (vp_entry *entry = program->source == source ? program->entries : NULL; entry;
             entry = entry->next)
            if (keys_are_equal(&entry->key, key)) return entry;
    return NULL;
}

static bool serves(const vp_program *program, const vp_raw_recipe *recipe)
{
    if (program->source != recipe->source) return false;
    for (size_t at = 0, length; at < recipe->needed; at += length) {
        length = strcspn(recipe->settings + at, "\n") + 1;
        if (!memmem(program->settings, strlen(program->settings), recipe->settings + at, length))
            return false;
    }
    return true;
}

vp_status vp_gpu_add_raw_entry(vp_gpu *gpu, const vp_raw_recipe *recipe, const vp_raw_key *key,
                               vp_entry **entry)
{
    vp_program *program = gpu->programs;
    while (program && !serves(program, recipe)) program = program->next;
    if (!program) {
        vp_string text = start_text(gpu);
        vp_string_add(&text, "%s%s", recipe->settings, recipe->prelude);
        vp_source_write(recipe->source, "source", "", &text);
        vp_status status = add_program(gpu, &text, &program);
        free(text.text);
        if (status != VP_OK) return status;
        if (!(program->settings = strdup(recipe->settings))) return vp_fail_memory();
        program->source = recipe->source;
    }
    vp_status status = find_entry(gpu, program, key->kernel->name, entry);
    if (*entry) (*entry)->key = *key;
    return status;
}

vp_status vp_gpu_text_program(vp_gpu *gpu, const char *text, cl_program *built)
{
    vp_program *program = gpu->programs;
    while (program &&
           (program->source || !program->settings || strcmp(program->settings, text) != 0))
        program = program->next;
    if (!program) {
        vp_string whole = start_text(gpu);
        vp_string_add(&whole, "%s", text);
        vp_status status = add_program(gpu, &whole, &program);
        free(whole.text);
        if (status != VP_OK) return status;
        if (!(program->settings = strdup(text))) return vp_fail_memory();
    }
    *built = program->program;
    return VP_OK;
}

void vp_gpu_free_programs(vp_gpu *gpu)
{
    while (gpu->programs) {
        vp_program *program = gpu->programs;
        gpu->programs = program->next;
        free_program(program);
    }
}

/* Gets a program compiled, or out of a cache. */
#include "GPU/cache.h"
#include "GPU/gpu.h"

#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

static cl_program from_cache(const vp_gpu *gpu, const char *key, const char *options)
{
    size_t bytes = 0;
    unsigned char *binary = vp_cache_load(key, &bytes);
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
        vp_cache_store(key, binary, bytes);
    free(binary);
}

static vp_status fail_build(const vp_gpu *gpu, cl_program program, cl_int code)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(program, gpu->model->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log) clGetProgramBuildInfo(program, gpu->model->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    vp_status status = vp_gpu_check(gpu, "clBuildProgram", code);
    vp_fail(status, "%s\n%s", vp_last_error(), log ? log : "");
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
    if (code != CL_SUCCESS) return fail_build(gpu, *program, code);
    to_cache(*program, text);
    return VP_OK;
}

static vp_status build(const vp_gpu *gpu, vp_program *program)
{
    /* Without -w some drivers print their count of warnings. */
    const char *options = gpu->model->floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                              ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-cl-std=CL1.2 -w";
    /* With its first line, the text is all that the binary depends on, and so is the cache's key.
     */
    vp_string text = {0};
    vp_string_add(&text, "// %s; %s; %s\n", gpu->model->name, gpu->model->driver, options);
    vp_recipe_write(&program->recipe, &text);
    vp_status status = text.failed ? vp_fail_memory() : VP_OK;
    if (status == VP_OK && !(program->program = from_cache(gpu, text.text, options)))
        status = compile(gpu, text.text, options, &program->program);
    free(text.text);
    if (status != VP_OK) return status;

    cl_int code = CL_SUCCESS;
    program->entry = clCreateKernel(program->program, "vp_engine", &code);
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(program->entry, gpu->model->id, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof program->most_items, &program->most_items, NULL);
    return vp_gpu_check(gpu, "clCreateKernel", code);
}

static void free_program(vp_program *program)
{
    if (program->entry) clReleaseKernel(program->entry);
    if (program->program) clReleaseProgram(program->program);

    free(program);
}

vp_status vp_gpu_program(vp_gpu *gpu, const vp_recipe *recipe, vp_program **program)
{
    for (*program = gpu->programs; *program; *program = (*program)->next)
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zeroed */
        if (memcmp(&(*program)->recipe, recipe, sizeof *recipe) == 0) return VP_OK;
    vp_program *made = calloc(1, sizeof *made);
    if (!made) return vp_fail_memory();
    memcpy(&made->recipe, recipe, sizeof *recipe);
    int64_t start = vp_nanoseconds();
    vp_status status = build(gpu, made);
    int64_t spent = vp_nanoseconds() - start;
    gpu->base.compile_ns += spent;
    gpu->base.context->counters.compile_ns += spent;
    if (status != VP_OK) {
        free_program(made);
        return status;
    }
    made->next = gpu->programs;
    *program = gpu->programs = made;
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

/* Compiles and launches a raw kernel. */
#include "GPU/Raw/raw.h"

#include "Core/checked.h"
#include "opencl_raw_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const vp_c_function *find_kernel(const vp_source *source, const char *name)
{
    for (size_t i = source->function_count; i-- > 0;) {
        const vp_c_function *function = &source->functions[i];
        if (function->is_kernel && (!name || strcmp(function->name, name) == 0)) return function;
    }
    return NULL;
}

/* Defines the types of the function's inputs and outputs, but for names that have one already. With
 * NULL `types` they are float. */
static void define_pixels(vp_string *text, const vp_c_function *function, const uint8_t *types)
{
    for (int i = 0; i < function->count && i < VP_MOST_PARAMETERS; i++) {
        const char *name = function->parameters[i].name, *macro = function->parameters[i].type.name;
        char start[VP_NAME_BYTES + 32];
        snprintf(start, sizeof start, "#define VP_TYPE_%s ", name);
        if (!function->parameters[i].is_macro || text->failed || strstr(text->text, start))
            continue;
        vp_string_add(text, "%s%s\n", start, vp_type_name(types ? types[i] : VP_F32));
        if (strncmp(macro, "VP_INPUT_", 9) == 0)
            vp_string_add(text, "#define VP_SAMPLER_%s vp_sample_%cd\n#define VP_HAS_IMAGES\n",
                          name, macro[9]);
    }
}

/* The text's other kernels must compile too, so what only they use is taken to be float. They share
 * the program if they turn out to agree with it. */
static vp_status add_entry(vp_gpu *gpu, const vp_source *source, const vp_raw_key *key,
                           vp_entry **entry)
{
    const vp_c_function *const end = source->functions + source->function_count;
    vp_string text = {0};
    vp_string_add(&text, "#define VP_WORK %s\n%s VP_CONTRACTS\n", vp_type_name(key->work),
                  key->contracts ? "#define" : "#undef");
    /* A kernel that only moves or compares wide integers needs no vp_real, and so no doubles. */
    const bool lacks_real = key->work == VP_F64 && !gpu->base.info->has_f64;
    if (lacks_real) vp_string_add(&text, "#define VOXPIPE_KERNEL_MATHS_H\n");
    define_pixels(&text, key->kernel, key->types);
    for (const vp_c_function *other = source->functions; other < end; other++)
        if (!other->is_kernel) define_pixels(&text, other, NULL);
    size_t needed = text.length;
    for (const vp_c_function *other = source->functions; other < end; other++)
        define_pixels(&text, other, NULL);
    vp_status status =
        text.failed ? vp_fail_memory()
                    : vp_gpu_add_raw_entry(
                          gpu, &(vp_raw_recipe){text.text, needed, vp_opencl_raw_prelude, source},
                          key, entry);
    free(text.text);
    if (status != VP_ERR_ARGUMENT || !lacks_real) return status;
    return vp_fail(VP_ERR_UNSUPPORTED,
                   "vp_real would be double precision, which %s lacks; use device=cpu. %s",
                   gpu->model->label, vp_last_error());
}

static vp_status set_arguments(const vp_gpu *gpu, cl_kernel entry, int count,
                               const vp_bound bound[], vp_command *command)
{
    cl_uint next = 0;
    cl_int code = CL_SUCCESS;
    for (int i = 0; i < count && code == CL_SUCCESS; i++) {
        command->buffers[i] = bound[i].buffer;
        code = bound[i].buffer
                   ? clSetKernelArg(entry, next++, sizeof(cl_mem), &bound[i].buffer->memory)
                   : clSetKernelArg(entry, next++, bound[i].bytes, bound[i].value);
        if (code == CL_SUCCESS && bound[i].type)
            code = clSetKernelArg(entry, next++, sizeof(vp_box), &bound[i].box);
    }
    return vp_gpu_check(gpu, "clSetKernelArg", code);
}

static void choose_items(const vp_job *job, const vp_opencl_launch *launch, const vp_entry *entry,
                         size_t items[3], size_t group[3])
{
    const vp_gpu *gpu = (const vp_gpu *)job->device;
    const int64_t *size = job->region.size;
    const size_t pixels[3] = {(size_t)size[0], (size_t)size[1], (size_t)(size[2] * size[3])};
    for (int axis = 0; axis < 3; axis++) {
        items[axis] = launch->items[0] ? launch->items[axis] + !launch->items[axis] : pixels[axis];
        group[axis] = launch->group[axis] + !launch->group[axis];
    }
    if (!launch->group[0]) {
        vp_gpu_choose_group(gpu, (int64_t)items[0], (int64_t)items[1], 256, group);
        vp_gpu_shrink_group(gpu, entry, group);
    }
    for (int axis = 0; axis < 3; axis++)
        items[axis] = (size_t)vp_round_up((int64_t)items[axis], (int64_t)group[axis]);
}

static vp_status check_limits(const vp_gpu *gpu, const vp_entry *entry, const vp_bound bound[],
                              const size_t group[3])
{
    const vp_c_function *kernel = entry->key.kernel;
    size_t local = 0, arguments = 0, constant = 0, constants = 0;
    for (int i = 0; i < kernel->count; i++) {
        if (kernel->parameters[i].is_local) local += bound[i].bytes;
        if (kernel->parameters[i].is_constant && bound[i].bytes > constant)
            constant = bound[i].bytes;
        constants += kernel->parameters[i].is_constant;
        arguments += bound[i].value ? bound[i].bytes : sizeof(cl_mem);
        if (bound[i].type) arguments += sizeof(vp_box);
    }
    if (constants > gpu->most_constants)
        return vp_fail(
            VP_ERR_UNSUPPORTED,
            "the kernel has %zu __constant parameters, but %s allows %u; use __global const",
            constants, gpu->model->label, gpu->most_constants);
    vp_status status = vp_gpu_check_bytes(gpu, "arguments", arguments, gpu->argument_bytes);
    if (status == VP_OK)
        status = vp_gpu_check_bytes(gpu, "constant memory", constant, gpu->constant_bytes);
    return status != VP_OK ? status : vp_gpu_check_group(gpu, entry, group, local);
}

static vp_status enqueue(vp_job *job, const vp_opencl_launch *launch, const vp_source *source,
                         const vp_c_function *kernel, const vp_bound bound[])
{
    vp_gpu *gpu = (vp_gpu *)job->device;
    vp_raw_key key = {kernel, vp_filter_real_type(job->filter), launch->contracts};
    for (int i = 0; i < kernel->count; i++) key.types[i] = (uint8_t)bound[i].type;
    vp_entry *entry = vp_gpu_raw_entry(gpu, source, &key);
    vp_command command = {VP_COMPUTE, .pending.nanoseconds = &job->filter->nanoseconds};
    size_t items[3], group[3];
    bool doubles = false;
    for (int i = 0; i < kernel->count; i++) doubles |= bound[i].type == VP_F64;
    vp_status status = doubles ? vp_job_need_doubles(job) : VP_OK;
    if (status == VP_OK && !entry) status = add_entry(gpu, source, &key, &entry);
    if (status != VP_OK) return status;
    choose_items(job, launch, entry, items, group);
    status = check_limits(gpu, entry, bound, group);
    if (status == VP_OK) status = set_arguments(gpu, entry->kernel, kernel->count, bound, &command);
    return status != VP_OK ? status : vp_command_launch(gpu, &command, entry->kernel, items, group);
}

static vp_status run(vp_job *job, vp_gpu *gpu, const vp_opencl_launch *launch,
                     const vp_source *source, const vp_c_function *kernel)
{
    static const vp_argument none = {0};
    _Static_assert((int)VP_MOST_PARAMETERS <= (int)VP_MOST_BUFFERS,
                   "a command holds a buffer for each parameter");
    if (kernel->count > VP_MOST_PARAMETERS)
        return vp_fail(VP_ERR_UNSUPPORTED, "the kernel '%s' has over %d parameters", kernel->name,
                       VP_MOST_PARAMETERS);
    vp_bound bound[VP_MOST_PARAMETERS];
    memset(bound, 0, (size_t)kernel->count * sizeof *bound);
    vp_status status = vp_bind(job, kernel, launch->arguments ? launch->arguments : &none, bound);
    if (status == VP_ERR_ARGUMENT)
        vp_fail(status, "the kernel '%s': %s", kernel->name, vp_last_error());
    if (status == VP_OK) {
        pthread_mutex_lock(&gpu->queues[VP_COMPUTE].lock);
        status = enqueue(job, launch, source, kernel, bound);
        pthread_mutex_unlock(&gpu->queues[VP_COMPUTE].lock);
    }
    for (int i = 0; i < kernel->count; i++) vp_unbind(gpu, &bound[i]);
    return status;
}

vp_status vp_run_source(vp_job *job, const vp_source **source, const vp_opencl_launch *launch)
{
    vp_gpu *gpu = NULL;
    vp_status status = vp_job_gpu(job, &gpu);
    if (status == VP_OK && !*source)
        status = vp_context_source(gpu->base.context, launch->source, source);
    if (status != VP_OK) return status;
    const vp_c_function *kernel = find_kernel(*source, launch->name);
    if (kernel) return run(job, gpu, launch, *source, kernel);
    return vp_fail(VP_ERR_ARGUMENT, "the text has no __kernel%s%s", launch->name ? " called " : "",
                   launch->name ? launch->name : "");
}

vp_status vp_run_opencl(vp_job *job, const vp_opencl_launch *launch)
{
    if (!launch || launch->struct_size != sizeof *launch)
        return vp_fail(VP_ERR_ARGUMENT, "a launch must start with VP_OPENCL_LAUNCH");
    return vp_run_source(job, &(const vp_source *){NULL}, launch);
}

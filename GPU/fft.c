/* Drives VkFFT, and keeps each device's latest plans. */
#include "GPU/fft.h"

#include "Core/checked.h"
#include "GPU/Raw/raw.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_PLANS = 12, MOST_HELD = 512 };

/* VkFFT leaks what it has taken if planning fails, so that is noted. */
typedef enum kind { MEMORY, BUFFER, PROGRAM, KERNEL, QUEUE } kind;
typedef struct holding {
    void *thing;
    kind kind;
} holding;

/* The call that this thread has made into VkFFT, whose own calls carry no pointer of ours. */
static _Thread_local struct {
    vp_job *job;
    vp_gpu *gpu;
    vp_gpu_buffer *data, *spare, *from; /* `from` is NULL in place */
    vp_status status;
    holding *held; /* MOST_HELD places, while it plans */
} current;

static void *replace_held(const void *old, holding next)
{
    for (int i = 0; current.held && i < MOST_HELD; i++) {
        if (current.held[i].thing != old) continue;
        current.held[i] = next;
        break;
    }
    return next.thing;
}

static void *hold(kind of, void *thing)
{
    return replace_held(NULL, (holding){thing, of});
}

static cl_int release(kind of, void *thing)
{
    if (!thing) return CL_SUCCESS;
    replace_held(thing, (holding){0});
    switch (of) {
    case BUFFER: return clReleaseMemObject(thing);
    case PROGRAM: return clReleaseProgram(thing);
    case KERNEL: return clReleaseKernel(thing);
    case QUEUE: return clReleaseCommandQueue(thing);
    case MEMORY: free(thing);
    }
    return CL_SUCCESS;
}

static cl_program cached_program(const char *text, cl_int *code)
{
    cl_program program = NULL;
    current.status = vp_gpu_text_program(current.gpu, text, &program);
    *code = current.status == VP_OK ? clRetainProgram(program) : CL_BUILD_PROGRAM_FAILURE;
    return *code == CL_SUCCESS ? hold(PROGRAM, program) : NULL;
}

/* VkFFT's own codes would not say what the driver has refused. */
static cl_int noted(const char *call, cl_int code)
{
    if (current.status == VP_OK) current.status = vp_gpu_check(current.gpu, call, code);
    return code;
}

/* While it plans, VkFFT makes tables on a queue of its own. Only an event shows if one is spoilt.
 */
static cl_int make_table(cl_command_queue queue, cl_kernel kernel, const size_t *items,
                         const size_t *group)
{
    cl_event done = NULL;
    cl_int code = clEnqueueNDRangeKernel(queue, kernel, 3, NULL, items, group, 0, NULL, &done);
    if (code != CL_SUCCESS) return noted("clEnqueueNDRangeKernel", code);
    code = clWaitForEvents(1, &done);
    clReleaseEvent(done);
    return noted("clWaitForEvents", code);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, const size_t *items,
                     const size_t *group)
{
    vp_gpu *gpu = current.gpu;
    if (queue != gpu->queues[VP_COMPUTE].plain) return make_table(queue, kernel, items, group);
    vp_command command = {VP_COMPUTE,
                          {current.data, current.spare, current.from},
                          .pending.nanoseconds = &current.job->filter->nanoseconds};
    current.status = vp_command_launch(gpu, &command, kernel, items, group);
    return current.status == VP_OK ? CL_SUCCESS : CL_INVALID_OPERATION;
}

static void *created(const char *call, kind of, void *thing, const cl_int *code)
{
    noted(call, *code);
    return hold(of, thing);
}

#define malloc(bytes) hold(MEMORY, malloc(bytes))
#define calloc(count, bytes) hold(MEMORY, calloc(count, bytes))
#define free(memory) release(MEMORY, memory)
#define clReleaseMemObject(buffer) release(BUFFER, buffer)
#define clReleaseProgram(program) release(PROGRAM, program)
#define clReleaseKernel(kernel) release(KERNEL, kernel)
#define clReleaseCommandQueue(queue) release(QUEUE, queue)
#define clSetKernelArg(...) noted("clSetKernelArg", clSetKernelArg(__VA_ARGS__))
#define clEnqueueWriteBuffer(...) noted("clEnqueueWriteBuffer", clEnqueueWriteBuffer(__VA_ARGS__))
#define clFinish(queue) noted("clFinish", clFinish(queue))
#define clGetDeviceInfo(...) noted("clGetDeviceInfo", clGetDeviceInfo(__VA_ARGS__))
#define clCreateBuffer(a, b, c, d, code)                                                           \
    created("clCreateBuffer", BUFFER, clCreateBuffer(a, b, c, d, code), code)
#define clCreateKernel(a, b, code)                                                                 \
    created("clCreateKernel", KERNEL, clCreateKernel(a, b, code), code)
#define clCreateCommandQueue(a, b, c, code)                                                        \
    created("clCreateCommandQueue", QUEUE, clCreateCommandQueue(a, b, c, code), code)

/* VkFFT's programs go through the cache, and its launches are ordered and timed as ours are. It
 * must neither print nor change the locale of the whole process. */
#define clCreateProgramWithSource(context, count, texts, lengths, code)                            \
    cached_program(*(texts), code)
#define clBuildProgram(...) CL_SUCCESS
#define clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, ...)                     \
    launch(queue, kernel, items, group)
#undef printf
#define printf(...) ((void)0)
#define setlocale(...) NULL
#define VKFFT_BACKEND 3 /* OpenCL */
#include <vkFFT.h>
#undef malloc
#undef calloc
#undef free

/* A shape in VkFFT's terms. It has no padding, so two can be compared byte by byte. */
typedef struct request {
    uint64_t axes, size[3], omitted[3], batches, bytes, doubles, real, inverse;
    uint64_t from_bytes; /* 0 in place */
} request;

struct vp_fft_plan {
    vp_fft_plan *next;
    request asked;
    cl_device_id device; /* VkFFT keeps pointers to these */
    cl_mem memory, from;
    VkFFTApplication application;
};

/* Drops axes of size 1, and joins neighbours that are not transformed. */
static request request_for(const vp_fft_shape *shape, bool inverse)
{
    request asked = {.batches = (uint64_t)shape->size[3],
                     .bytes = vp_fft_bytes(shape),
                     .doubles = shape->type == VP_F64,
                     .real = shape->real,
                     .inverse = inverse};
    uint64_t passed = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t size = (uint64_t)shape->size[axis];
        if (!shape->along[axis] || size == 1) {
            passed *= size;
            continue;
        }
        if (passed > 1) {
            asked.omitted[asked.axes] = 1;
            asked.size[asked.axes++] = passed;
        }
        asked.size[asked.axes++] = size;
        passed = 1;
    }
    asked.batches *= passed;
    return asked;
}

static vp_status check(VkFFTResult result, const request *asked)
{
    if (result == VKFFT_SUCCESS || current.status != VP_OK) return current.status;
    bool memory = result == VKFFT_ERROR_FAILED_TO_ALLOCATE || result == VKFFT_ERROR_MALLOC_FAILED;
    return vp_fail(memory ? VP_ERR_MEMORY : VP_ERR_UNSUPPORTED,
                   "VkFFT cannot transform %" PRIu64 "x%" PRIu64 "x%" PRIu64
                   " samples on %s (its error %d); use device=cpu",
                   asked->size[0], asked->size[1] + !asked->size[1],
                   asked->size[2] + !asked->size[2], current.gpu->model->label, (int)result);
}

static vp_status initialise(vp_fft_plan *plan)
{
    request *asked = &plan->asked;
    const bool moves = asked->from_bytes > 0;
    plan->device = current.gpu->model->id;
    VkFFTConfiguration settings = {.FFTdim = asked->axes,
                                   .device = &plan->device,
                                   .context = &current.gpu->context,
                                   .buffer = &plan->memory,
                                   .bufferSize = &asked->bytes,
                                   .isInputFormatted = moves,
                                   .inputBuffer = moves ? &plan->from : NULL,
                                   .inputBufferSize = moves ? &asked->from_bytes : NULL,
                                   .inputBufferStride = {moves ? asked->size[0] : 0},
                                   .normalize = moves,
                                   .numberBatches = asked->batches,
                                   .doublePrecision = asked->doubles,
                                   .performR2C = asked->real,
                                   .makeForwardPlanOnly = !asked->inverse,
                                   .makeInversePlanOnly = asked->inverse,
                                   .useLUT = 1 /* a device's own sines are too rough */};
    memcpy(settings.size, asked->size, sizeof asked->size);
    memcpy(settings.omitDimension, asked->omitted, sizeof asked->omitted);
    /* It writes numbers into its programs. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return vp_fail_memory();
    locale_t before = uselocale(plain);
    holding held[MOST_HELD] = {0};
    current.held = held;
    VkFFTResult result = initializeVkFFT(&plan->application, settings);
    current.held = NULL;
    for (int i = 0; i < MOST_HELD && result != VKFFT_SUCCESS; i++)
        release(held[i].kind, held[i].thing);
    uselocale(before);
    freelocale(plain);
    /* For long lines VkFFT takes a second array, outside the budget. The pool lends one instead. */
    VkFFTConfiguration *made = &plan->application.configuration;
    if (result == VKFFT_SUCCESS && made->allocateTempBuffer) {
        clReleaseMemObject(*made->tempBuffer);
        *made->tempBuffer = NULL;
    }
    return check(result, asked);
}

/* Queued commands keep what they use. */
static void free_plans(vp_fft_plan **list)
{
    while (*list) {
        vp_fft_plan *plan = *list;
        *list = plan->next;
        deleteVkFFT(&plan->application);
        free(plan);
    }
}

void vp_gpu_free_fft_plans(vp_gpu *gpu)
{
    free_plans(&gpu->fft_plans);
}

/* Takes a plan out of the device's list, or makes it. */
static vp_status take_plan(const request *asked, vp_fft_plan **plan)
{
    vp_fft_plan **link = &current.gpu->fft_plans;
    while (*link && memcmp(&(*link)->asked, asked, sizeof *asked) != 0) link = &(*link)->next;
    if ((*plan = *link)) {
        *link = (*plan)->next;
        (*plan)->next = NULL;
        return VP_OK;
    }
    vp_fft_plan *made = calloc(1, sizeof *made);
    if (!made) return vp_fail_memory();
    made->asked = *asked;
    made->memory = made->from = current.data->memory;
    vp_status status = initialise(made);
    if (status == VP_OK)
        *plan = made;
    else
        free(made);
    return status;
}

/* VkFFT also plans the axes that it omits, and so may ask for an array that it never uses. */
static bool needs_spare(const vp_fft_plan *plan)
{
    const VkFFTApplication *own = &plan->application;
    const VkFFTPlan *steps = plan->asked.inverse ? own->localFFTPlan_inverse : own->localFFTPlan;
    bool has_long_lines = false;
    for (uint64_t axis = 0; axis < plan->asked.axes; axis++)
        has_long_lines |= !plan->asked.omitted[axis] && steps->numAxisUploads[axis] > 1;
    return has_long_lines && own->configuration.allocateTempBuffer;
}

static vp_status append(vp_fft_plan *plan)
{
    vp_pool *pool = &current.gpu->base.pool;
    VkFFTConfiguration *settings = &plan->application.configuration;
    vp_buffer spare = {0};
    vp_status status =
        needs_spare(plan) ? vp_pool_take_briefly(pool, *settings->tempBufferSize, &spare) : VP_OK;
    if (status != VP_OK) return status;
    if ((current.spare = spare.memory)) *settings->tempBuffer = current.spare->memory;
    plan->memory = current.data->memory;
    plan->from = current.from ? current.from->memory : NULL;
    VkFFTLaunchParams where = {.commandQueue = &current.gpu->queues[VP_COMPUTE].plain,
                               .buffer = &plan->memory};
    VkFFTResult result = VkFFTAppend(&plan->application, plan->asked.inverse ? 1 : -1, &where);
    if (current.spare) *settings->tempBuffer = NULL;
    vp_pool_give(pool, &spare);
    return check(result, &plan->asked);
}

static vp_status transform(const request *asked)
{
    vp_gpu *gpu = current.gpu;
    vp_fft_plan *plan = NULL;
    vp_status status = take_plan(asked, &plan);
    if (!plan) return status;
    status = append(plan);
    if (status != VP_OK) {
        free_plans(&plan);
        return status;
    }
    plan->next = gpu->fft_plans;
    gpu->fft_plans = plan;
    for (int kept = 1; kept < KEPT_PLANS && plan->next; kept++) plan = plan->next;
    free_plans(&plan->next);
    return VP_OK;
}

vp_status vp_fft_between_on_device(vp_job *job, const vp_fft_shape *shape, bool inverse,
                                   vp_scratch *to, vp_scratch *from)
{
    vp_gpu *gpu = NULL;
    vp_status status = vp_job_gpu(job, &gpu);
    request asked = request_for(shape, inverse);
    if (status != VP_OK || asked.axes == 0) return status;
    current.job = job;
    current.gpu = gpu;
    current.data = (vp_gpu_buffer *)to;
    current.from = (vp_gpu_buffer *)from;
    if (from)
        asked.from_bytes =
            shape->real ? asked.bytes / (asked.size[0] / 2 + 1) / 2 * asked.size[0] : asked.bytes;
    current.spare = NULL;
    current.status = VP_OK;
    pthread_mutex_lock(&gpu->queues[VP_COMPUTE].lock);
    status = transform(&asked);
    pthread_mutex_unlock(&gpu->queues[VP_COMPUTE].lock);
    return status;
}

vp_status vp_fft_on_device(vp_job *job, const vp_fft_shape *shape, bool inverse, vp_scratch *data)
{
    return vp_fft_between_on_device(job, shape, inverse, data, NULL);
}

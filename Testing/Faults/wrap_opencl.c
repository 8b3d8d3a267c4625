/* OpenCL calls that fail at once, and commands that fail late. Like a real device, one whose
 * command has failed carries out no more. */
#include "inject.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* The two codes that any call may return take turns. */
static cl_int refusal(const char *call)
{
    static _Atomic unsigned turn;
    const bool would_lose = strstr(call, "Event") || strstr(call, "Flush");
    if (!would_lose && inject_fails(FAULT_REFUSAL, call)) return CL_OUT_OF_HOST_MEMORY;
    if (!inject_fails(FAULT_OPENCL, call)) return CL_SUCCESS;
    return turn++ % 2 ? CL_OUT_OF_RESOURCES : CL_OUT_OF_HOST_MEMORY;
}

static bool is_refused(const char *call, cl_int *code)
{
    const cl_int refused = refusal(call);
    if (code) *code = refused;
    return refused != CL_SUCCESS;
}

#define CREATE(call) (is_refused(CALLED, code) ? NULL : ACQUIRED(call))

/* Each of these wraps a call from its parameters and its arguments, both in brackets. */
#define UNPACK(...) __VA_ARGS__
#define ASKS(name, parameters, arguments)                                                          \
    WRAP(cl_int, name, UNPACK parameters)                                                          \
    {                                                                                              \
        const cl_int code = refusal(CALLED);                                                       \
        return code != CL_SUCCESS ? code : real_##name arguments;                                  \
    }
#define CREATES(type, name, parameters, arguments)                                                 \
    WRAP(type, name, UNPACK parameters, cl_int *code)                                              \
    {                                                                                              \
        return CREATE(real_##name(UNPACK arguments, code));                                        \
    }
#define RETAINS(name, type)                                                                        \
    WRAP(cl_int, name, type thing)                                                                 \
    {                                                                                              \
        return real_##name(ACQUIRED(thing));                                                       \
    }
#define RELEASES(name, type)                                                                       \
    WRAP(cl_int, name, type thing)                                                                 \
    {                                                                                              \
        inject_released(thing);                                                                    \
        return real_##name(thing);                                                                 \
    }
#define ENQUEUES(name, parameters, arguments)                                                      \
    WRAP(cl_int, name, cl_command_queue queue, UNPACK parameters, cl_uint count,                   \
         const cl_event *waits, cl_event *event)                                                   \
    {                                                                                              \
        cl_int code = refusal(CALLED);                                                             \
        if (code != CL_SUCCESS) return code;                                                       \
        if (is_doomed(queue, CALLED)) return doom(queue, count, waits, event);                     \
        code = real_##name(queue, UNPACK arguments, count, waits, event);                          \
        if (code == CL_SUCCESS && event) ACQUIRED(mark(*event, false));                            \
        return code;                                                                               \
    }

/* ---- Late failures ---- */

enum { MOST_FAILED = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const void *failed[MOST_FAILED]; /* contexts and events */
static size_t failed_count;

static size_t place_of(const void *thing)
{
    size_t place = 0;
    while (place < failed_count && failed[place] != thing) place++;
    return place;
}

/* A new object may have the address of an old one that failed. */
static void *mark(void *thing, bool has_failed)
{
    pthread_mutex_lock(&lock);
    const size_t place = place_of(thing);
    if (place < failed_count) failed[place] = failed[--failed_count];
    if (has_failed) failed[failed_count < MOST_FAILED ? failed_count++ : 0] = thing;
    pthread_mutex_unlock(&lock);
    return thing;
}

static bool has_failed(const void *thing)
{
    pthread_mutex_lock(&lock);
    const bool found = place_of(thing) < failed_count;
    pthread_mutex_unlock(&lock);
    return found;
}

static bool is_doomed(cl_command_queue queue, const char *call)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (inject_fails(FAULT_LATE, call)) mark(context, true);
    return has_failed(context);
}

WRAP(cl_int, clEnqueueMarkerWithWaitList, cl_command_queue queue, cl_uint count,
     const cl_event *waits, cl_event *event)
{
    cl_int code = refusal(CALLED);
    if (code == CL_SUCCESS) code = real_clEnqueueMarkerWithWaitList(queue, count, waits, event);
    if (code == CL_SUCCESS && event) ACQUIRED(mark(*event, is_doomed(queue, CALLED)));
    return code;
}

static cl_int doom(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    const cl_int code = real_clEnqueueMarkerWithWaitList(queue, count, waits, event);
    if (code == CL_SUCCESS && event) ACQUIRED(mark(*event, true));
    return code;
}

WRAP(cl_int, clGetEventInfo, cl_event event, cl_event_info name, size_t bytes, void *value,
     size_t *given)
{
    cl_int code = refusal(CALLED);
    if (code == CL_SUCCESS) code = real_clGetEventInfo(event, name, bytes, value, given);
    if (code == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
        *(cl_int *)value == CL_COMPLETE && has_failed(event))
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return code;
}

/* It waits even when it is to fail, as nothing else could tell when memory is safe to free. */
WRAP(cl_int, clWaitForEvents, cl_uint count, const cl_event *events)
{
    const cl_int code = real_clWaitForEvents(count, events);
    for (cl_uint i = 0; i < count; i++)
        if (has_failed(events[i])) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return code != CL_SUCCESS ? code : refusal(CALLED);
}

WRAP(cl_context, clCreateContext, const cl_context_properties *properties, cl_uint count,
     const cl_device_id *devices, void *notify, void *user, cl_int *code)
{
    return mark(CREATE(real_clCreateContext(properties, count, devices, notify, user, code)),
                false);
}

/* ---- The other calls ---- */

WRAP(void *, clEnqueueMapBuffer, cl_command_queue queue, cl_mem buffer, cl_bool blocks,
     cl_map_flags flags, size_t offset, size_t bytes, cl_uint count, const cl_event *waits,
     cl_event *event, cl_int *code)
{
    return is_refused(CALLED, code) ? NULL
                                    : real_clEnqueueMapBuffer(queue, buffer, blocks, flags, offset,
                                                              bytes, count, waits, event, code);
}

/* clang-format off */
#define ANSWER cl_uint name, size_t bytes, void *value, size_t *given
ASKS(clGetPlatformIDs, (cl_uint most, cl_platform_id *ids, cl_uint *count), (most, ids, count))
ASKS(clGetDeviceIDs, (cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id *ids,
                      cl_uint *count), (platform, type, most, ids, count))
ASKS(clGetPlatformInfo, (cl_platform_id of, ANSWER), (of, name, bytes, value, given))
ASKS(clGetDeviceInfo, (cl_device_id of, ANSWER), (of, name, bytes, value, given))
ASKS(clGetProgramInfo, (cl_program of, ANSWER), (of, name, bytes, value, given))
ASKS(clGetEventProfilingInfo, (cl_event of, ANSWER), (of, name, bytes, value, given))
ASKS(clGetKernelWorkGroupInfo, (cl_kernel of, cl_device_id on, ANSWER),
     (of, on, name, bytes, value, given))
ASKS(clGetSupportedImageFormats, (cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint most, cl_image_format *formats, cl_uint *count),
     (context, flags, type, most, formats, count))
ASKS(clBuildProgram, (cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void *notify, void *user),
     (program, count, devices, options, notify, user))
ASKS(clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t bytes, const void *value),
     (kernel, index, bytes, value))
ASKS(clFlush, (cl_command_queue queue), (queue))
ASKS(clEnqueueBarrierWithWaitList, (cl_command_queue queue, cl_uint count, const cl_event *waits,
                                    cl_event *event), (queue, count, waits, event))

CREATES(cl_command_queue, clCreateCommandQueue,
        (cl_context context, cl_device_id device, cl_command_queue_properties properties),
        (context, device, properties))
CREATES(cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t bytes, void *host),
        (context, flags, bytes, host))
CREATES(cl_mem, clCreateImage, (cl_context context, cl_mem_flags flags,
                                const cl_image_format *format, const cl_image_desc *shape, void *host),
        (context, flags, format, shape, host))
CREATES(cl_program, clCreateProgramWithSource,
        (cl_context context, cl_uint count, const char **texts, const size_t *lengths),
        (context, count, texts, lengths))
CREATES(cl_program, clCreateProgramWithBinary,
        (cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,
         const unsigned char **binaries, cl_int *codes),
        (context, count, devices, lengths, binaries, codes))
CREATES(cl_kernel, clCreateKernel, (cl_program program, const char *name), (program, name))

RETAINS(clRetainEvent, cl_event)
RETAINS(clRetainProgram, cl_program)
RELEASES(clReleaseEvent, cl_event)
RELEASES(clReleaseProgram, cl_program)
RELEASES(clReleaseKernel, cl_kernel)
RELEASES(clReleaseMemObject, cl_mem)
RELEASES(clReleaseCommandQueue, cl_command_queue)
RELEASES(clReleaseContext, cl_context)

#define BOX const size_t *to, const size_t *from, const size_t *box, size_t a, size_t b, size_t c, size_t d
ENQUEUES(clEnqueueNDRangeKernel, (cl_kernel kernel, cl_uint axes, const size_t *first,
                                  const size_t *items, const size_t *group),
         (kernel, axes, first, items, group))
ENQUEUES(clEnqueueReadBuffer, (cl_mem buffer, cl_bool blocks, size_t at, size_t bytes, void *host),
         (buffer, blocks, at, bytes, host))
ENQUEUES(clEnqueueWriteBuffer, (cl_mem buffer, cl_bool blocks, size_t at, size_t bytes, void *host),
         (buffer, blocks, at, bytes, host))
ENQUEUES(clEnqueueReadBufferRect, (cl_mem buffer, cl_bool blocks, BOX, void *host),
         (buffer, blocks, to, from, box, a, b, c, d, host))
ENQUEUES(clEnqueueWriteBufferRect, (cl_mem buffer, cl_bool blocks, BOX, void *host),
         (buffer, blocks, to, from, box, a, b, c, d, host))
ENQUEUES(clEnqueueCopyBuffer, (cl_mem source, cl_mem target, size_t from, size_t to, size_t bytes),
         (source, target, from, to, bytes))
ENQUEUES(clEnqueueCopyBufferRect, (cl_mem source, cl_mem target, BOX),
         (source, target, to, from, box, a, b, c, d))
ENQUEUES(clEnqueueCopyBufferToImage, (cl_mem source, cl_mem target, size_t from, const size_t *to,
                                      const size_t *box), (source, target, from, to, box))
/* clang-format on */

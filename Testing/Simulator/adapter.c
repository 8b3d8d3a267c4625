/* Stands between the library and Oclgrind. */
#include "Testing/Simulator/adapter.h"

#include "Testing/Simulator/simplify.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct adapter adapter;

#define REAL(name)                                                                                 \
    __typeof__(name) *real;                                                                        \
    *(void **)&real = dlsym(RTLD_NEXT, #name)

/* Oclgrind is not safe for threads, so the library gets none and does all its work in turn. */
int no_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
              void *argument) __asm__("__wrap_pthread_create");
/* NOLINTNEXTLINE(readability-non-const-parameter): it has pthread_create()'s signature */
int no_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
              void *argument)
{
    (void)thread, (void)attributes, (void)start, (void)argument;
    return EAGAIN;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    REAL(clGetDeviceInfo);
    const cl_int code =
        real(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (adapter.is_plain && param_value &&
        (param_name == CL_DEVICE_DOUBLE_FP_CONFIG || param_name == CL_DEVICE_IMAGE_SUPPORT))
        memset(param_value, 0, param_value_size);
    if (param_name == CL_DEVICE_MAX_CONSTANT_ARGS && param_value) *(cl_uint *)param_value = 8;
    return code;
}

static cl_program rewritten(cl_context context, cl_program program, cl_int *code)
{
    cl_device_id device = NULL;
    size_t bytes = 0;
    if (clBuildProgram(program, 0, NULL, "-cl-std=CL1.2 -w", NULL, NULL) != CL_SUCCESS)
        return program;
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(cl_device_id), &device, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    unsigned char *binary = malloc(bytes + 1);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    const unsigned char *other = simplify_bitcode(binary, &bytes);
    clReleaseProgram(program);
    free(binary);
    return clCreateProgramWithBinary(context, 1, &device, &bytes, &other, NULL, code);
}

static struct {
    cl_program program;
    char *text;
} sources[1024];

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    REAL(clCreateProgramWithSource);
    if (count != 1 || lengths) return real(context, count, strings, lengths, errcode_ret);
    /* The compiler lacks what the device does. */
    const char *parts[] = {adapter.is_plain ? "#undef cl_khr_fp64\n#define double no_double\n"
                                              "#undef __IMAGE_SUPPORT__\n"
                                              "#undef cl_khr_int64_base_atomics\n"
                                              "#undef cl_khr_int64_extended_atomics\n"
                                            : "\n",
                           *strings};
    cl_program program = real(context, 2, parts, NULL, errcode_ret);
    program = rewritten(context, program, errcode_ret);
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        if (sources[i].program && sources[i].program != program) continue;
        free(sources[i].text);
        sources[i].program = program;
        sources[i].text = strdup(*strings);
        break;
    }
    return program;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    REAL(clCreateKernel);
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++)
        if (sources[i].program == program) adapter.on_kernel(sources[i].text, kernel_name);
    return real(program, kernel_name, errcode_ret);
}

static struct released {
    cl_mem buffer;
    struct released *next;
} * released;

/* Oclgrind would give the next buffer this one's record of defined bytes. */
cl_int clReleaseMemObject(cl_mem memobj)
{
    struct released *own = malloc(sizeof *own);
    if (!own) return CL_OUT_OF_HOST_MEMORY;
    *own = (struct released){memobj, released};
    released = own;
    return CL_SUCCESS;
}

void release_buffers(void)
{
    REAL(clReleaseMemObject);
    for (struct released *own; (own = released); free(own)) {
        released = own->next;
        real(own->buffer);
    }
}

/* After a write or a copy, Oclgrind forgets the rest of the buffer. So a kernel makes them. */
cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    static const char *text =
        "#define ROW(walk) (walk.x + get_global_id(0) * walk.y + get_global_id(1) * walk.z)\n"
        "__kernel void put(__global uchar *to, __global uchar *from, ulong4 a, ulong4 b)"
        "{ to += ROW(a), from += ROW(b); for (ulong i = 0; i < a.w; i++) to[i] = from[i]; }";
    static cl_kernel put;
    static cl_context owner;
    REAL(clEnqueueCopyBufferRect);
    cl_mem_object_type type = 0;
    clGetMemObjectInfo(dst_buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    /* Oclgrind itself calls this to fill an image. */
    if (type != CL_MEM_OBJECT_BUFFER)
        return real(command_queue, src_buffer, dst_buffer, src_origin, dst_origin, region,
                    src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch,
                    num_events_in_wait_list, event_wait_list, event);
    cl_context context = NULL;
    clGetMemObjectInfo(dst_buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    if (context != owner) {
        if (put) clReleaseKernel(put);
        owner = context;
        cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
        clBuildProgram(program, 0, NULL, "", NULL, NULL);
        put = clCreateKernel(program, "put", NULL);
        clReleaseProgram(program);
    }
    const cl_ulong walks[2][4] = {
        {dst_origin[0] + dst_origin[1] * dst_row_pitch + dst_origin[2] * dst_slice_pitch,
         dst_row_pitch, dst_slice_pitch, region[0]},
        {src_origin[0] + src_origin[1] * src_row_pitch + src_origin[2] * src_slice_pitch,
         src_row_pitch, src_slice_pitch}};
    clSetKernelArg(put, 0, sizeof(cl_mem), &dst_buffer);
    clSetKernelArg(put, 1, sizeof(cl_mem), &src_buffer);
    clSetKernelArg(put, 2, sizeof *walks, walks[0]);
    clSetKernelArg(put, 3, sizeof *walks, walks[1]);
    return clEnqueueNDRangeKernel(command_queue, put, 2, NULL, region + 1, NULL,
                                  num_events_in_wait_list, event_wait_list, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    return clEnqueueCopyBufferRect(command_queue, src_buffer, dst_buffer, (size_t[3]){src_offset},
                                   (size_t[3]){dst_offset}, (size_t[3]){size, 1, 1}, 0, 0, 0, 0,
                                   num_events_in_wait_list, event_wait_list, event);
}

/* A new buffer with these bytes, which lasts until release_buffers(). */
static cl_mem staged(cl_command_queue queue, const void *from, size_t bytes)
{
    REAL(clEnqueueWriteBuffer);
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    real(queue, buffer, CL_TRUE, 0, bytes, from, 0, NULL, NULL);
    clReleaseMemObject(buffer);
    return buffer;
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event)
{
    REAL(clEnqueueWriteBuffer);
    size_t whole = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof whole, &whole, NULL);
    if (size == whole)
        return real(command_queue, buffer, blocking_write, offset, size, ptr,
                    num_events_in_wait_list, event_wait_list, event);
    return clEnqueueCopyBuffer(command_queue, staged(command_queue, ptr, size), buffer, 0, offset,
                               size, num_events_in_wait_list, event_wait_list, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    (void)blocking_write;
    /* A pitch of 0 means no gaps. */
    const size_t row = host_row_pitch ? host_row_pitch : region[0];
    const size_t slice = host_slice_pitch ? host_slice_pitch : row * region[1];
    const size_t bytes = host_origin[0] + region[0] + (host_origin[1] + region[1] - 1) * row +
                         (host_origin[2] + region[2] - 1) * slice;
    return clEnqueueCopyBufferRect(command_queue, staged(command_queue, ptr, bytes), buffer,
                                   host_origin, buffer_origin, region, row, slice, buffer_row_pitch,
                                   buffer_slice_pitch, num_events_in_wait_list, event_wait_list,
                                   event);
}

/* That kernel must be able to write any of them. */
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    REAL(clCreateBuffer);
    return real(context, flags & ~(cl_mem_flags)CL_MEM_READ_ONLY, size, host_ptr, errcode_ret);
}

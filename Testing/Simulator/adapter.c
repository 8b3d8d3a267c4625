/* Stands between the library and Oclgrind. */
#include "Testing/Simulator/adapter.h"

#include "Testing/Simulator/simplify.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct adapter adapter;

#define REAL(name)                                                                                 \
    __typeof__(name) *real;                                                                        \
    *(void **)&real = dlsym(RTLD_NEXT, #name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    REAL(clGetDeviceInfo);
    const cl_int code =
        real(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (adapter.is_plain && param_value &&
        (param_name == CL_DEVICE_DOUBLE_FP_CONFIG || param_name == CL_DEVICE_IMAGE_SUPPORT))
        memset(param_value, 0, param_value_size);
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

/* After a write from the host, Oclgrind forgets the rest of the buffer. So a kernel does it. */
cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event)
{
    REAL(clEnqueueWriteBuffer);
    static const char *text =
        "__kernel void put(__global uchar *to, __global uchar *from, ulong at, ulong n)"
        "{ for (ulong i = 0; i < n; i++) to[at + i] = from[i]; }";
    static cl_kernel put;
    static cl_context owner;
    cl_context context = NULL;
    size_t whole = 0;
    clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof whole, &whole, NULL);
    if (size == whole)
        return real(command_queue, buffer, blocking_write, offset, size, ptr,
                    num_events_in_wait_list, event_wait_list, event);
    if (context != owner) {
        if (put) clReleaseKernel(put);
        owner = context;
        cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
        clBuildProgram(program, 0, NULL, "", NULL, NULL);
        put = clCreateKernel(program, "put", NULL);
        clReleaseProgram(program);
    }
    cl_mem from = clCreateBuffer(context, CL_MEM_READ_ONLY, size, NULL, NULL);
    real(command_queue, from, CL_TRUE, 0, size, ptr, 0, NULL, NULL);
    clSetKernelArg(put, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(put, 1, sizeof(cl_mem), &from);
    clSetKernelArg(put, 2, sizeof(cl_ulong), &(cl_ulong){offset});
    clSetKernelArg(put, 3, sizeof(cl_ulong), &(cl_ulong){size});
    clReleaseMemObject(from);
    return clEnqueueNDRangeKernel(command_queue, put, 1, NULL, &(size_t){1}, NULL,
                                  num_events_in_wait_list, event_wait_list, event);
}

/* That kernel must be able to write any of them. */
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    REAL(clCreateBuffer);
    return real(context, flags & ~(cl_mem_flags)CL_MEM_READ_ONLY, size, host_ptr, errcode_ret);
}

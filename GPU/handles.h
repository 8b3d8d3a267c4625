/* OpenCL's header or, in a build without it, just the types that our own structs hold. */
#ifndef VP_GPU_HANDLES_H
#define VP_GPU_HANDLES_H

#ifndef VP_WITHOUT_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#else
#include <stdint.h>

typedef void *cl_platform_id, *cl_device_id, *cl_context, *cl_command_queue, *cl_event, *cl_mem,
    *cl_program, *cl_kernel;
typedef int32_t cl_int;
typedef uint32_t cl_uint, cl_bool;
typedef uint64_t cl_ulong, cl_device_type, cl_device_fp_config;
enum { CL_SUCCESS = 0, CL_DEVICE_TYPE_GPU = 4 };
#endif

#endif

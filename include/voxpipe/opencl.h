/* Whole OpenCL kernels, for a `generate` hook whose work does not suit the engines of filter.h.
 * The framework still supplies the devices, pieces, transfers and program cache. No OpenCL header
 * is needed. Documentation/opencl.md lists what a kernel may call. */
#ifndef VOXPIPE_OPENCL_H
#define VOXPIPE_OPENCL_H

#include <voxpipe/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The device that the job is for, which may be the CPU. */
VP_API const vp_device_info *vp_job_device(const vp_job *job);
/* All the other calls here need this to be true, which it always is for a VP_FILTER_OPENCL. */
VP_API bool vp_job_is_opencl(const vp_job *job);

/* Memory on the job's device, which lasts until `generate` returns. It starts undefined. */
typedef struct vp_scratch vp_scratch;
VP_API vp_status vp_scratch_new(vp_job *job, size_t bytes, vp_scratch **scratch);
/* Both come after the job's earlier kernels. Reading waits for them. */
VP_API vp_status vp_scratch_write(vp_job *job, vp_scratch *to, size_t offset, const void *from,
                                  size_t bytes);
VP_API vp_status vp_scratch_read(vp_job *job, void *to, vp_scratch *from, size_t offset,
                                 size_t bytes);

typedef enum vp_argument_kind {
    VP_ARGUMENT_NUMBER = 1,  /* for a scalar of any type that holds the value */
    VP_ARGUMENT_INTEGER = 2, /* likewise */
    VP_ARGUMENT_INPUT = 3,  /* for VP_INPUT(name), or VP_INPUT_1D, _2D or _3D for an OpenCL image */
    VP_ARGUMENT_OUTPUT = 4, /* for VP_OUTPUT(name) */
    VP_ARGUMENT_DATA = 5,   /* a copy of host memory, for any value or a const pointer */
    VP_ARGUMENT_SCRATCH = 6, /* for a __global pointer */
    VP_ARGUMENT_LOCAL = 7    /* for a __local pointer */
} vp_argument_kind;

/* Its layout is kept for good. Fill it in with one of the macros. */
typedef struct vp_argument {
    const char *name; /* the kernel's parameter */
    vp_argument_kind kind;
    double number;
    int64_t integer; /* or which input, or a size in bytes */
    const void *pointer;
} vp_argument;

#define VP_BIND_NUMBER(name, value)                                                                \
    {                                                                                              \
        name, VP_ARGUMENT_NUMBER, (double)(value), 0, NULL                                         \
    }
#define VP_BIND_INTEGER(name, value)                                                               \
    {                                                                                              \
        name, VP_ARGUMENT_INTEGER, 0, (int64_t)(value), NULL                                       \
    }
#define VP_BIND_INPUT(name, input)                                                                 \
    {                                                                                              \
        name, VP_ARGUMENT_INPUT, 0, input, NULL                                                    \
    }
#define VP_BIND_OUTPUT(name)                                                                       \
    {                                                                                              \
        name, VP_ARGUMENT_OUTPUT, 0, 0, NULL                                                       \
    }
#define VP_BIND_DATA(name, data, bytes)                                                            \
    {                                                                                              \
        name, VP_ARGUMENT_DATA, 0, (int64_t)(bytes), data                                          \
    }
#define VP_BIND_SCRATCH(name, scratch)                                                             \
    {                                                                                              \
        name, VP_ARGUMENT_SCRATCH, 0, 0, scratch                                                   \
    }
#define VP_BIND_LOCAL(name, bytes)                                                                 \
    {                                                                                              \
        name, VP_ARGUMENT_LOCAL, 0, (int64_t)(bytes), NULL                                         \
    }

typedef struct vp_opencl_launch {
    size_t struct_size; /* set it and `source` with VP_OPENCL_LAUNCH */
    const char *source;
    const char *name; /* the __kernel; NULL for the text's last */
    /* In any order, one for each of the kernel's parameters; ends with {0}. A missing or unknown
     * name, or a wrong kind or size, is an error before anything is launched. */
    const vp_argument *arguments;
    /* The work-items, rounded up to whole groups; an unused axis may be 0. By default there is one
     * for each pixel of the job's region, for vp_pixel(). */
    size_t items[3], group[3];
    /* Lets the compiler fuse multiplications with additions, which gives other bits on other
     * devices. */
    bool contracts;
    char reserved[7]; /* in place of padding, so that any later member raises struct_size */
} vp_opencl_launch;

#define VP_OPENCL_LAUNCH(text) .struct_size = sizeof(vp_opencl_launch), .source = (text)

/* Queues a kernel, after the job's earlier ones. The hook must have set every pixel of the job's
 * region by the time that they have all run. */
VP_API vp_status vp_run_opencl(vp_job *job, const vp_opencl_launch *launch);

/* ---- Raw handles, for libraries that enqueue their own work ---- */

/* The library owns it and may add members at the end. The handles are lent for the callback. */
typedef struct vp_opencl_handles {
    void *context, *device,
        *queue; /* a cl_context, a cl_device_id and an in-order cl_command_queue */
    /* One for each argument. `data` is a cl_mem, which holds `region` packed; for scratch memory
     * only that is set. */
    const vp_view *buffers;
} vp_opencl_handles;

/* Calls `enqueue` with the buffers of some inputs, the output or scratch memory, in the order of
 * `arguments`. It need not wait for its commands, and must not call this library. */
typedef vp_status vp_opencl_callback(void *user, const vp_opencl_handles *handles);
VP_API vp_status vp_run_opencl_callback(vp_job *job, const vp_argument *arguments,
                                        vp_opencl_callback *enqueue, void *user);

#ifdef __cplusplus
}
#endif

#endif

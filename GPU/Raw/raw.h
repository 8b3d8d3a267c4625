/* What the files behind voxpipe/opencl.h share with each other and with the skeletons. */
#ifndef VP_GPU_RAW_RAW_H
#define VP_GPU_RAW_RAW_H

#include "Core/job.h"
#include "Core/source.h"
#include "GPU/Raw/box.h"
#include "GPU/gpu.h"

#include <voxpipe/opencl.h>

/* A view's buffer, as scratch memory that begins with its first pixel. */
static inline vp_scratch *vp_view_scratch(const vp_view *view)
{
    return view->data;
}

/* scratch.c: the job's device, if it is one that can take a raw kernel now. */
vp_status vp_job_gpu(vp_job *job, vp_gpu **gpu);

/* scratch.c: comes before each of a series of long launches. What is queued cannot be cancelled, so
 * it waits for all but the device's latest command. */
vp_status vp_job_pace(vp_job *job);
/* shape.c: how many operations make a launch as long as one should be. */
double vp_launch_operations(const vp_device *device);
/* Whether an image of so many samples is worth a program that a small one would not have. */
bool vp_device_specialises(const vp_device *device, int64_t samples);

/* run.c: vp_run_opencl(), with a place to keep the text's description. It starts as NULL. */
vp_status vp_run_source(vp_job *job, const vp_source **source, const vp_opencl_launch *launch);

/* An argument, ready for clSetKernelArg(). */
typedef struct vp_bound {
    vp_gpu_buffer *buffer;
    vp_gpu_buffer image; /* `buffer` points here for an OpenCL image, which the binding owns */
    size_t image_bytes;
    int dimensions; /* of that */
    vp_type type;   /* of an input or the output, which also has `box` */
    vp_box box;
    const void *value; /* NULL for local memory */
    size_t bytes;
    uint64_t scalar; /* storage for `value` */
} vp_bound;

/* bind.c: one for each of the kernel's parameters. Start from zeros, and unbind after a failure
 * too. */
vp_status vp_bind(vp_job *job, const vp_c_function *kernel, const vp_argument *arguments,
                  vp_bound bound[]);
void vp_unbind(vp_gpu *gpu, vp_bound *bound);
/* An input or the output in a buffer. `region` is the part that matters. */
vp_status vp_bind_pixels(vp_job *job, const vp_argument *argument, vp_view *view,
                         vp_region *region);

/* image.c: makes the OpenCL image for an input, whose `box` and `dimensions` are set. */
vp_status vp_bind_image(vp_job *job, int input, vp_bound *bound);

#endif

/* An OpenCL device and what the back end's files share. Only OpenCL 1.2 is used. */
#ifndef VP_GPU_GPU_H
#define VP_GPU_GPU_H

#include "Core/context.h"
#include "Core/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* One device as the survey found it. Its vp_device_info points into this. */
typedef struct vp_gpu_model {
    cl_platform_id platform;
    cl_device_id id;
    cl_device_type type;
    cl_device_fp_config floats;
    char label[32], name[256], driver[512];
} vp_gpu_model;

typedef struct vp_gpu_survey {
    vp_survey base;
    vp_gpu_model *models;
    char advice[768];
} vp_gpu_survey;

/* A command whose outcome has yet to be looked at. */
typedef struct vp_pending {
    cl_event event;
    /* Unless NULL, this takes the time between two of the event's CL_PROFILING_COMMAND stamps. */
    _Atomic int64_t *nanoseconds;
    cl_profiling_info from, to;
    void *memory; /* freed once it is done */
} vp_pending;

/* Pinned host memory, which a device can reach by DMA. */
typedef struct vp_stage {
    cl_mem buffer;
    void *mapped;
    vp_pending busy;
} vp_stage;

/* All that a program is made from, beside the prelude and the engines. */
typedef struct vp_recipe {
    const char *sources[VP_MAX_FUSED + 1]; /* each kernel file once; the rest are NULL */
    char *settings;                        /* #defines */
} vp_recipe;

typedef struct vp_program {
    struct vp_program *next;
    vp_recipe recipe; /* it owns the settings */
    cl_program program;
    cl_kernel entry;
    size_t most_items; /* in a work-group */
} vp_program;

enum { VP_STAGES = 4, VP_MOST_PENDING = 64 };

/* There is one queue, which works in order. So a buffer may go back to the pool while commands
 * that use it are waiting: whoever takes it next comes after them. */
typedef struct vp_gpu {
    vp_device base;
    const vp_gpu_model *model;
    cl_context context;
    cl_command_queue queue;
    cl_ulong local_bytes;
    size_t most_items[3];

    pthread_mutex_t lock; /* held through each of vp_device_ops; guards the rest */
    vp_pending pending[VP_MOST_PENDING];
    int pending_count;
    cl_int failure; /* why it was lost */
    vp_stage stages[VP_STAGES];
    vp_program *programs;
} vp_gpu;

/* errors.c: fails with the call's name and the code's, unless that is CL_SUCCESS. */
vp_status vp_cl_check(const char *device, const char *call, cl_int code);

static inline vp_status vp_gpu_check(const vp_gpu *gpu, const char *call, cl_int code)
{
    return code == CL_SUCCESS ? VP_OK : vp_cl_check(gpu->model->label, call, code);
}

/* survey.c */
vp_status vp_gpu_survey_new(vp_survey **survey);
void vp_gpu_survey_free(vp_survey *survey);

/* device.c, under the lock. Waits for the command, if there is one, and empties *pending. If the
 * command failed, the device is lost. */
vp_status vp_gpu_await(vp_gpu *gpu, vp_pending *pending);
/* Leaves that to a later vp_gpu_drain(), which waits for every command. */
vp_status vp_gpu_watch(vp_gpu *gpu, vp_pending pending);
vp_status vp_gpu_drain(vp_gpu *gpu);

/* transfer.c, under the lock. */
vp_status vp_gpu_upload(vp_gpu *gpu, const vp_view *to, const vp_view *from,
                        const vp_region *region);
vp_status vp_gpu_download(vp_gpu *gpu, const vp_view *to, const vp_view *from,
                          const vp_region *region);
void vp_gpu_free_stages(vp_gpu *gpu);

/* program.c, under the lock. It is compiled only if neither the device nor the disk cache has it.
 */
vp_status vp_gpu_program(vp_gpu *gpu, const vp_recipe *recipe, vp_program **program);
void vp_gpu_free_programs(vp_gpu *gpu);

/* engines.c, under the lock. */
vp_status vp_gpu_run(vp_gpu *gpu, const vp_task *task);

#endif

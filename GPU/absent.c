/* Takes the back end's place in a build without OpenCL. It has no devices, so no job is ever on
 * one, and each call fails as it does for a job on the CPU. */
#include "GPU/Raw/layers.h"
#include "GPU/backend.h"
#include "GPU/fft.h"

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static vp_status survey(vp_survey **found)
{
    static vp_survey none = {.advice = "This voxpipe was built without OpenCL; build it again with "
                                       "-DVOXPIPE_OPENCL=ON."};
    *found = &none;
    return VP_OK;
}

static void keep_survey(vp_survey *none)
{
}

const vp_backend vp_opencl_backend = {.survey = survey, .free = keep_survey};

#define REFUSES(call)                                                                              \
    vp_status call                                                                                 \
    {                                                                                              \
        return vp_fail_needs_opencl();                                                             \
    }

/* clang-format off */
REFUSES(vp_job_gpu(vp_job *job, vp_gpu **gpu))
REFUSES(vp_job_pace(vp_job *job))
REFUSES(vp_scratch_new(vp_job *job, size_t bytes, vp_scratch **scratch))
REFUSES(vp_scratch_write(vp_job *job, vp_scratch *to, size_t offset, const void *from, size_t bytes))
REFUSES(vp_scratch_read(vp_job *job, void *to, vp_scratch *from, size_t offset, size_t bytes))
REFUSES(vp_run_opencl(vp_job *job, const vp_opencl_launch *launch))
REFUSES(vp_run_source(vp_job *job, const vp_source **source, const vp_opencl_launch *launch))
REFUSES(vp_run_opencl_callback(vp_job *job, const vp_argument *arguments, vp_opencl_callback *enqueue, void *user))
REFUSES(vp_fft_on_device(vp_job *job, const vp_fft_shape *shape, bool inverse, vp_scratch *data))
REFUSES(vp_fft_between_on_device(vp_job *job, const vp_fft_shape *shape, bool inverse, vp_scratch *to, vp_scratch *from))
REFUSES(vp_layers_new(vp_gpu *gpu, vp_layers_format format, const int64_t size[3], vp_layers *layers))
REFUSES(vp_queue_await_buffer(vp_gpu *gpu, const vp_gpu_buffer *buffer))
/* clang-format on */

bool vp_layers_limits(const vp_gpu *gpu, vp_layers_format *format, int64_t most[3])
{
    return false;
}

void vp_layers_free(vp_gpu *gpu, vp_layers *layers)
{
}

double vp_launch_operations(const vp_device *device)
{
    return 1;
}

bool vp_device_specialises(const vp_device *device, int64_t samples)
{
    return false;
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

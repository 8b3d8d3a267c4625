/* Where a job runs. Builds without OpenCL have this too. */
#include "Core/job.h"

#include <voxpipe/opencl.h>

const vp_device_info *vp_job_device(const vp_job *job)
{
    return job ? job->device->info : NULL;
}

bool vp_job_is_opencl(const vp_job *job)
{
    return job && !vp_device_is_host(job->device);
}

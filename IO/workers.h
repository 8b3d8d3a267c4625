/* Work on one file, with or without a job of its own. */
#ifndef VP_IO_WORKERS_H
#define VP_IO_WORKERS_H

#include <voxpipe/filter.h>

/* The files of a series are shared among the threads, and each then gets a NULL job. These stand in
 * for the vp_job_ functions, and accept that. Larger files than this are not shared, since work
 * without a job cannot be cancelled. */
enum { VP_MOST_SHARED_BYTES = 32 << 20 };

static inline vp_status vp_io_progress(vp_job *job, double fraction)
{
    return job ? vp_job_progress(job, fraction) : VP_OK;
}

static inline size_t vp_io_workers(const vp_job *job)
{
    return job ? (size_t)vp_job_workers(job) : 1;
}

static inline vp_status vp_io_parallel(vp_job *job, size_t count, vp_work_callback *work,
                                       void *user)
{
    if (job) return vp_job_parallel(job, count, work, user);
    vp_status status = VP_OK;
    for (size_t item = 0; item < count && status == VP_OK; item++) status = work(user, item, 0);
    return status;
}

#endif

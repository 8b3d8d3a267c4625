/* Small helpers that the formats share. */
#ifndef VP_IO_SUPPORT_H
#define VP_IO_SUPPORT_H

#include <stdlib.h>
#include <voxpipe/filter.h>

/* Makes room for one more than `count` items. On failure it gives NULL, and `items` stays valid. */
static inline void *vp_grow(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count < *capacity) return items;
    void *grown = reallocarray(items, 2 * count + 1, item_bytes);
    if (grown) *capacity = 2 * count + 1;
    return grown;
}

static inline vp_status vp_fail_changed(void)
{
    vp_fail(VP_ERR_IO, "the file changed during the update");
    return VP_ERR_IO;
}

/* Unless `status` is VP_OK or a cancel, puts `what "path": ` before this thread's message. */
static inline vp_status vp_blame_file(vp_status status, const char *what, const char *path)
{
    if (status != VP_OK && status != VP_ERR_CANCELLED)
        vp_fail(status, "%s \"%s\": %s", what, path, vp_last_error());
    return status;
}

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

static inline bool vp_host_is_little_endian(void)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

#endif

/* What hand-written `generate` hooks share on the host. */
#include "tiles.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/job.h"

typedef struct tiling {
    const vp_region *region;
    const int64_t *shape;
    char *scratch;
    size_t scratch_bytes;
    vp_tiles_work *work;
    const void *user;
} tiling;

static vp_status run_tile(void *user, size_t item, int worker)
{
    const tiling *all = user;
    vp_region tile = vp_region_tile(all->region, all->shape, item);
    const vp_status status = all->work(
        all->user, &tile, all->scratch ? all->scratch + (size_t)worker * all->scratch_bytes : NULL);
    vp_rows_settle();
    return status;
}

vp_status vp_tiles_run(vp_job *job, const vp_region *region, const int64_t shape[4],
                       size_t scratch_bytes, vp_tiles_work *work, const void *user)
{
    tiling all = {region, shape, NULL, (scratch_bytes + 63) / 64 * 64, work, user};
    size_t count = vp_region_tile_count(region, shape), bytes = 0;
    if (!vp_size_mul(all.scratch_bytes, (size_t)vp_least(vp_job_workers(job), (int64_t)count),
                     &bytes))
        return vp_fail_memory();
    vp_status status = bytes > 0 ? vp_job_memory(job, bytes, (void **)&all.scratch) : VP_OK;
    return status != VP_OK ? status : vp_job_parallel(job, count, run_tile, &all);
}

const vp_rows *vp_tiles_rows(const vp_job *job)
{
    return vp_rows_for(job->device->context->simd);
}

bool vp_tiles_should_stream(const vp_view *out)
{
    return vp_region_pixels(&out->region) * out->stride_bytes[0] >= VP_STREAM_BYTES;
}

/* remove_stripes on a device: sizes the batches and the work-groups of stripes.cl. */
#include "Core/checked.h"
#include "Core/job.h"
#include "stripes.h"
#include "stripes_global_text.h"
#include "stripes_text.h"

#include <voxpipe/opencl.h>

enum { SORT_GROUP = 256, MEDIAN_GROUP = 64, MOST_ACROSS = 4, LEAST_STRETCH = 64 };
/* Every OpenCL device has 32 KiB of local memory, of which a driver may keep a little. */
enum { LOCAL_BYTES = 31 << 10, BATCH_BYTES = 256 << 20, MOST_ROWS = 1 << 15 };

typedef struct batch {
    int width, across;
    bool is_local;
    int64_t views, columns, key_bytes, group_bytes;
    vp_scratch *sorted, *order, *far;
} batch;

static vp_status sort_columns(vp_job *job, const batch *all, const vp_region *rows)
{
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_SCRATCH("sorted", all->sorted),
                                     VP_BIND_SCRATCH("order", all->order),
                                     VP_BIND_LOCAL("near", all->is_local ? all->group_bytes : 16),
                                     VP_BIND_SCRATCH("far", all->far),
                                     VP_BIND_INTEGER("row", rows->index[1]),
                                     VP_BIND_INTEGER("time", rows->index[3]),
                                     VP_BIND_INTEGER("across", all->across),
                                     {0}};
    const size_t groups = (size_t)vp_divide_up(all->columns, 1 << all->across);
    return vp_run_opencl(
        job, &(vp_opencl_launch){
                 VP_OPENCL_LAUNCH(all->is_local ? vp_stripes_text : vp_stripes_global_text),
                 "sort_columns",
                 arguments,
                 {groups * SORT_GROUP, (size_t)rows->size[1]},
                 {SORT_GROUP}});
}

static vp_status take_medians(vp_job *job, const batch *all, const vp_region *rows)
{
    const int64_t window_bytes = (all->width + 1) * all->key_bytes;
    const int64_t stretch = vp_most(vp_most(LEAST_STRETCH, 4LL * all->width),
                                    rows->size[0] * job->filter->info.components / MOST_ROWS);
    int64_t group = MEDIAN_GROUP;
    while (group * window_bytes > LOCAL_BYTES) group /= 2;
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("sorted", all->sorted),
                                     VP_BIND_SCRATCH("order", all->order),
                                     VP_BIND_LOCAL("windows", group * window_bytes),
                                     VP_BIND_INTEGER("row", rows->index[1]),
                                     VP_BIND_INTEGER("time", rows->index[3]),
                                     VP_BIND_INTEGER("width", all->width),
                                     VP_BIND_INTEGER("stretch", stretch),
                                     {0}};
    const int64_t lines = vp_divide_up(rows->size[0], stretch) * job->filter->info.components;
    return vp_run_opencl(
        job, &(vp_opencl_launch){
                 VP_OPENCL_LAUNCH(all->is_local ? vp_stripes_text : vp_stripes_global_text),
                 "take_medians",
                 arguments,
                 {(size_t)all->views, (size_t)lines, (size_t)rows->size[1]},
                 {(size_t)group}});
}

vp_status vp_stripes_on_device(vp_job *job, const vp_region *region, int width)
{
    const vp_info *input = vp_filter_input_info(job->filter, 0);
    vp_region needed;
    vp_status status = vp_filter_request(job->filter, 0, region, &needed);
    if (status != VP_OK) return status;
    batch all = {width, .views = input->size[2], .columns = needed.size[0] * input->components,
                 .key_bytes = (int64_t)vp_type_size(input->type)};
    all.group_bytes = (all.views + all.views / 8) * 2 * all.key_bytes;
    all.is_local = all.group_bytes <= LOCAL_BYTES;
    while (all.across < MOST_ACROSS && 2 * all.group_bytes <= LOCAL_BYTES)
        all.across++, all.group_bytes *= 2;

    const int64_t samples = all.columns * all.views;
    const int64_t far_bytes = all.is_local ? 0 : all.columns * all.group_bytes;
    const int64_t room = vp_least(BATCH_BYTES, (int64_t)(vp_pool_limit(&job->device->pool) / 8));
    const int64_t rows = vp_most(1, vp_least(room / (samples * (all.key_bytes + 4) + far_bytes),
                                             vp_least(region->size[1], MOST_ROWS)));
    status = vp_scratch_new(job, (size_t)(rows * samples * all.key_bytes), &all.sorted);
    if (status == VP_OK) status = vp_scratch_new(job, (size_t)(rows * samples * 4), &all.order);
    if (status == VP_OK) status = vp_scratch_new(job, (size_t)(rows * far_bytes), &all.far);

    const int64_t shape[4] = {region->size[0], rows, region->size[2], 1};
    const size_t count = vp_region_tile_count(region, shape);
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        const vp_region part = vp_region_tile(region, shape, i);
        status = vp_job_progress(job, (double)i / (double)count);
        if (status == VP_OK) status = sort_columns(job, &all, &part);
        if (status == VP_OK) status = take_medians(job, &all, &part);
    }
    return status;
}

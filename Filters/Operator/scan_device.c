/* Launches the blocks of a prefix sum on a device. */
#include "scan.h"

#include "Core/checked.h"
#include "GPU/Raw/raw.h"
#include "scan_text.h"

/* As in scan.cl, where its vectors round its size up. */
typedef struct scan_plan {
    int64_t first[4], count[4], along[4], table_stride[4];
    int64_t table_base, strands, block, from, to, run_bits, padding[2];
} scan_plan;

static scan_plan plan_of(const vp_scan *scan, int components)
{
    scan_plan plan = {.strands = vp_region_pixels(&scan->blocks) * components,
                      .block = scan->block,
                      .from = scan->from,
                      .to = scan->to};
    for (int axis = 0; axis < 4; axis++) {
        plan.first[axis] = scan->blocks.index[axis];
        plan.count[axis] = scan->blocks.size[axis];
        plan.along[axis] = axis == scan->axis;
        plan.table_stride[axis] = scan->table.stride_bytes[axis] / (ptrdiff_t)sizeof(double);
        plan.table_base -= scan->table.region.index[axis] * plan.table_stride[axis];
    }
    while (scan->consecutive && VP_SCAN_RUN << plan.run_bits < vp_least(scan->block, scan->to))
        plan.run_bits++;
    return plan;
}

vp_status vp_scan_on_device(vp_job *job, const vp_scan *scan)
{
    static const char *const kernels[2][2] = {{"side_sums", "side_totals"},
                                              {"consecutive_sums", "consecutive_totals"}};
    if (!job->device->info->has_f64) return vp_job_need_doubles(job);
    vp_scratch *table = vp_view_scratch(&scan->table);
    vp_status status = table ? VP_OK : vp_scratch_new(job, sizeof(double), &table);
    if (status != VP_OK) return status;
    scan_plan plan = plan_of(scan, job->filter->info.components);
    vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                               VP_BIND_SCRATCH("table", table),
                               VP_BIND_DATA("plan", &plan, sizeof plan),
                               VP_BIND_OUTPUT("out"),
                               {0}};
    if (scan->totals_only) arguments[3] = (vp_argument){0};
    return vp_run_opencl(job,
                         &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_scan_text),
                                             .name = kernels[scan->consecutive][scan->totals_only],
                                             .arguments = arguments,
                                             .items = {(size_t)plan.strands << plan.run_bits},
                                             .group = {scan->consecutive ? VP_SCAN_RUNS : 0}});
}

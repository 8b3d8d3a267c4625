/* Launches the kernels of label.cl. Only the numbers of runs and of objects are read back. */
#include "device.h"

#include "Core/checked.h"
#include "Core/pipeline.h"
#include "Filters/Flood/device_runs.h"
#include "label_text.h"

enum { PAINTED_BY_AN_ITEM = 4 };

static void number_runs(vp_device_runs *runs)
{
    vp_scratch *ranks = vp_device_runs_table(runs, runs->shape[3]);
    const vp_argument ranking[] = {VP_BIND_RUNS(runs),
                                   VP_BIND_SCRATCH("sums", runs->sums),
                                   VP_BIND_SCRATCH("ranks", ranks),
                                   {0}};
    vp_device_runs_launch(runs, "count_roots", ranking);
    vp_device_runs_add_up(runs);
    vp_device_runs_launch(runs, "number_roots", ranking);
    if (runs->count == 0) return;
    const vp_argument following[] = {
        VP_BIND_SCRATCH("parents", runs->parents), VP_BIND_INTEGER("count", runs->count), {0}};
    vp_device_runs_run(
        runs,
        (vp_opencl_launch){.name = "follow_roots", .arguments = following, .items = {runs->count}});
}

static void paint(vp_device_runs *runs, const int64_t size[4])
{
    const vp_argument arguments[] = {VP_BIND_OUTPUT("out"), VP_BIND_RUNS(runs), {0}};
    vp_device_runs_run(
        runs, (vp_opencl_launch){.name = "paint",
                                 .arguments = arguments,
                                 .items = {(size_t)vp_divide_up(size[0], PAINTED_BY_AN_ITEM),
                                           (size_t)size[1], (size_t)(size[2] * size[3])}});
}

vp_status vp_label_on_device(vp_job *job, const vp_filter *filter, bool full,
                             vp_object_count *count)
{
    vp_device_runs runs = vp_device_runs_plant(job, vp_filter_input_info(filter, 0), vp_label_text);
    vp_device_runs_unite(&runs, full, false);
    number_runs(&runs);
    paint(&runs, filter->info.size);
    uint32_t totals[2] = {0};
    vp_device_runs_totals(&runs, totals);
    *count = (vp_object_count){totals[0], totals[1]};
    return runs.status;
}

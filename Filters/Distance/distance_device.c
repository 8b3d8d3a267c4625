/* The launches of a distance pass on an OpenCL device. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/job.h"
#include "distance.h"
#include "distance_text.h"

#include <voxpipe/opencl.h>

/* As distance.cl has them. */
enum { WORD = 32, PIXELS_AN_ITEM = 4, BLOCK = 16, LONGEST_LINE = 1 << 30 };
/* Each round of probes cuts the stretches that the one before it left into this many. */
enum { BRANCHES = 4, GROUP = 128 };

/* Groups are at most `widest` along the first axis, and fit the items where those are few. */
static vp_status launch(vp_job *job, const char *kernel, const vp_argument *arguments,
                        const int64_t items[3], int64_t widest)
{
    int64_t across = 1, down = 1;
    while (across < vp_least(items[0], widest)) across *= 2;
    while (down < vp_least(items[1], GROUP / across)) down *= 2;
    return vp_run_opencl(
        job,
        &(vp_opencl_launch){
            VP_OPENCL_LAUNCH(vp_distance_text), .name = kernel, .arguments = arguments,
            .items = {(size_t)items[0], (size_t)items[1], (size_t)items[2]},
            .group = {(size_t)across, (size_t)down, (size_t)vp_least(GROUP / across / down, 16)}});
}

static vp_status along_rows(vp_job *job, const vp_distance_pass *pass, const vp_region *region)
{
    const vp_region halo = vp_filter_halo(job->filter, region);
    const int64_t words = vp_divide_up(pass->length, WORD), *size = region->size;
    const int64_t channels = size[3] * job->filter->info.components;
    const size_t row_bytes = (size_t)words * sizeof(uint32_t);
    const size_t bytes = row_bytes * (size_t)(size[1] * size[2] * channels);
    vp_scratch *zeros = NULL, *sites = NULL, *beside = NULL;
    vp_status status =
        vp_scratch_new(job, row_bytes * (size_t)(halo.size[1] * halo.size[2] * channels), &zeros);
    sites = zeros;
    if (status == VP_OK && pass->is_signed) status = vp_scratch_new(job, bytes, &sites);
    if (status == VP_OK) status = vp_scratch_new(job, 2 * bytes, &beside);
    if (status == VP_OK)
        status =
            launch(job, "pack",
                   (vp_argument[]){VP_BIND_INPUT("mask", 0), VP_BIND_SCRATCH("zeros", zeros), {0}},
                   (int64_t[]){words, halo.size[1], halo.size[2] * channels}, GROUP);
    if (status == VP_OK && pass->is_signed)
        status = launch(job, "outline",
                        (vp_argument[]){VP_BIND_INPUT("mask", 0),
                                        VP_BIND_OUTPUT("out"),
                                        VP_BIND_SCRATCH("zeros", zeros),
                                        VP_BIND_SCRATCH("sites", sites),
                                        {0}},
                        (int64_t[]){words, size[1], size[2] * channels}, GROUP);
    if (status == VP_OK)
        status = launch(job, "link_words",
                        (vp_argument[]){VP_BIND_OUTPUT("out"),
                                        VP_BIND_SCRATCH("sites", sites),
                                        VP_BIND_SCRATCH("beside", beside),
                                        {0}},
                        (int64_t[]){size[1] * size[2] * channels, 1, 1}, GROUP);
    if (status != VP_OK) return status;
    const vp_argument arguments[] = {VP_BIND_INPUT("mask", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("sites", sites),
                                     VP_BIND_SCRATCH("beside", beside),
                                     VP_BIND_NUMBER("weight", pass->weight),
                                     VP_BIND_NUMBER("unit", pass->unit),
                                     VP_BIND_INTEGER("is_signed", pass->is_signed),
                                     {0}};
    const int64_t across =
        vp_divide_up(region->index[0] % PIXELS_AN_ITEM + size[0], PIXELS_AN_ITEM);
    return launch(job, "measure_rows", arguments, (int64_t[]){across, size[1], size[2] * channels},
                  GROUP);
}

static vp_status along_lines(vp_job *job, const vp_distance_pass *pass, const vp_region *region)
{
    const int64_t lanes = region->size[0] * job->filter->info.components;
    const int64_t sheets = region->size[3 - pass->axis] * region->size[3];
    const int64_t blocks = vp_divide_up(region->size[pass->axis], BLOCK);
    vp_scratch *ranges = NULL;
    vp_status status =
        vp_scratch_new(job, (size_t)(lanes * sheets * (blocks - 1)) * 2 * sizeof(int32_t), &ranges);
    int64_t span = 1;
    while (span < blocks) span *= BRANCHES;
    for (; span > 1 && status == VP_OK; span /= BRANCHES) {
        const int64_t step = span / BRANCHES;
        const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                         VP_BIND_OUTPUT("out"),
                                         VP_BIND_SCRATCH("ranges", ranges),
                                         VP_BIND_INTEGER("axis", pass->axis),
                                         VP_BIND_INTEGER("step", step),
                                         VP_BIND_NUMBER("weight", pass->weight),
                                         VP_BIND_NUMBER("tie", pass->tie),
                                         {0}};
        status = launch(job, "probe", arguments,
                        (int64_t[]){lanes, (blocks - 1) / step - (blocks - 1) / span, sheets}, 32);
    }
    if (status != VP_OK) return status;
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("ranges", ranges),
                                     VP_BIND_INTEGER("axis", pass->axis),
                                     VP_BIND_NUMBER("weight", pass->weight),
                                     VP_BIND_NUMBER("unit", pass->unit),
                                     {0}};
    return launch(job, "finish", arguments, (int64_t[]){lanes, blocks, sheets}, 32);
}

vp_status vp_distance_on_device(vp_job *job, const vp_distance_pass *pass, const vp_region *region)
{
    if (pass->length > LONGEST_LINE)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "on OpenCL this takes at most %d pixels along an axis; use device=cpu",
                       LONGEST_LINE);
    if (pass->work == VP_F64 && vp_job_need_doubles(job) != VP_OK) return VP_ERR_UNSUPPORTED;
    return pass->axis == 0 ? along_rows(job, pass, region) : along_lines(job, pass, region);
}

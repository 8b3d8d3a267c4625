/* Launches the kernels of label.cl. Only the numbers of runs and of objects are read back. */
#include "device.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"
#include "Filters/Flood/words.h"
#include "label_text.h"

#include <voxpipe/opencl.h>

enum { GROUP = 256, PAINTED_BY_AN_ITEM = 4 };

typedef struct labelling {
    vp_job *job;
    uint32_t shape[4];
    size_t groups;
    vp_scratch *words, *sums, *parents, *ranks;
    vp_status status; /* after a failure, the calls below do nothing */
} labelling;

static int64_t word_count(const vp_info *words)
{
    const vp_region whole = vp_info_region(words);
    return vp_region_pixels(&whole) * words->components;
}

bool vp_device_can_label(const vp_info *words)
{
    return word_count(words) <= INT32_MAX / (VP_WORD_PIXELS / 2);
}

static vp_scratch *new_numbers(labelling *all, size_t count)
{
    vp_scratch *scratch = NULL;
    if (all->status == VP_OK)
        all->status = vp_scratch_new(all->job, count * sizeof(uint32_t), &scratch);
    return scratch;
}

static void launch(labelling *all, const char *kernel, size_t groups, const vp_argument *arguments)
{
    if (all->status != VP_OK) return;
    all->status =
        vp_run_opencl(all->job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_label_text), .name = kernel,
                                                    .arguments = arguments,
                                                    .items = {groups * GROUP}, .group = {GROUP}});
}

static void add_up(labelling *all)
{
    launch(all, "add_up", 1,
           (const vp_argument[]){
               VP_BIND_SCRATCH("sums", all->sums), VP_BIND_INTEGER("count", all->groups), {0}});
}

static void read_totals(labelling *all, uint32_t totals[2])
{
    if (all->status == VP_OK)
        all->status = vp_scratch_read(all->job, totals, all->sums, all->groups * sizeof *totals,
                                      2 * sizeof *totals);
}

static void find_runs(labelling *all, bool full)
{
    const vp_argument words = VP_BIND_SCRATCH("words", all->words),
                      sums = VP_BIND_SCRATCH("sums", all->sums),
                      shape = VP_BIND_DATA("shape", all->shape, sizeof all->shape);
    launch(all, "count_runs", all->groups,
           (const vp_argument[]){
               VP_BIND_INPUT("in", 0), VP_BIND_OUTPUT("out"), words, sums, shape, {0}});
    add_up(all);
    uint32_t totals[2] = {0};
    read_totals(all, totals);
    all->parents = new_numbers(all, totals[0]);
    const vp_argument parents = VP_BIND_SCRATCH("parents", all->parents);
    launch(all, "plant", all->groups, (const vp_argument[]){words, sums, parents, shape, {0}});
    launch(all, "unite", all->groups,
           (const vp_argument[]){words, parents, shape, VP_BIND_INTEGER("full", full), {0}});
}

static void label_runs(labelling *all, const int64_t size[4])
{
    const vp_argument words = VP_BIND_SCRATCH("words", all->words),
                      parents = VP_BIND_SCRATCH("parents", all->parents),
                      shape = VP_BIND_DATA("shape", all->shape, sizeof all->shape);
    const vp_argument ranking[] = {words,   VP_BIND_SCRATCH("sums", all->sums),
                                   parents, VP_BIND_SCRATCH("ranks", all->ranks),
                                   shape,   {0}};
    launch(all, "count_roots", all->groups, ranking);
    add_up(all);
    launch(all, "number_roots", all->groups, ranking);
    launch(all, "follow_roots", all->groups, (const vp_argument[]){words, parents, shape, {0}});
    if (all->status != VP_OK) return;
    const vp_argument painting[] = {VP_BIND_OUTPUT("out"), words, parents, shape, {0}};
    all->status = vp_run_opencl(
        all->job,
        &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_label_text), .name = "paint", .arguments = painting,
                            .items = {(size_t)vp_divide_up(size[0], PAINTED_BY_AN_ITEM),
                                      (size_t)size[1], (size_t)(size[2] * size[3])}});
}

vp_status vp_label_on_device(vp_job *job, const vp_filter *filter, bool full,
                             vp_object_count *count)
{
    const vp_info *input = vp_filter_input_info(filter, 0);
    const int64_t words = word_count(input);
    labelling all = {job,
                     {(uint32_t)input->size[0], (uint32_t)input->size[1], (uint32_t)input->size[2],
                      (uint32_t)words},
                     (size_t)vp_divide_up(words, GROUP)};
    all.words = new_numbers(&all, 2 * (size_t)words);
    all.ranks = new_numbers(&all, (size_t)words);
    all.sums = new_numbers(&all, all.groups + 2);
    find_runs(&all, full);
    label_runs(&all, filter->info.size);
    uint32_t totals[2] = {0};
    read_totals(&all, totals);
    *count = (vp_object_count){totals[0], totals[1]};
    return all.status;
}

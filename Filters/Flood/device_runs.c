/* Launches the kernels of unite.cl. */
#include "device_runs.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/plan.h"
#include "words.h"

enum { GROUP = 256, RUNS_A_WORD = VP_WORD_PIXELS / 2 }; /* the group is as in unite.cl */

static int64_t word_count(const vp_info *words)
{
    const vp_region whole = vp_info_region(words);
    return vp_region_pixels(&whole) * words->components;
}

bool vp_unites_on_device(const vp_filter *part)
{
    const vp_team *team = vp_plan_step(part->pipeline->plan, part)->team;
    return part->in_one_piece && !vp_device_is_host(team->devices[0]) &&
           word_count(vp_filter_input_info(part, 0)) <= INT32_MAX / RUNS_A_WORD;
}

vp_scratch *vp_device_runs_table(vp_device_runs *runs, size_t count)
{
    vp_scratch *scratch = NULL;
    if (runs->status == VP_OK)
        runs->status = vp_scratch_new(runs->job, count * sizeof(uint32_t), &scratch);
    return scratch;
}

void vp_device_runs_run(vp_device_runs *runs, vp_opencl_launch launch)
{
    launch.struct_size = sizeof launch;
    launch.source = runs->text;
    if (runs->status == VP_OK) runs->status = vp_run_opencl(runs->job, &launch);
}

void vp_device_runs_launch(vp_device_runs *runs, const char *kernel, const vp_argument *arguments)
{
    vp_device_runs_run(runs, (vp_opencl_launch){.name = kernel,
                                                .arguments = arguments,
                                                .items = {runs->groups * GROUP},
                                                .group = {GROUP}});
}

void vp_device_runs_add_up(vp_device_runs *runs)
{
    const vp_argument arguments[] = {
        VP_BIND_SCRATCH("sums", runs->sums), VP_BIND_INTEGER("count", runs->groups), {0}};
    vp_device_runs_run(
        runs, (vp_opencl_launch){
                  .name = "add_up", .arguments = arguments, .items = {GROUP}, .group = {GROUP}});
}

void vp_device_runs_totals(vp_device_runs *runs, uint32_t totals[2])
{
    if (runs->status == VP_OK)
        runs->status = vp_scratch_read(runs->job, totals, runs->sums, runs->groups * sizeof *totals,
                                       2 * sizeof *totals);
}

vp_device_runs vp_device_runs_plant(vp_job *job, const vp_info *words, const char *text)
{
    const int64_t *size = words->size, count = word_count(words);
    vp_device_runs runs = {
        job,
        text,
        {(uint32_t)size[0], (uint32_t)size[1], (uint32_t)size[2], (uint32_t)count},
        (size_t)vp_divide_up(count, GROUP)};
    runs.words = vp_device_runs_table(&runs, 2 * (size_t)count);
    runs.sums = vp_device_runs_table(&runs, runs.groups + 2);
    const vp_argument sums = VP_BIND_SCRATCH("sums", runs.sums);
    const vp_argument counting[] = {VP_BIND_INPUT("in", 0),
                                    VP_BIND_OUTPUT("out"),
                                    VP_BIND_SCRATCH("words", runs.words),
                                    sums,
                                    VP_BIND_SHAPE(&runs),
                                    {0}};
    vp_device_runs_launch(&runs, "count_runs", counting);
    vp_device_runs_add_up(&runs);
    uint32_t totals[2] = {0};
    vp_device_runs_totals(&runs, totals);
    runs.count = totals[0];
    runs.parents = vp_device_runs_table(&runs, (size_t)runs.count + 1);
    vp_device_runs_launch(&runs, "plant", (const vp_argument[]){VP_BIND_RUNS(&runs), sums, {0}});
    return runs;
}

void vp_device_runs_unite(vp_device_runs *runs, bool full, bool per_slice)
{
    const vp_argument arguments[] = {VP_BIND_RUNS(runs),
                                     VP_BIND_INTEGER("full", full),
                                     VP_BIND_INTEGER("per_slice", per_slice),
                                     {0}};
    vp_device_runs_launch(runs, "unite", arguments);
}

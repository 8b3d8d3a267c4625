/* A flood is three parts: the marks are packed into words, those are flooded, and the result is
 * unpacked. A device that has the whole image unites its runs of pixels there. Otherwise one pass
 * gathers the words, the host spreads the seeds through them, and another pass hands them on. */
#include "flood.h"

#include "Core/nested.h"
#include "Core/plan.h"
#include "flood_unite_text.h"
#include "words.h"

#include <voxpipe/opencl.h>

enum { RUNS_A_WORD = VP_WORD_PIXELS / 2 };

static bool is_full(const vp_filter *part)
{
    return vp_get_number(vp_filter_whole(part), "connectivity") == VP_FLOOD_FULL;
}

static vp_status inform_words(vp_filter *part, vp_outline *outline)
{
    part->step_type = VP_U64;
    part->step_components = outline->info->components;
    outline->passes = 2;
    outline->cost = 200;
    return VP_OK;
}

static int64_t word_count(const vp_filter *part)
{
    const int64_t *size = part->info.size;
    return size[0] * size[1] * size[2] * size[3] * part->info.components;
}

/* unite.cl numbers the runs in 32 bits. */
static bool unites_on_device(const vp_filter *part)
{
    const vp_team *team = vp_plan_step(part->pipeline->plan, part)->team;
    return part->in_one_piece && !vp_device_is_host(team->devices[0]) &&
           word_count(part) < UINT32_MAX / RUNS_A_WORD;
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 && !unites_on_device(part) ? VP_PASS_STEP : VP_PASS_LAST;
    return pass == 0 ? VP_OK : vp_flood_on_host(part, vp_nested_input(part), is_full(part));
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    static const char *const stages[] = {"plant", "unite", "harvest"};
    if (!unites_on_device(part)) return vp_run_point(job, NULL);
    size_t words = (size_t)word_count(part);
    vp_scratch *parents = NULL;
    vp_status status = vp_scratch_new(job, (words * RUNS_A_WORD + 1) * sizeof(uint32_t), &parents);
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("parents", parents),
                                     VP_BIND_INTEGER("words", words),
                                     VP_BIND_INTEGER("full", is_full(part)),
                                     {0}};
    for (int i = 0; i < 3 && status == VP_OK; i++)
        status = vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_flood_unite_text),
                                                        .name = stages[i], .arguments = arguments,
                                                        .items = {words}});
    return status;
}

static const vp_filter_class words_class = {
    VP_FILTER_CLASS,
    .name = "flood_words",
    .summary = "Extends what has been reached to all that is connected to it",
    .output = VP_OUTPUT_SAME_TYPE,
    .inform = inform_words,
    .generate = generate,
    .next_pass = next_pass,
};

static vp_filter *expand(vp_filter *flood, const vp_outline *outline)
{
    (void)outline;
    vp_filter *words = vp_part_new(flood, &vp_flood_pack_class, vp_filter_input(flood, 0));
    return vp_part_new(flood, &vp_flood_unpack_class, vp_part_new(flood, &words_class, words));
}

static const vp_parameter parameters[] = {
    {"connectivity", VP_PARAMETER_CHOICE, "face", "which pixels touch", .choices = "face|full"},
    {0},
};

static const vp_filter_class flood_class = {
    VP_FILTER_CLASS,
    .name = "flood",
    .summary = "The pixels of a mask that are connected to seeds",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .expand = expand,
};

vp_filter *vp_part_flood(vp_filter *whole, vp_filter *marks, vp_flood_connectivity connectivity)
{
    vp_filter *flood = vp_part_new(whole, &flood_class, marks);
    vp_set(flood, "connectivity", connectivity == VP_FLOOD_FULL ? "full" : "face");
    return flood;
}

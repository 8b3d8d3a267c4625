/* A flood is three parts: the marks are packed into words, those are flooded, and the result is
 * unpacked. A device that has the whole image unites its runs of pixels there (device_runs.h).
 * Otherwise one pass gathers the words, the host does the same (runs.h), and another pass hands
 * them on. */
#include "flood.h"

#include "Core/nested.h"
#include "device_runs.h"
#include "flood_text.h"
#include "words.h"

#include <stdlib.h>

static const vp_flood_rule *rule_of(const vp_filter *part)
{
    return vp_filter_state(vp_filter_whole(part));
}

static vp_status inform_words(vp_filter *part, vp_outline *outline)
{
    part->step_type = VP_U64;
    part->step_components = outline->info->components;
    outline->passes = 2;
    outline->cost = 200;
    return VP_OK;
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 && !vp_unites_on_device(part) ? VP_PASS_STEP : VP_PASS_LAST;
    return pass == 0 ? VP_OK : vp_flood_on_host(part, vp_nested_input(part), rule_of(part));
}

static void sow(vp_device_runs *runs, const vp_info *words, const vp_seeds *seeds)
{
    const vp_argument marked[] = {VP_BIND_INPUT("in", 0), VP_BIND_RUNS(runs), {0}};
    vp_device_runs_launch(runs, "sow_marked", marked);
    if (seeds->count == 0) return;
    const vp_argument listed[] = {
        VP_BIND_RUNS(runs),
        VP_BIND_DATA("seeds", seeds->at, seeds->count * sizeof *seeds->at),
        VP_BIND_INTEGER("count", seeds->count),
        {0}};
    vp_device_runs_run(runs, (vp_opencl_launch){.name = "sow_listed",
                                                .arguments = listed,
                                                .items = {seeds->count, (size_t)(words->components *
                                                                                 words->size[3])},
                                                .group = {32}});
}

/* Whether any of the seeds lies in the mask. The first usually does, so this reads one word. */
static bool has_taken_root(vp_device_runs *runs, const vp_seeds *seeds)
{
    const uint32_t *shape = runs->shape;
    const size_t volume = (size_t)shape[0] * shape[1] * shape[2];
    for (size_t first = 0; first < shape[3]; first += volume)
        for (size_t i = 0; i < seeds->count && runs->status == VP_OK; i++) {
            const int64_t *at = seeds->at[i];
            const size_t index =
                first + (size_t)((at[2] * shape[1] + at[1]) * shape[0] + at[0] / VP_WORD_PIXELS);
            uint32_t word[2] = {0};
            runs->status =
                vp_scratch_read(runs->job, word, runs->words, index * sizeof word, sizeof word);
            if (word[0] >> at[0] % VP_WORD_PIXELS & 1) return true;
        }
    return false;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    if (!vp_unites_on_device(part)) return vp_run_point(job, NULL);
    const vp_flood_rule *rule = rule_of(part);
    vp_device_runs runs = vp_device_runs_plant(job, &part->info, vp_flood_text);
    if (rule->seeds.count && !has_taken_root(&runs, &rule->seeds) && runs.status == VP_OK)
        vp_warn_of_barren_seeds(part);
    sow(&runs, &part->info, &rule->seeds);
    vp_device_runs_unite(&runs, rule->full, rule->per_slice);
    vp_device_runs_launch(&runs, "harvest",
                          (const vp_argument[]){VP_BIND_OUTPUT("out"), VP_BIND_RUNS(&runs), {0}});
    return runs.status;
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

static vp_status inform(vp_filter *flood, vp_outline *outline)
{
    (void)outline;
    vp_flood_rule *rule = vp_filter_state(flood);
    rule->full = vp_connectivity_of(flood) == VP_FLOOD_FULL;
    rule->per_slice = vp_packing_of(flood) == VP_PACK_SLICE_BACKGROUND;
    return vp_has(flood, "seeds") ? vp_seeds_get(flood, &rule->seeds) : VP_OK;
}

static void clear(vp_filter *flood)
{
    vp_flood_rule *rule = vp_filter_state(flood);
    free(rule->seeds.at);
}

static vp_filter *expand(vp_filter *flood, const vp_outline *outline)
{
    (void)outline;
    vp_filter *words = vp_part_new(flood, &words_class, vp_part_pack(flood, vp_packing_of(flood)));
    return vp_part_unpack(flood, words, vp_packing_of(flood));
}

static const vp_parameter parameters[] = {
    VP_CONNECTIVITY_PARAMETER("which pixels touch"),
    VP_PACKING_PARAMETER,
    {"seeds", VP_PARAMETER_INTEGER, NULL, "further seeds", VP_PARAMETER_LIST},
    {0},
};

static const vp_filter_class flood_class = {
    VP_FILTER_CLASS,
    .name = "flood",
    .summary = "The pixels of a mask that are connected to seeds",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .state_size = sizeof(vp_flood_rule),
    .inform = inform,
    .clear = clear,
    .expand = expand,
};

static vp_filter *add_flood(vp_filter *whole, vp_filter *input, vp_flood_connectivity connectivity,
                            vp_packing packing)
{
    vp_filter *flood = vp_part_new(whole, &flood_class, input);
    vp_set(flood, "connectivity", connectivity == VP_FLOOD_FULL ? "full" : "face");
    vp_set_number(flood, "packing", packing);
    return flood;
}

vp_filter *vp_part_flood(vp_filter *whole, vp_filter *marks, vp_flood_connectivity connectivity)
{
    return add_flood(whole, marks, connectivity, VP_PACK_MARKS);
}

vp_filter *vp_part_flood_from_seeds(vp_filter *whole, vp_filter *mask,
                                    vp_flood_connectivity connectivity)
{
    return vp_part_inherit(add_flood(whole, mask, connectivity, VP_PACK_MASK), "seeds");
}

vp_filter *vp_part_fill(vp_filter *whole, vp_filter *mask, vp_flood_connectivity connectivity,
                        bool per_slice)
{
    return add_flood(whole, mask, connectivity,
                     per_slice ? VP_PACK_SLICE_BACKGROUND : VP_PACK_BACKGROUND);
}

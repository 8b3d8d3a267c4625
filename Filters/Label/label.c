/* Numbers the connected objects of a mask. One part packs the mask into words, which exist whole.
 * The other labels them: in one pass if a device has the whole image (device.c), and otherwise on
 * the host, between a pass that waits for the words and one that paints any region (host.c).
 * Among ranks each does that for its portion, and then they join their objects (seams.c). */
#include "Core/builtin.h"
#include "Core/nested.h"
#include "Core/plan.h"
#include "Filters/Flood/device_runs.h"
#include "Filters/Flood/flood.h"
#include "Filters/labels.h"
#include "Filters/origin.h"
#include "seams.h"

#include <inttypes.h>

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    outline->info->size[0] = vp_filter_input_info(vp_filter_whole(part), 0)->size[0];
    outline->cost = 12;
    part->inputs[0].is_lent = true;
    return VP_OK;
}

static void request_words(const vp_filter *part, int input, const vp_region *region,
                          vp_region *needed)
{
    const vp_region all = vp_info_region(vp_filter_input_info(part, input));
    *needed = part->pipeline->company ? vp_region_along(region, 0, vp_range_of(&all, 0)) : all;
}

static bool is_full(const vp_filter *part)
{
    return vp_connectivity_of(vp_filter_whole(part)) == VP_FLOOD_FULL;
}

static vp_status publish(vp_filter *part, vp_object_count count)
{
    const vp_type type = vp_filter_whole(part)->info.type;
    uint64_t found = count.most_in_a_volume, most = vp_greatest_label(type);
    if (found <= most) return vp_filter_set_result(part, "count", (double)count.total);
    if (found > UINT32_MAX)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "there are %" PRIu64 " objects, but labels end at %" PRIu32, found,
                       UINT32_MAX);
    return vp_fail(VP_ERR_ARGUMENT,
                   "there are %" PRIu64 " objects, but type=%s can number only %" PRIu64
                   "; use type=%s",
                   found, vp_type_name(type), most, found <= UINT16_MAX ? "u16" : "u32");
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 && !vp_unites_on_device(part) ? VP_PASS_MEASURE : VP_PASS_LAST;
    if (pass == 0) return VP_OK;
    vp_runs *runs = vp_filter_state(part);
    *runs = (vp_runs){part, is_full(part)};
    vp_object_count count;
    vp_status status = vp_runs_unite(runs, vp_nested_lent(part, 0), VP_READ);
    if (status == VP_OK) status = vp_label_pieces(runs, &count);
    if (status == VP_OK && part->pipeline->company) status = vp_label_across_ranks(runs, &count);
    return status == VP_OK ? publish(part, count) : status;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    const int64_t *origin = vp_plan_step(part->pipeline->plan, part)->portion.index;
    if (!vp_unites_on_device(part))
        return vp_job_pass(job) == 0 ? VP_OK : vp_label_paint(vp_filter_state(part), origin, job);
    vp_object_count count;
    vp_status status = vp_label_on_device(job, part, is_full(part), &count);
    /* This is the execution's only job, so nothing else is touching the part. */
    return status == VP_OK ? publish((vp_filter *)part, count) : status;
}

static void finish(vp_filter *part)
{
    vp_runs_free(vp_filter_state(part));
}

static const vp_filter_class runs_class = {
    VP_FILTER_CLASS,
    .name = "label_runs",
    .summary = "Numbers the objects of a mask that is packed into words",
    .output = VP_OUTPUT_LABELS,
    .state_size = sizeof(vp_runs),
    .inform = inform_part,
    .request = request_words,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    vp_warn_of_level_set(filter);
    return VP_OK;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *labels =
        vp_part_publish(vp_part_new(filter, &runs_class, vp_part_pack(filter, VP_PACK_MASK)));
    return labels && filter->pipeline->company ? vp_part_spread(filter, labels) : labels;
}

static const vp_parameter parameters[] = {
    VP_CONNECTIVITY_PARAMETER("whether pixels touch only by a face, or by an edge or corner too"),
    {0},
};

const vp_filter_class vp_label_class = {
    VP_FILTER_CLASS,
    .name = "label",
    .summary = "Numbers the connected objects of a mask",
    .help = "Any pixel that is not 0, NaN included, is inside, so objects that touch become one "
            "whatever their values. They are numbered from 1 in the order of their first pixels, "
            "with x fastest, and the background is 0. The numbers start again in each component "
            "and time point; the number count is the total of them all. It is an error if there "
            "are more objects than type can number. The input is read once. When it is streamed, "
            "2 bits for each pixel, 4 bytes for each run of pixels along x and about 8 for each "
            "object exist all at once, in temporary files if need be. An image that is "
            "streamed, split among devices, or of about 2^32 pixels or more is labelled on the "
            "CPU, whatever the device.",
    .itk_name = "ConnectedComponent",
    .parameters = parameters,
    .output = VP_OUTPUT_LABELS,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_label(vp_filter *mask)
{
    return vp_builtin_after(mask, "label");
}

/* Puts a plan into words. */
#include "Core/plan.h"

#include "Core/budget.h"
#include "Core/column.h"
#include "Core/ranks.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

static void add_step(vp_string *text, const vp_plan *plan, const vp_step *step)
{
    const vp_filter *filter = step->filter;
    const char *name = vp_filter_name(filter);
    if (filter->whole) vp_string_add(text, "%s/", vp_filter_kind(vp_filter_outermost(filter)));
    vp_string_add(text, "%s%s%s: %s %s", vp_filter_kind(filter), *name ? " @" : "", name,
                  vp_size_text(filter->info.size).text, vp_type_name(filter->info.type));
    if (filter->info.components > 1)
        vp_string_add(text, ", %d components", filter->info.components);
    if (step->runs)
        vp_string_add(text, ", %s %s", step->team->count > 1 ? "split among" : "on",
                      step->team->label);
    else
        vp_string_add(text, filter->last_part ? ", made by its parts above" : ", need not run");
    for (size_t i = 0; i < plan->count; i++)
        if (plan->order[i] == step->fused_after)
            vp_string_add(text, ", fused with %s (line %zu above)",
                          vp_filter_kind(step->fused_after->filter), i + 1);
    vp_string_add(text, "\n");
}

static void add_memory(vp_string *text, const char *subject, vp_load need)
{
    vp_string_add(text, "%s about %s on the host", subject, vp_bytes_text(need.host).text);
    if (need.device > 0)
        vp_string_add(text, " and %s on a device", vp_bytes_text(need.device).text);
    vp_string_add(text, ".\n");
}

void vp_tiling_advise(const vp_tiling *tiling, vp_string *text)
{
    vp_load least = tiling->to_slide;
    if (tiling->for_a_slice > 0)
        vp_string_add(text,
                      "one slice of this depends on more rows than the budget holds, so the "
                      "process will take more memory than that; they would fit from memory=%s",
                      vp_budget_text(tiling->for_a_slice).text);
    if (!tiling->fits || least.host == 0) return;
    vp_string_add(text,
                  "under this budget, tiles repeat their halos and do about %.0f times the work; "
                  "they would share them from memory=%s",
                  tiling->repeats, vp_budget_text(least.host).text);
    if (least.device > 0)
        vp_string_add(text, " and device_memory=%s", vp_budget_text(least.device).text);
}

static void add_spills(vp_string *text, const vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        const vp_filter *filter = step->filter;
        double bytes =
            (double)vp_region_pixels(&step->region) * (double)vp_info_pixel_bytes(&filter->info);
        if (vp_step_spills(plan, step))
            vp_string_add(text, "%s (line %zu above) spills %s%s to a temporary file.\n",
                          vp_filter_kind(filter), i + 1, vp_bytes_text(bytes).text,
                          filter->outline.passes > 2 ? " an iteration, two at a time," : "");
    }
}

static vp_status add_tiles(vp_string *text, vp_plan *plan)
{
    vp_tiling tiling;
    vp_region region;
    vp_status status = vp_plan_preview_sweep(plan, &tiling, &region);
    if (status != VP_OK || vp_region_pixels(&region) == 0) return status;
    int64_t shape[4];
    memcpy(shape, tiling.column, sizeof shape);
    shape[tiling.axis] = tiling.depth;
    size_t count = vp_region_tile_count(&region, shape);
    vp_string_add(text, "That does not fit, so the first pass takes %zu tile%s of %s.\n", count,
                  count == 1 ? "" : "s", vp_size_text(shape).text);
    if (tiling.depth < tiling.column[tiling.axis])
        vp_string_add(text, "They slide along %c and share their halos%s.\n", "xyzt"[tiling.axis],
                      tiling.reads_ahead     ? "; input and output overlap with computing"
                      : tiling.writes_behind ? "; output overlaps with computing"
                                             : "");
    add_memory(text, "Tiles need", tiling.need);
    if (!tiling.fits)
        vp_string_add(text, "Even that is over the budget, so the run is likely to fail.\n");
    if (tiling.fits && tiling.to_slide.host > 0) {
        vp_string_add(text, "That is slow: ");
        vp_tiling_advise(&tiling, text);
        vp_string_add(text, ".\n");
    }
    add_spills(text, plan);
    return VP_OK;
}

static void add_portions(vp_string *text, const vp_plan *plan, const vp_ranks *ranks)
{
    for (size_t i = 0; i < plan->count; i++) {
        const vp_step *step = plan->order[i];
        const vp_info *info = &step->filter->info;
        if (!step->is_divided) continue;
        vp_string_add(text, "%s (line %zu above) is divided along %c among %d of the %d ranks.\n",
                      vp_filter_kind(step->filter), i + 1, "xyzt"[vp_portion_axis(info)],
                      vp_portion_count(info, ranks->count), ranks -> count);
    }
    vp_string_add(text,
                  "The other steps make what those portions need. What follows is for rank %d.\n",
                  ranks->rank);
}

vp_status vp_plan_explain(vp_plan *plan)
{
    vp_string text = {0};
    for (size_t i = 0; i < plan->count; i++) add_step(&text, plan, plan->order[i]);
    const vp_company *company = plan->pipeline->company;
    if (company) add_portions(&text, plan, &company->ranks);
    add_memory(&text, company ? "All at once, they need" : "Whole images need", plan->whole_need);
    const bool tiled = company ? !vp_budget_holds_whole(plan) : plan->tiled;
    vp_status status = tiled ? add_tiles(&text, plan) : VP_OK;
    free(plan->pipeline->explanation);
    plan->pipeline->explanation = text.text;
    return text.failed ? vp_fail_memory() : status;
}

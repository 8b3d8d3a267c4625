/* Puts a plan into words. */
#include "Core/plan.h"

#include "Core/column.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

static void add_step(vp_string *text, const vp_step *step)
{
    const vp_filter *filter = step->filter;
    const char *name = vp_filter_name(filter);
    vp_string_add(text, "%s%s%s: %s %s", vp_filter_kind(filter), *name ? " @" : "", name,
                  vp_size_text(filter->info.size).text, vp_type_name(filter->info.type));
    if (filter->info.components > 1)
        vp_string_add(text, ", %d components", filter->info.components);
    if (step->runs)
        vp_string_add(text, ", %s %s", step->team->count > 1 ? "split among" : "on",
                      step->team->label);
    else
        vp_string_add(text, ", need not run");
    if (step->fused_after)
        vp_string_add(text, ", fused with %s", vp_filter_kind(step->fused_after->filter));
    vp_string_add(text, "\n");
}

static void add_memory(vp_string *text, const char *subject, vp_load need)
{
    vp_string_add(text, "%s about %s on the host", subject, vp_bytes_text(need.host).text);
    if (need.device > 0)
        vp_string_add(text, " and %s on a device", vp_bytes_text(need.device).text);
    vp_string_add(text, ".\n");
}

static vp_status add_tiles(vp_string *text, vp_plan *plan)
{
    vp_tiling tiling;
    vp_region region;
    vp_load need;
    vp_status status = vp_plan_preview_sweep(plan, &tiling, &region, &need);
    if (status != VP_OK || vp_region_pixels(&region) == 0) return status;
    int64_t shape[4];
    memcpy(shape, tiling.column, sizeof shape);
    shape[tiling.axis] = tiling.depth;
    vp_string_add(text, "That does not fit, so the first pass takes %zu tiles of %s.\n",
                  vp_region_tile_count(&region, shape), vp_size_text(shape).text);
    if (tiling.depth < tiling.column[tiling.axis])
        vp_string_add(text, "They slide along %c and share their halos%s.\n", "xyzt"[tiling.axis],
                      tiling.reads_ahead     ? "; input and output overlap with computing"
                      : tiling.writes_behind ? "; output overlaps with computing"
                                             : "");
    add_memory(text, "Tiles need", need);
    return VP_OK;
}

vp_status vp_plan_explain(vp_plan *plan)
{
    vp_string text = {0};
    for (size_t i = 0; i < plan->count; i++) add_step(&text, plan->order[i]);
    add_memory(&text, "Whole images need", plan->whole_need);
    vp_status status = plan->tiled ? add_tiles(&text, plan) : VP_OK;
    free(plan->pipeline->explanation);
    plan->pipeline->explanation = text.text;
    return text.failed ? vp_fail_memory() : status;
}

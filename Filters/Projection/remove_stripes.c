/* The sorting method of Vo, Atwood and Drakopoulos (2018): the filter, and its work on the CPU. */
#include "Core/builtin.h"
#include "Filters/Rank/keys.h"
#include "Filters/Tomography/scan.h"
#include "stripes.h"

#include <inttypes.h>
#include <voxpipe/opencl.h>

enum { LEAST_DEFAULT_WIDTH = 5, MOST_DEFAULT_WIDTH = 21, COLUMNS_A_WIDTH = 100 };
/* A tile's arrays should stay in the second cache, unless it would then be mostly margin. */
enum { TILE_BYTES = 768 << 10, WIDTHS_A_TILE = 8, LEAST_TILE_PIXELS = 16 };

static int width_of(const vp_filter *whole)
{
    if (vp_has(whole, "width")) return (int)vp_get_number(whole, "width");
    const int64_t share = vp_filter_input_info(whole, 0)->size[0] / COLUMNS_A_WIDTH | 1;
    return (int)vp_least(vp_most(share, LEAST_DEFAULT_WIDTH), MOST_DEFAULT_WIDTH);
}

/* ---- On the CPU ---- */

typedef struct work {
    vp_keys keys;
    const vp_stripes_loops *loops;
    int width;
} work;

/* Describes a tile of so many results, with its arrays from `memory` on; gives their bytes. */
static int64_t lay_out(const work *all, int64_t pixels, char *memory, vp_stripes_tile *tile)
{
    const vp_keys *keys = &all->keys;
    const int64_t views = keys->size[2], step = keys->in.components;
    pixels += all->width - 1;
    /* An odd number of cache lines keeps the columns from competing for the same sets. */
    *tile = (vp_stripes_tile){views,
                              pixels * step,
                              step,
                              all->width,
                              .pitch_bytes = vp_keys_pitch(keys, pixels),
                              .ranks = (vp_divide_up(views, 16) | 1) * 16};
    const int64_t sorted = (views + 1) * tile->pitch_bytes;
    const int64_t order = sorted + tile->columns * tile->ranks * keys->sample_bytes;
    const int64_t rest = order + tile->columns * tile->ranks * (int64_t)sizeof *tile->order;
    if (memory) {
        tile->rows = memory;
        tile->sorted = memory + sorted;
        tile->order = (uint32_t *)(memory + order);
        tile->work = memory + rest;
    }
    return rest + (vp_most(views, all->width) + 1) * VP_CACHE_LINE;
}

/* The views are far apart in memory, and no processor foresees the next. */
static void prefetch(const vp_view *view, const vp_region *region, int64_t z, ptrdiff_t bytes)
{
    if (z >= vp_range_of(&view->region, 2).to) return;
    const char *row = vp_view_at(view, region->index[0], region->index[1], z, region->index[3]);
    for (ptrdiff_t at = 0; at < bytes; at += VP_CACHE_LINE) __builtin_prefetch(row + at, 0, 2);
}

static vp_status filter_tile(const void *user, const vp_region *region, void *scratch)
{
    char *memory = scratch;
    enum { AHEAD = 6 };
    const work *all = user;
    const vp_keys *keys = &all->keys;
    const int64_t *first = region->index, pixels = region->size[0];
    vp_stripes_tile tile;
    lay_out(all, pixels, memory, &tile);
    for (int64_t z = 0; z < tile.views; z++) {
        prefetch(&keys->in, region, z + AHEAD, pixels * keys->pixel_bytes);
        vp_keys_load(keys, tile.rows + z * tile.pitch_bytes,
                     (int64_t[]){first[0] - all->width / 2, first[1], z, first[3]},
                     pixels + all->width - 1);
    }
    all->loops->run[keys->sample_bytes](&tile);
    for (int64_t z = first[2]; z < first[2] + region->size[2]; z++)
        vp_keys_store(keys, (int64_t[]){first[0], first[1], z, first[3]},
                      tile.rows + z * tile.pitch_bytes, pixels,
                      tile.rows + tile.views * tile.pitch_bytes);
    return VP_OK;
}

static vp_status on_host(vp_job *job, int width)
{
    work all = {.loops = VP_FOR_JOB(vp_stripes_loops, job), .width = width};
    vp_keys *keys = &all.keys;
    const vp_status status = vp_keys_open(job, VP_BORDER_REFLECT, 0, keys);
    if (status != VP_OK) return status;
    const int64_t pixel_bytes = 3 * keys->size[2] * keys->pixel_bytes;
    const int64_t best = vp_most(TILE_BYTES / pixel_bytes, (int64_t)WIDTHS_A_TILE * width);
    vp_keys_limit(
        keys, 0,
        vp_most(vp_least(best, keys->allowance_bytes / pixel_bytes - width), LEAST_TILE_PIXELS));
    keys->shape[1] = 1;
    return vp_keys_run(job, keys, lay_out(&all, keys->shape[0], NULL, &(vp_stripes_tile){0}),
                       filter_tile, &all);
}

/* ---- The part that does it, for f32 or f64 ---- */

static vp_status inform_part(vp_filter *filter, vp_outline *outline)
{
    const int width = width_of(vp_filter_whole(filter));
    const double levels = log2((double)outline->info->size[2]);
    outline->radius[0] = width / 2;
    /* Unlike a request hook, this has the work cut into bands of rows, so no sort is repeated. */
    outline->whole_lines[2] = true;
    outline->cost = 2 * levels * levels + 4 * width + 100;
    return VP_OK;
}

static vp_status generate_part(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const int width = width_of(vp_filter_whole(filter));
    return vp_job_is_opencl(job) ? vp_stripes_on_device(job, region, width) : on_host(job, width);
}

static const vp_filter_class part_class = {
    VP_FILTER_CLASS,
    .name = "sorted_median",
    .summary = "Sorts along the views, takes a median across the columns, and puts it back",
    .output = VP_OUTPUT_SAME_TYPE,
    .inform = inform_part,
    .generate = generate_part,
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const int64_t *size = outline->info->size;
    if (size[2] >> VP_STRIPES_VIEW_BITS)
        return vp_fail(VP_ERR_UNSUPPORTED, "%" PRId64 " views are over the limit of %d", size[2],
                       (1 << VP_STRIPES_VIEW_BITS) - 1);
    vp_ct_warn_of_sinogram(filter);
    return VP_OK;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *input = vp_filter_input(filter, 0);
    if (vp_filter_input_info(filter, 0)->type != vp_filter_real_type(filter))
        input = vp_part_real(vp_builtin_after(input, "cast"));
    return vp_part_new(filter, &part_class, input);
}

static const vp_parameter parameters[] = {
    {"width", VP_PARAMETER_INTEGER, NULL,
     "the median's columns, over twice a stripe's; by default a hundredth of the detector, from 5 "
     "to 21",
     0, 1, VP_STRIPES_MOST_WIDTH},
    {0},
};

const vp_filter_class vp_remove_stripes_class = {
    VP_FILTER_CLASS,
    .name = "remove_stripes",
    .summary = "Removes the stripes in sinograms that would become rings, by sorting",
    .help =
        "Each detector pixel's values are sorted along the views, replaced by the median of the "
        "values of the same rank in the neighbouring columns, and put back (Vo, Atwood and "
        "Drakopoulos 2018). Of equal values the earlier view is first; -0 is before 0, and NaN "
        "is last. The median is ndimage's, with a reflected border. A row of the result needs "
        "that row of every view.",
    .parameters = parameters,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_remove_stripes(vp_filter *input)
{
    return vp_builtin_after(input, "remove_stripes");
}

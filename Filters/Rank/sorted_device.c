/* Chooses the tiles that a device sorts, and launches them. */
#include "Core/checked.h"
#include "GPU/Raw/raw.h"
#include "selection.h"
#include "sorted_global_text.h"
#include "sorted_small_text.h"
#include "sorted_text.h"

#include <voxpipe/opencl.h>

enum { GROUP = 256, LOCAL_LEVELS = 12, SMALL_LEVELS = 11 }; /* as in sorted.cl and small.cl */
enum { LEAST_LEVELS = 8, MOST_LEVELS = 26, MOST_SIDE = 128, GLOBAL_GROUPS = 1024 };
/* So that no launch keeps a display or a cancellation waiting long. */
enum { LAUNCH_ENTRIES = 1 << 26 };
/* How much slower a tile is in global memory. */
static const double GLOBAL_PENALTY = 3;

typedef struct tiling {
    int32_t size[4];
    int levels, local_levels; /* with more than the latter, it is in global memory */
    int64_t tiles, group_bytes;
    double cost;
} tiling;

/* The room that the entries take, which the masks then have. */
static int64_t entry_bytes(int levels)
{
    return (17LL << levels) / 16 * 8;
}

static int64_t mask_bytes(const tiling *own)
{
    return (int64_t)(own->size[0] + own->size[1] + own->size[2]) << (own->levels - 3);
}

static bool fits(const tiling *own, const int radius[3])
{
    int64_t samples = 1;
    for (int axis = 0; axis < 3; axis++) samples *= own->size[axis] + 2 * radius[axis];
    return samples <= 1LL << own->levels &&
           (own->levels > own->local_levels || mask_bytes(own) <= entry_bytes(own->local_levels));
}

/* The largest tile for so many entries. Its cost is infinite if not even a window fits. */
static tiling tiling_for(const vp_region *region, const int radius[3], int levels, int local_levels)
{
    tiling own = {{1, 1, 1, 1}, levels, local_levels, region->size[3], .cost = INFINITY};
    if (!fits(&own, radius)) return own;
    for (bool full[3] = {false}; !full[0] || !full[1] || !full[2];) {
        int best = -1;
        for (int axis = 0; axis < 3; axis++)
            if (!full[axis] && (best < 0 || (radius[axis] + 0.1) * own.size[best] >
                                                (radius[best] + 0.1) * own.size[axis]))
                best = axis;
        own.size[best]++;
        full[best] =
            own.size[best] > vp_least(region->size[best], MOST_SIDE) || !fits(&own, radius);
        own.size[best] -= full[best];
    }
    for (int axis = 0; axis < 3; axis++)
        own.tiles *= vp_divide_up(region->size[axis], own.size[axis]);
    own.group_bytes = (4LL << levels) + vp_most(entry_bytes(levels), mask_bytes(&own));
    /* For each entry: the sort, the masks, and the counting. A small tile leaves work-items idle.
     */
    double work = levels * levels + 2.0 * (own.size[0] + own.size[1] + own.size[2]) +
                  own.size[0] * own.size[1] * own.size[2] / 10.0;
    own.cost = (double)own.tiles * work * (double)vp_most(1LL << levels, 4LL * GROUP) *
               (levels > local_levels ? GLOBAL_PENALTY : 1);
    return own;
}

/* The largest of the kernel's variants whose tags and entries fit the device, or 0. */
static int local_levels_of(const vp_gpu *gpu)
{
    for (int levels = LOCAL_LEVELS; levels >= SMALL_LEVELS; levels--)
        if ((uint64_t)((2LL << levels) + entry_bytes(levels)) < gpu->local_bytes) return levels;
    return 0;
}

vp_status vp_sorted_on_device(vp_job *job, const vp_selection *selection)
{
    vp_gpu *gpu = NULL;
    vp_status status = vp_job_gpu(job, &gpu);
    if (status != VP_OK) return status;
    const int local_levels = local_levels_of(gpu);
    const vp_info *input = vp_filter_input_info(job->filter, 0);
    const int *radius = selection->radius;
    vp_pool *pool = &job->device->pool;
    int64_t room = vp_least((int64_t)(vp_pool_limit(pool) / 16),
                            (int64_t)job->device->info->max_buffer_bytes / 16);
    tiling best = {.cost = INFINITY};
    for (int levels = LEAST_LEVELS; levels <= MOST_LEVELS; levels++) {
        tiling own = tiling_for(&job->region, radius, levels, local_levels);
        bool has_room = levels <= local_levels || own.group_bytes * 64 <= room || isinf(best.cost);
        if (own.cost < best.cost && has_room) best = own;
    }
    bool is_local = best.levels <= local_levels;
    const char *text = !is_local                      ? vp_sorted_global_text
                       : local_levels == LOCAL_LEVELS ? vp_sorted_text
                                                      : vp_sorted_small_text;
    int64_t tiles = best.tiles * input->components;
    int64_t groups = vp_least(tiles, LAUNCH_ENTRIES >> best.levels);
    if (!is_local)
        groups = vp_most(1, vp_least(vp_least(groups, GLOBAL_GROUPS), room / best.group_bytes));
    vp_scratch *scratch = NULL;
    status = vp_scratch_new(job, is_local ? 0 : (size_t)(groups * best.group_bytes), &scratch);

    const int32_t radii[4] = {radius[0], radius[1], radius[2]};
    int32_t shifts[4] = {0, 0, 0, is_local ? 16 : 30};
    for (int axis = 0; axis < 2; axis++) {
        int bits = 0;
        while (1 << bits < best.size[axis] + 2 * radius[axis]) bits++;
        shifts[axis + 1] = shifts[axis] + bits;
    }
    for (int64_t first = 0; first < tiles && status == VP_OK; first += groups) {
        const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                         VP_BIND_OUTPUT("out"),
                                         VP_BIND_SCRATCH("room", scratch),
                                         VP_BIND_INTEGER("group_bytes", best.group_bytes),
                                         VP_BIND_INTEGER("first_tile", first),
                                         VP_BIND_DATA("size", best.size, sizeof best.size),
                                         VP_BIND_DATA("radius", radii, sizeof radii),
                                         VP_BIND_DATA("shifts", shifts, sizeof shifts),
                                         VP_BIND_INTEGER("levels", best.levels),
                                         VP_BIND_INTEGER("rank", selection->rank),
                                         VP_BIND_INTEGER("border", selection->border),
                                         VP_BIND_INTEGER("outside", selection->outside),
                                         {0}};
        if (first > 0) status = vp_job_pace(job);
        if (status == VP_OK)
            status = vp_run_opencl(
                job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), .arguments = arguments,
                                         .items = {(size_t)vp_least(groups, tiles - first) * GROUP},
                                         .group = {GROUP}});
    }
    return status;
}

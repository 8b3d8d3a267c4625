/* The launches that find arrival times on an OpenCL device. */
#include "Core/checked.h"
#include "marching.h"
#include "marching_text.h"

#include <voxpipe/opencl.h>

enum { GROUP = 256, TILE_SHIFT = 9, LISTS = 4 }; /* as marching.cl has them */
/* A round takes this share of the waiting tiles, and enough to keep the device busy. */
enum { SHARE_A_ROUND = 4, LEAST_A_UNIT = 16, GROUPS_A_UNIT = 64, ROUNDS_A_LOOK = 4 * LISTS };

typedef struct march {
    vp_job *job;
    int32_t shifts[4], counts[4];
    vp_scratch *state, *keys, *lists;
} march;

#define BIND_TILES(all)                                                                            \
    VP_BIND_SCRATCH("state", (all)->state), VP_BIND_SCRATCH("keys", (all)->keys),                  \
        VP_BIND_DATA("counts", (all)->counts, sizeof(all)->counts)

static vp_status launch(const march *all, const char *kernel, const vp_argument *arguments,
                        int64_t across, int64_t down)
{
    return vp_run_opencl(all->job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_marching_text),
                                                       .name = kernel, .arguments = arguments,
                                                       .items = {(size_t)across, (size_t)down},
                                                       .group = {GROUP}});
}

/* Tiles are as near to cubes as the image allows, and at least two pixels wide. */
static vp_status lay_out(march *all, const vp_info *info)
{
    all->shifts[0] = 1;
    for (int given = 1, turn = 1; given < TILE_SHIFT; turn++) {
        if (1 << all->shifts[turn % 3] >= info->size[turn % 3] && turn < 3 * TILE_SHIFT) continue;
        all->shifts[turn % 3]++;
        given++;
    }
    int64_t tiles = info->size[3] * info->components;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = vp_divide_up(info->size[axis], 1 << all->shifts[axis]);
        all->counts[axis] = (int32_t)count;
        tiles *= count;
    }
    if (tiles > INT32_MAX / 2)
        return vp_fail(VP_ERR_UNSUPPORTED, "the image is too large for OpenCL; use device=cpu");
    all->counts[3] = (int32_t)tiles;
    const size_t bytes = (size_t)tiles * sizeof(int32_t);
    vp_status status = vp_scratch_new(all->job, (LISTS + 1) * sizeof(int32_t), &all->state);
    if (status == VP_OK) status = vp_scratch_new(all->job, bytes, &all->keys);
    return status == VP_OK ? vp_scratch_new(all->job, LISTS * bytes, &all->lists) : status;
}

static vp_status start(const march *all, const vp_seeds *seeds, const vp_info *info)
{
    const int64_t *size = info->size, most = 1 << 20;
    const int64_t across = vp_round_up(vp_least(size[0] * info->components, most), GROUP);
    vp_status status =
        launch(all, "reset", (vp_argument[]){VP_BIND_OUTPUT("out"), BIND_TILES(all), {0}}, across,
               vp_least(size[1] * size[2] * size[3], most / across));
    if (status != VP_OK) return status;
    const vp_argument arguments[] = {
        VP_BIND_OUTPUT("out"),
        BIND_TILES(all),
        VP_BIND_SCRATCH("lists", all->lists),
        VP_BIND_DATA("shifts", all->shifts, sizeof all->shifts),
        VP_BIND_DATA("seeds", seeds->at, seeds->count * sizeof *seeds->at),
        VP_BIND_INTEGER("seed_count", seeds->count),
        {0}};
    return launch(all, "plant", arguments, (int64_t)seeds->count, size[3] * info->components);
}

static vp_status run_round(const march *all, const vp_eikonal *grid, int round)
{
    const int64_t units = vp_most(1, vp_job_device(all->job)->compute_units);
    const vp_argument rations[] = {BIND_TILES(all),
                                   VP_BIND_SCRATCH("lists", all->lists),
                                   VP_BIND_INTEGER("round", round),
                                   VP_BIND_INTEGER("least_count", LEAST_A_UNIT * units),
                                   VP_BIND_INTEGER("share", SHARE_A_ROUND),
                                   {0}};
    vp_status status = launch(all, "ration", rations, GROUP, 1);
    if (status != VP_OK) return status;
    size_t bytes = sizeof(float);
    for (int axis = 0; axis < 3; axis++) bytes *= (1U << all->shifts[axis]) + 2;
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     BIND_TILES(all),
                                     VP_BIND_SCRATCH("lists", all->lists),
                                     VP_BIND_DATA("shifts", all->shifts, sizeof all->shifts),
                                     VP_BIND_INTEGER("round", round),
                                     VP_BIND_DATA("grid", grid, sizeof *grid),
                                     VP_BIND_LOCAL("times", bytes),
                                     {0}};
    const int64_t groups = vp_least(vp_divide_up(all->counts[3], 2), GROUPS_A_UNIT * units);
    return launch(all, "march", arguments, groups * GROUP, 1);
}

vp_status vp_march_on_device(vp_job *job, const vp_marching *marching, const vp_info *info)
{
    march all = {job};
    vp_status status = lay_out(&all, info);
    if (status == VP_OK) status = start(&all, &marching->seeds, info);
    /* At each look the ring is back at its start, so all that waits is in the first two lists. */
    for (int32_t waiting[2] = {1, 1}; status == VP_OK && (waiting[0] || waiting[1]);) {
        for (int round = 0; round < ROUNDS_A_LOOK && status == VP_OK; round++)
            status = run_round(&all, &marching->grid, round);
        if (status == VP_OK) status = vp_scratch_read(job, waiting, all.state, 0, sizeof waiting);
    }
    return status;
}

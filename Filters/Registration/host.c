/* Shares a registration's work among the CPU's threads. */
#include "engine.h"

#include "Core/checked.h"
#include "loops.h"

#include <string.h>

static vp_status write_memory(vp_job *job, void *memory, const void *from, size_t bytes)
{
    (void)job;
    memcpy(memory, from, bytes);
    return VP_OK;
}

static vp_status read_memory(vp_job *job, void *to, void *memory, size_t offset, size_t bytes)
{
    (void)job;
    memcpy(to, (const char *)memory + offset, bytes);
    return VP_OK;
}

/* A pose's blocks are cut into shares, each with a histogram of its own. */
static int most_shares(const vp_reg_engine *engine)
{
    return 2 * vp_job_workers(engine->job);
}

static vp_status prepare(vp_reg_engine *engine)
{
    const size_t histograms = (size_t)most_shares(engine) + VP_REG_MOST_POSES;
    return vp_job_memory(engine->job, histograms * VP_REG_MOST_CELLS * sizeof(uint32_t),
                         &engine->own[0]);
}

typedef struct work {
    const vp_reg_engine *engine;
    const vp_reg_batch *batch;
    const vp_reg_loops *loops;
    int shares;
    bool moments;
    const float *tables;
    float *sums;
} work;

static work work_for(const vp_reg_engine *engine, const vp_reg_batch *batch)
{
    const int64_t shares = vp_divide_up(most_shares(engine), batch->pose_count);
    return (work){engine, batch, VP_FOR_JOB(vp_reg_loops, engine->job),
                  (int)vp_least(shares, batch->blocks)};
}

/* An item's pose, and its blocks from `first` up to but not including `end`. */
typedef struct share {
    ptrdiff_t pose, first, end;
    const float *stage;
    float *points, *warped; /* from the pose's first block on */
} share;

static share share_of(const work *all, size_t item)
{
    const vp_reg_batch *batch = all->batch;
    const ptrdiff_t pose = (ptrdiff_t)item / all->shares, part = (ptrdiff_t)item % all->shares;
    return (share){pose,
                   part * batch->blocks / all->shares,
                   (part + 1) * batch->blocks / all->shares,
                   (const float *)batch->pyramid->memory + batch->stage->start,
                   all->engine->points,
                   (float *)all->engine->warped + pose * batch->blocks * VP_REG_BLOCK_FLOATS};
}

static vp_status run(work *all, vp_work_callback *each)
{
    return vp_job_parallel(all->engine->job, (size_t)all->batch->pose_count * (size_t)all->shares,
                           each, all);
}

static vp_status look_share(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    const share own = share_of(all, item);
    for (ptrdiff_t block = own.first; block < own.end; block++)
        all->loops->look(own.points + block * VP_REG_BLOCK_FLOATS, own.stage,
                         all->batch->stage->how.to, all->batch->poses);
    return VP_OK;
}

static vp_status look(vp_reg_engine *engine, const vp_reg_pyramid *pyramid,
                      const vp_reg_stage *stage, const vp_reg_pose *pose, int blocks)
{
    const vp_reg_batch batch = {pyramid, stage, .blocks = blocks, .pose_count = 1, {*pose}};
    work all = work_for(engine, &batch);
    return run(&all, look_share);
}

static vp_status warp_share(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    const share own = share_of(all, item);
    const vp_reg_rule *rule = &all->batch->rule;
    const size_t bins = (size_t)rule->bins, cells = (size_t)vp_reg_cells(rule);
    vp_reg_windows windows[VP_REG_MOST_BINS * VP_REG_MOST_BINS];
    memset(windows, 0, bins * bins * sizeof *windows);
    for (ptrdiff_t block = own.first; block < own.end; block++) {
        const float *points = own.points + block * VP_REG_BLOCK_FLOATS;
        float *warped = own.warped + block * VP_REG_BLOCK_FLOATS;
        all->loops->warp(warped, points, own.stage, all->batch->stage->how.to,
                         &all->batch->poses[own.pose], rule);
        if (bins) all->loops->count(windows, points, warped, rule);
    }
    uint32_t *histogram = (uint32_t *)all->engine->own[0] + item * cells;
    memset(histogram, 0, cells * sizeof *histogram);
    for (size_t row = 0; row < bins; row++)
        for (int k = 0; k < 4; k++)
            for (size_t bin = 0; bin < bins; bin++)
                histogram[row * (bins + VP_REG_TAILS) + bin + (size_t)k] +=
                    windows[row * bins + bin][k];
    return VP_OK;
}

static vp_status warp(vp_reg_engine *engine, const vp_reg_batch *batch, uint32_t *histograms)
{
    work all = work_for(engine, batch);
    const vp_status status = run(&all, warp_share);
    if (status != VP_OK) return status;
    const size_t cells = (size_t)vp_reg_cells(&batch->rule);
    const uint32_t *part = engine->own[0];
    memset(histograms, 0, (size_t)batch->pose_count * cells * sizeof *histograms);
    for (int pose = 0; pose < batch->pose_count; pose++, histograms += cells)
        for (int k = 0; k < all.shares; k++, part += cells)
            for (size_t i = 0; i < cells; i++) histograms[i] += part[i];
    return VP_OK;
}

static vp_status sum_share(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    const share own = share_of(all, item);
    const vp_reg_batch *batch = all->batch;
    for (ptrdiff_t block = own.first; block < own.end; block++) {
        const float *points = own.points + block * VP_REG_BLOCK_FLOATS,
                    *warped = own.warped + block * VP_REG_BLOCK_FLOATS;
        const ptrdiff_t place = own.pose * batch->blocks + block;
        if (all->moments)
            all->loops->moments(all->sums + place * VP_REG_TERMS, points, warped, &batch->rule);
        else
            all->loops->slopes(all->sums + place * VP_REG_SUMS, points, warped, &batch->rule,
                               &batch->poses[own.pose],
                               all->tables + own.pose * vp_reg_cells(&batch->rule));
    }
    return VP_OK;
}

static vp_status sum(vp_reg_engine *engine, const vp_reg_batch *batch, bool moments,
                     const float *tables, float *sums)
{
    work all = work_for(engine, batch);
    all.moments = moments;
    all.tables = tables;
    all.sums = sums;
    return run(&all, sum_share);
}

const vp_reg_operations vp_reg_on_host = {vp_job_memory,        write_memory, read_memory, prepare,
                                          vp_reg_build_on_host, look,         warp,        sum};

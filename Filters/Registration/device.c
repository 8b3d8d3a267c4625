/* Launches a registration's work on a device. */
#include "engine.h"

#include "Core/checked.h"
#include "register_text.h"

#include <string.h>
#include <voxpipe/opencl.h>

enum { POSES, HISTOGRAMS, TABLES, SUMS };
enum { GROUP = 256 };

static vp_status allocate(vp_job *job, size_t bytes, void **memory)
{
    vp_scratch *scratch = NULL;
    const vp_status status = vp_scratch_new(job, bytes, &scratch);
    *memory = scratch;
    return status;
}

static vp_status write_memory(vp_job *job, void *memory, const void *from, size_t bytes)
{
    return vp_scratch_write(job, memory, 0, from, bytes);
}

static vp_status read_memory(vp_job *job, void *to, void *memory, size_t offset, size_t bytes)
{
    return vp_scratch_read(job, to, memory, offset, bytes);
}

static vp_status prepare(vp_reg_engine *engine)
{
    const size_t bytes[] = {[POSES] = sizeof(vp_reg_pose) * VP_REG_MOST_POSES,
                            [HISTOGRAMS] = sizeof(uint32_t) * VP_REG_MOST_POSES * VP_REG_MOST_CELLS,
                            [TABLES] = sizeof(float) * VP_REG_MOST_POSES * VP_REG_MOST_CELLS,
                            [SUMS] = sizeof(float) * VP_REG_SUMS * (size_t)engine->capacity};
    vp_status status = VP_OK;
    for (size_t i = 0; i < VP_COUNT(bytes) && status == VP_OK; i++)
        status = allocate(engine->job, bytes[i], &engine->own[i]);
    return status;
}

static vp_status for_pixels(vp_job *job, const char *kernel, const int32_t size[3],
                            const vp_argument *arguments)
{
    return vp_run_opencl(job,
                         &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_register_text),
                                             kernel,
                                             arguments,
                                             {(size_t)size[0], (size_t)size[1], (size_t)size[2]}});
}

static vp_status for_blocks(vp_job *job, const char *kernel, int blocks, int poses,
                            const vp_argument *arguments)
{
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_register_text),
                                                  kernel,
                                                  arguments,
                                                  {(size_t)blocks * GROUP, (size_t)poses},
                                                  {GROUP}});
}

static vp_status build(vp_reg_engine *engine, const vp_reg_pyramid *pyramid)
{
    const vp_reg_stage *stages = pyramid->stages;
    const int32_t *size = stages->how.to;
    const int32_t axes[] = {size[0], size[1], pyramid->order[0], pyramid->order[1],
                            pyramid->order[2]};
    /* Only `load` has pixel types, so the other kernels are compiled once. */
    void *loaded = NULL;
    vp_status status = allocate(engine->job, (size_t)stages->pixels * sizeof(float), &loaded);
    const vp_argument loading[] = {
        VP_BIND_INPUT("in", pyramid->input),
        VP_BIND_INPUT("mask", pyramid->mask ? pyramid->mask : pyramid->input),
        VP_BIND_INTEGER("masked", pyramid->mask != 0),
        VP_BIND_DATA("axes", axes, sizeof axes),
        VP_BIND_SCRATCH("out", loaded),
        {0}};
    if (status == VP_OK) status = for_pixels(engine->job, "load", size, loading);
    for (int i = 0; i < pyramid->stage_count && status == VP_OK; i++) {
        const vp_argument arguments[] = {VP_BIND_SCRATCH("from", i ? pyramid->memory : loaded),
                                         VP_BIND_INTEGER("from_start", i ? stages[i - 1].start : 0),
                                         VP_BIND_SCRATCH("to", pyramid->memory),
                                         VP_BIND_INTEGER("to_start", stages[i].start),
                                         VP_BIND_DATA("how", &stages[i].how, sizeof stages[i].how),
                                         {0}};
        status = for_pixels(engine->job, "shrink", stages[i].how.to, arguments);
    }
    return status;
}

static vp_status look(vp_reg_engine *engine, const vp_reg_pyramid *pyramid,
                      const vp_reg_stage *stage, const vp_reg_pose *pose, int blocks)
{
    const vp_argument arguments[] = {VP_BIND_SCRATCH("pyramid", pyramid->memory),
                                     VP_BIND_INTEGER("start", stage->start),
                                     VP_BIND_DATA("grid", stage->how.to, sizeof stage->how.to),
                                     VP_BIND_DATA("pose", pose, sizeof *pose),
                                     VP_BIND_SCRATCH("points", engine->points),
                                     {0}};
    return for_blocks(engine->job, "look", blocks, 1, arguments);
}

static vp_status write_poses(vp_reg_engine *engine, const vp_reg_batch *batch)
{
    return write_memory(engine->job, engine->own[POSES], batch->poses,
                        (size_t)batch->pose_count * sizeof *batch->poses);
}

static vp_status warp(vp_reg_engine *engine, const vp_reg_batch *batch, uint32_t *histograms)
{
    const vp_reg_stage *stage = batch->stage;
    const size_t bytes =
        (size_t)batch->pose_count * (size_t)vp_reg_cells(&batch->rule) * sizeof *histograms;
    const vp_argument arguments[] = {VP_BIND_SCRATCH("pyramid", batch->pyramid->memory),
                                     VP_BIND_INTEGER("start", stage->start),
                                     VP_BIND_DATA("grid", stage->how.to, sizeof stage->how.to),
                                     VP_BIND_DATA("rule", &batch->rule, sizeof batch->rule),
                                     VP_BIND_SCRATCH("poses", engine->own[POSES]),
                                     VP_BIND_SCRATCH("points", engine->points),
                                     VP_BIND_SCRATCH("warped", engine->warped),
                                     VP_BIND_SCRATCH("histograms", engine->own[HISTOGRAMS]),
                                     {0}};
    vp_job *job = engine->job;
    memset(histograms, 0, bytes);
    vp_status status = write_poses(engine, batch);
    if (status == VP_OK) status = write_memory(job, engine->own[HISTOGRAMS], histograms, bytes);
    if (status == VP_OK)
        status = for_blocks(job, "warp", batch->blocks, batch->pose_count, arguments);
    return status != VP_OK ? status
                           : read_memory(job, histograms, engine->own[HISTOGRAMS], 0, bytes);
}

static vp_status sum(vp_reg_engine *engine, const vp_reg_batch *batch, bool moments,
                     const float *tables, float *sums)
{
    const vp_argument arguments[] = {VP_BIND_INTEGER("moments", moments),
                                     VP_BIND_DATA("rule", &batch->rule, sizeof batch->rule),
                                     VP_BIND_SCRATCH("poses", engine->own[POSES]),
                                     VP_BIND_SCRATCH("tables", engine->own[TABLES]),
                                     VP_BIND_SCRATCH("points", engine->points),
                                     VP_BIND_SCRATCH("warped", engine->warped),
                                     VP_BIND_SCRATCH("sums", engine->own[SUMS]),
                                     {0}};
    vp_job *job = engine->job;
    const size_t poses = (size_t)batch->pose_count, cells = (size_t)vp_reg_cells(&batch->rule);
    const size_t count = poses * (size_t)batch->blocks * (moments ? VP_REG_TERMS : VP_REG_SUMS);
    vp_status status = VP_OK;
    if (!moments)
        status =
            cells ? write_memory(job, engine->own[TABLES], tables, poses * cells * sizeof *tables)
                  : write_poses(engine, batch);
    if (status == VP_OK)
        status = for_blocks(job, "sum", batch->blocks, batch->pose_count, arguments);
    return status != VP_OK ? status
                           : read_memory(job, sums, engine->own[SUMS], 0, count * sizeof *sums);
}

const vp_reg_operations vp_reg_on_device = {allocate, write_memory, read_memory, prepare,
                                            build,    look,         warp,        sum};

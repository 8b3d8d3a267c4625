/* The engine of `demons` on an OpenCL device. Only tallies and extremes come back from it. */
#include "engine.h"

#include "Core/checked.h"
#include "demons_text.h"

#include <voxpipe/opencl.h>

enum { TALLY_GROUP = 128, TALLY_GROUPS = 2048 };

/* With a work-item for each sample of a channel. */
static vp_status launch_over(vp_demons_engine *engine, const char *name, vp_demons_grid grid,
                             const vp_argument *arguments)
{
    return vp_run_opencl(engine->job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_demons_text),
                                                          name,
                                                          arguments,
                                                          {(size_t)grid.pitch, (size_t)grid.size[1],
                                                           (size_t)grid.size[2]},
                                                          {32, 4}});
}

static vp_status allocate(vp_demons_engine *engine, size_t floats, vp_demons_buffer **buffer)
{
    vp_scratch *scratch = NULL;
    vp_status status = vp_scratch_new(engine->job, floats * sizeof(float), &scratch);
    *buffer = (vp_demons_buffer *)scratch;
    return status;
}

/* Allocates one of the engine's own buffers, unless it has been already. */
static vp_status provide(vp_demons_engine *engine, void **own, size_t bytes)
{
    vp_scratch *scratch = *own;
    vp_status status = scratch ? VP_OK : vp_scratch_new(engine->job, bytes, &scratch);
    *own = scratch;
    return status;
}

static vp_status write_floats(vp_demons_engine *engine, vp_demons_buffer *to, const float *from,
                              size_t count)
{
    return vp_scratch_write(engine->job, (vp_scratch *)to, 0, from, count * sizeof *from);
}

static vp_status take_in(vp_demons_engine *engine, vp_demons_buffer *to, vp_demons_grid grid,
                         int input, int64_t time)
{
    const vp_argument arguments[] = {VP_BIND_DATA("grid", &grid, sizeof grid),
                                     VP_BIND_SCRATCH("out", to),
                                     VP_BIND_INPUT("image", input),
                                     VP_BIND_INTEGER("time", time),
                                     {0}};
    return launch_over(engine, "take_in", grid, arguments);
}

static vp_status hand_out(vp_demons_engine *engine, vp_demons_buffer *from, vp_demons_grid grid,
                          int64_t time)
{
    const vp_argument arguments[] = {VP_BIND_DATA("grid", &grid, sizeof grid),
                                     VP_BIND_OUTPUT("field"),
                                     VP_BIND_SCRATCH("in", from),
                                     VP_BIND_INTEGER("time", time),
                                     {0}};
    return launch_over(engine, "hand_out", grid, arguments);
}

static vp_status make(vp_demons_engine *engine, vp_demons_buffer *to, const vp_demons_stage *stage,
                      vp_demons_sources from, const vp_demons_blur *blur)
{
    static const int order[] = {1, 0, 2};
    int left = 0; /* passes of smoothing, which alternate between two buffers and end in `to` */
    for (int axis = 0; blur && axis < 3; axis++) left += blur->radius[axis] > 0;
    vp_status status =
        left ? provide(engine, &engine->spare, engine->widest * sizeof(float)) : VP_OK;
    const void *const buffers[] = {to, engine->spare};
    const vp_argument arguments[] = {
        VP_BIND_DATA("stage", stage, sizeof *stage), VP_BIND_SCRATCH("out", buffers[left % 2]),
        VP_BIND_SCRATCH("a", from.a ? from.a : to),  VP_BIND_SCRATCH("b", from.b ? from.b : to),
        VP_BIND_SCRATCH("c", from.c ? from.c : to),  {0}};
    if (status == VP_OK) status = launch_over(engine, "make", stage->grid, arguments);
    for (const int *axis = order; left > 0 && status == VP_OK; axis++) {
        if (blur->radius[*axis] == 0) continue;
        const vp_argument pass[] = {
            VP_BIND_DATA("grid", &stage->grid, sizeof stage->grid),
            VP_BIND_SCRATCH("out", buffers[(left - 1) % 2]),
            VP_BIND_SCRATCH("in", buffers[left % 2]),
            VP_BIND_SCRATCH("weights", blur->copy),
            VP_BIND_INTEGER("first", *axis * (VP_DEMONS_REACH + 1)),
            VP_BIND_INTEGER("radius", blur->radius[*axis]),
            VP_BIND_INTEGER("axis", *axis),
            VP_BIND_INTEGER("channels", vp_demons_channels(stage->kind, stage->axes)),
            {0}};
        status = launch_over(engine, "smooth", stage->grid, pass);
        left--;
    }
    return status;
}

static vp_status provide_totals(vp_demons_engine *engine)
{
    _Static_assert(sizeof(vp_demons_extremes) >= sizeof(vp_demons_tally), "one buffer serves both");
    return provide(engine, &engine->totals, sizeof(vp_demons_extremes));
}

static vp_status tally(vp_demons_engine *engine, vp_demons_tally *to, const vp_demons_stage *stage,
                       vp_demons_sources from)
{
    const int64_t samples = vp_demons_samples(stage->grid);
    const int64_t share = vp_least(vp_round_up(vp_divide_up(samples, TALLY_GROUPS), 1024), 1 << 16);
    *to = (vp_demons_tally){0};
    vp_status status = provide_totals(engine);
    if (status == VP_OK) status = vp_scratch_write(engine->job, engine->totals, 0, to, sizeof *to);
    const vp_argument arguments[] = {VP_BIND_DATA("stage", stage, sizeof *stage),
                                     VP_BIND_SCRATCH("totals", engine->totals),
                                     VP_BIND_SCRATCH("a", from.a),
                                     VP_BIND_SCRATCH("b", from.b),
                                     VP_BIND_SCRATCH("c", from.c),
                                     VP_BIND_SCRATCH("d", from.d),
                                     VP_BIND_INTEGER("share", share),
                                     {0}};
    if (status == VP_OK)
        status = vp_run_opencl(
            engine->job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_demons_text),
                                             "tally",
                                             arguments,
                                             {(size_t)vp_divide_up(samples, share) * TALLY_GROUP},
                                             {TALLY_GROUP}});
    return status == VP_OK ? vp_scratch_read(engine->job, to, engine->totals, 0, sizeof *to)
                           : status;
}

static vp_status extremes(vp_demons_engine *engine, vp_demons_extremes *to, vp_demons_buffer *from,
                          vp_demons_grid grid)
{
    vp_status status = provide_totals(engine);
    const vp_argument arguments[] = {VP_BIND_SCRATCH("out", engine->totals),
                                     VP_BIND_SCRATCH("in", from),
                                     VP_BIND_INTEGER("samples", vp_demons_samples(grid)),
                                     {0}};
    if (status == VP_OK)
        status = vp_run_opencl(engine->job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_demons_text),
                                                                "extremes",
                                                                arguments,
                                                                {VP_DEMONS_STRANDS},
                                                                {32}});
    return status == VP_OK ? vp_scratch_read(engine->job, to, engine->totals, 0, sizeof *to)
                           : status;
}

const vp_demons_calls vp_demons_on_device = {allocate, write_floats, take_in, hand_out,
                                             make,     tally,        extremes};

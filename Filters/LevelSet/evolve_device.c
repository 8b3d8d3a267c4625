/* Evolves on an OpenCL device. The kernels choose the time step, list the tiles and notice when the
 * surface has settled, so the host only looks at their tallies, after each batch of steps. */
#include "Core/checked.h"
#include "evolve.h"
#include "level_set_text.h"

#include <voxpipe/opencl.h>

enum {
    FIRST_BATCH = 4,
    LONGEST_BATCH = 64,
    TILES_A_BATCH = 1 << 20, /* shortens a batch, so that a slow device can still be cancelled */
    MOST_GROUPS = 4096
};

enum { LEVELS, SPARE, RATES, LIST, OTHER_LIST, STAMPS, CLOSE, CENSUS, TALLIES, BUFFERS };

typedef struct device {
    vp_evolution *run;
    vp_scratch *buffers[BUFFERS];
    uint32_t stamp;  /* how many lists there have been; its last bit tells which is the current */
    uint32_t listed; /* when the host last looked */
} device;

static vp_status launch(const device *own, const char *kernel, const vp_argument *arguments)
{
    /* The list may grow before the host looks again; if so, a group takes more tiles. */
    size_t groups = (size_t)vp_least(own->listed + (int64_t)own->listed / 2 + 1, MOST_GROUPS);
    return vp_run_opencl(own->run->job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_level_set_text),
                                                            .name = kernel, .arguments = arguments,
                                                            .items = {groups * VP_BAND_GROUP},
                                                            .group = {VP_BAND_GROUP}});
}

static vp_argument bind_band(const device *own)
{
    return (vp_argument)VP_BIND_DATA("band", &own->run->band, sizeof own->run->band);
}

static vp_scratch *list_after(const device *own, uint32_t stamp)
{
    return own->buffers[LIST + stamp % 2];
}

static vp_status spread(device *own, int step, int from, bool lists)
{
    const vp_argument arguments[] = {bind_band(own),
                                     VP_BIND_INTEGER("step", step),
                                     VP_BIND_INTEGER("stamp", lists ? own->stamp + 1 : 0),
                                     VP_BIND_SCRATCH("from", own->buffers[from]),
                                     VP_BIND_SCRATCH("to", own->buffers[LEVELS + SPARE - from]),
                                     VP_BIND_SCRATCH("list", list_after(own, own->stamp)),
                                     VP_BIND_SCRATCH("next_list", list_after(own, own->stamp + 1)),
                                     VP_BIND_SCRATCH("stamps", own->buffers[STAMPS]),
                                     VP_BIND_SCRATCH("tallies", own->buffers[TALLIES]),
                                     {0}};
    own->stamp += lists;
    return launch(own, "spread", arguments);
}

static vp_status take_census(device *own, const char *kernel, const vp_argument *arguments,
                             vp_band_census *census)
{
    vp_job *job = own->run->job;
    *census = (vp_band_census){0};
    vp_status status = vp_scratch_write(job, own->buffers[CENSUS], 0, census, sizeof *census);
    if (status == VP_OK) status = launch(own, kernel, arguments);
    if (status == VP_OK)
        status = vp_scratch_read(job, census, own->buffers[CENSUS], 0, sizeof *census);
    return status;
}

/* Makes the levels and the list, and the tally that the first step starts from. */
static vp_status begin(device *own, vp_band_tally *first)
{
    vp_evolution *run = own->run;
    own->stamp = 0;
    own->listed = (uint32_t)run->tile_count;
    const vp_argument arguments[] = {VP_BIND_INPUT("start", VP_EVOLVE_START),
                                     VP_BIND_SCRATCH("levels", own->buffers[LEVELS]),
                                     VP_BIND_SCRATCH("list", list_after(own, 0)),
                                     VP_BIND_SCRATCH("stamps", own->buffers[STAMPS]),
                                     VP_BIND_SCRATCH("close", own->buffers[CLOSE]),
                                     /* `survey` takes those from here on. */
                                     VP_BIND_INPUT("feature", VP_EVOLVE_FEATURE),
                                     bind_band(own),
                                     VP_BIND_INTEGER("time", run->time),
                                     VP_BIND_INTEGER("tiles", run->tile_count),
                                     VP_BIND_SCRATCH("census", own->buffers[CENSUS]),
                                     {0}};
    vp_band_census census = {0};
    vp_status status = VP_OK;
    if (run->band.method == VP_BAND_CHAN_VESE)
        status = take_census(own, "survey", arguments + 5, &census);
    vp_evolution_weigh(run, vp_f32_of_bits(census.peak));
    if (status == VP_OK) status = take_census(own, "plant", arguments, &census);
    if (status == VP_OK) status = vp_evolution_check(run, census.signs);
    run->band.count = census.count;
    run->band.sum = census.sum;

    /* As if after a step over all tiles, which is far from settled. */
    vp_band_tally tallies[2] = {{.squares = 1, .listed = own->listed}, census.tally};
    vp_scratch *shared = own->buffers[TALLIES];
    if (status == VP_OK) status = vp_scratch_write(run->job, shared, 0, tallies, sizeof tallies);
    if (status == VP_OK) status = spread(own, 0, LEVELS, false);
    if (status == VP_OK) status = spread(own, 0, SPARE, true);
    if (status == VP_OK)
        status = vp_scratch_read(run->job, first, shared, sizeof *first, sizeof *first);
    return status;
}

static vp_status inspect(const device *own, int step)
{
    const vp_argument arguments[] = {VP_BIND_INTEGER("step", step),
                                     VP_BIND_SCRATCH("levels", own->buffers[LEVELS]),
                                     VP_BIND_SCRATCH("close", own->buffers[CLOSE]),
                                     VP_BIND_SCRATCH("list", list_after(own, own->stamp)),
                                     VP_BIND_SCRATCH("tallies", own->buffers[TALLIES]),
                                     {0}};
    return launch(own, "inspect", arguments);
}

static vp_status queue_step(device *own, int step)
{
    const vp_argument arguments[] = {VP_BIND_INPUT("smooth", VP_EVOLVE_SMOOTH),
                                     VP_BIND_SCRATCH("levels", own->buffers[LEVELS]),
                                     /* `move` takes those from here on. */
                                     VP_BIND_INPUT("feature", VP_EVOLVE_FEATURE),
                                     bind_band(own),
                                     VP_BIND_INTEGER("time", own->run->time),
                                     VP_BIND_INTEGER("step", step),
                                     VP_BIND_SCRATCH("spare", own->buffers[SPARE]),
                                     VP_BIND_SCRATCH("rates", own->buffers[RATES]),
                                     VP_BIND_SCRATCH("list", list_after(own, own->stamp)),
                                     VP_BIND_SCRATCH("tallies", own->buffers[TALLIES]),
                                     {0}};
    vp_status status = vp_evolution_inspects(own->run, step) ? inspect(own, step) : VP_OK;
    if (status == VP_OK) status = launch(own, "rate", arguments);
    if (status == VP_OK) status = launch(own, "move", arguments + 2);
    for (int pass = 0; pass < 3 && status == VP_OK; pass++)
        status = spread(own, step, pass == 1 ? LEVELS : SPARE, pass == 2);
    return status;
}

/* Runs up to `count` steps from the tally `next`, which it replaces. */
static vp_status run_batch(device *own, int count, vp_band_tally *next, bool *ends)
{
    vp_job *job = own->run->job;
    vp_band_tally tallies[LONGEST_BATCH + 1] = {*next};
    size_t bytes = (size_t)(count + 1) * sizeof *tallies;
    own->listed = next->listed;
    for (int step = 0; step < count; step++)
        tallies[step].inspected = vp_evolution_inspects(own->run, step);
    vp_status status = vp_scratch_write(job, own->buffers[TALLIES], 0, tallies, bytes);
    for (int step = 0; step < count && status == VP_OK; step++) status = queue_step(own, step);
    if (status == VP_OK) status = vp_scratch_read(job, tallies, own->buffers[TALLIES], 0, bytes);
    if (status != VP_OK) return status;
    for (int step = 0; step < count && !*ends; step++)
        *ends = vp_evolution_ends(own->run, &tallies[step]);
    *next = tallies[count];
    return vp_evolution_progress(own->run);
}

static vp_status evolve(device *own)
{
    vp_evolution *run = own->run;
    vp_band_tally next = {0};
    vp_status status = begin(own, &next);
    for (bool ends = run->most_steps == 0; !ends && status == VP_OK;) {
        /* Batches grow with the steps done, so that few are queued in vain. */
        int64_t count = vp_least(FIRST_BATCH + run->steps / 4, LONGEST_BATCH);
        count = vp_least(count, TILES_A_BATCH / (next.listed + 1) + 1);
        status = run_batch(own, (int)vp_least(count, run->most_steps - run->steps), &next, &ends);
    }
    const vp_argument arguments[] = {VP_BIND_OUTPUT("out"),
                                     bind_band(own),
                                     VP_BIND_INTEGER("time", run->time),
                                     VP_BIND_INTEGER("tiles", run->tile_count),
                                     VP_BIND_SCRATCH("levels", own->buffers[LEVELS]),
                                     VP_BIND_SCRATCH("census", own->buffers[CENSUS]),
                                     {0}};
    vp_band_census census = {0};
    own->listed = (uint32_t)run->tile_count;
    if (status == VP_OK) status = take_census(own, "emit", arguments, &census);
    vp_evolution_report(run, census.signs);
    return status;
}

vp_status vp_evolve_on_device(vp_evolution *run)
{
    device own = {run};
    size_t pixels = run->tile_count * VP_BAND_TILE, list_bytes = run->tile_count * sizeof(uint32_t);
    const size_t bytes[BUFFERS] = {
        [LEVELS] = pixels * sizeof(int16_t),
        [SPARE] = pixels * sizeof(int16_t),
        [RATES] = pixels * sizeof(float),
        [LIST] = list_bytes,
        [OTHER_LIST] = list_bytes,
        [STAMPS] = list_bytes,
        [CLOSE] = run->tile_count * VP_BAND_GROUP,
        [CENSUS] = sizeof(vp_band_census),
        [TALLIES] = (LONGEST_BATCH + 1) * sizeof(vp_band_tally),
    };
    vp_status status = VP_OK;
    for (int i = 0; i < BUFFERS && status == VP_OK; i++)
        status = vp_scratch_new(run->job, bytes[i], &own.buffers[i]);
    for (; run->time < run->times && status == VP_OK; run->time++) status = evolve(&own);
    return status;
}

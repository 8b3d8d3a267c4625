/* Bands on an OpenCL device, in batches of views. */
#include "band.h"

#include "Core/checked.h"
#include "Core/job.h"
#include "project_text.h"

enum { RUN = 4, LEVEL_RUN = 8 }; /* as in project.cl */
enum { GROUP_ITEMS = 128, WARP = 32 };
/* A launch has at most this many samples for each compute unit, which a GPU does in well under a
 * second. The adjoint's copy is for one launch, and stays in a GPU's cache. */
static const double UNIT_SAMPLES = 1 << 26;
enum { MOST_VIEWS = 4096, COPY_SAMPLES = 4 << 20 };

static int64_t views_within(double samples, double view_samples)
{
    return (int64_t)fmax(1, fmin(MOST_VIEWS, samples / view_samples));
}

static double launch_samples(const vp_job *job)
{
    return UNIT_SAMPLES * vp_job_device(job)->compute_units;
}

/* Waits after each launch's worth of samples, so that no cancellation waits for a long queue. */
static vp_status pace(vp_job *job, vp_band_memory *memory, double samples)
{
    memory->queued += samples;
    if (memory->queued < launch_samples(job)) return VP_OK;
    memory->queued = 0;
    const vp_status status = job->device->ops->finish(job->device);
    return status == VP_OK && vp_job_cancelled(job) ? vp_fail_cancelled() : status;
}

static vp_status launch(vp_job *job, const char *name, const vp_argument *arguments, int64_t x,
                        int64_t y, int64_t z, size_t widest)
{
    size_t width = 1;
    while (width < widest && (int64_t)width < x) width *= 2;
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_project_text),
                                                  name,
                                                  arguments,
                                                  {(size_t)x, (size_t)y, (size_t)z},
                                                  {width, GROUP_ITEMS / width, 1}});
}

#define BIND_VALUE(name, value) VP_BIND_DATA(name, &(value), sizeof(value))

static size_t volume_samples(const vp_band *band)
{
    const vp_slab slab = vp_band_slab(band);
    return vp_slab_samples(&slab);
}

static vp_status run_forward(vp_job *job, const vp_band *band, vp_band_memory *memory)
{
    const vp_projector *projector = band->projector;
    const vp_region *region = &band->region;
    const vp_slab slab = vp_band_slab(band);
    const int64_t channel[2] = {band->component, region->index[3]}, *size = projector->volume.size;
    const vp_argument copying[] = {
        VP_BIND_INPUT("in", 0),         VP_BIND_SCRATCH("copy", memory->scratch),
        BIND_VALUE("slab", slab),       BIND_VALUE("present", band->present),
        BIND_VALUE("channel", channel), {0}};
    vp_status status = launch(job, "copy_voxels", copying, slab.pitch, slab.width, size[1] + 3, 16);

    const vp_range views = vp_range_of(region, projector->view_axis);
    int64_t first[4] = {region->index[0], region->index[projector->row_axis], views.from},
            count[4] = {region->size[0], region->size[projector->row_axis]};
    const double view_samples = (double)(count[0] * count[1] * vp_most(size[0], size[1]));
    for (; first[2] < views.to && status == VP_OK; first[2] += count[2]) {
        count[2] = vp_least(views_within(launch_samples(job), view_samples), views.to - first[2]);
        const vp_argument arguments[] = {
            VP_BIND_OUTPUT("out"),
            VP_BIND_SCRATCH("copy", memory->scratch),
            VP_BIND_DATA("beams", projector->beams + first[2], (size_t)count[2] * sizeof(vp_beam)),
            BIND_VALUE("bundle", projector->bundle),
            BIND_VALUE("slab", slab),
            BIND_VALUE("first", first),
            BIND_VALUE("count", count),
            VP_BIND_INTEGER("row_axis", projector->row_axis),
            BIND_VALUE("channel", channel),
            {0}};
        status = launch(job, "project", arguments, count[1], count[0], count[2], WARP);
        if (status == VP_OK) status = pace(job, memory, view_samples * (double)count[2]);
    }
    return status;
}

static int64_t view_pixels(const vp_band *band)
{
    return band->projector->stack.size[0] * (band->wanted.to - band->wanted.from);
}

static int64_t views_in_copy(const vp_band *band)
{
    return vp_least(views_within(COPY_SAMPLES, (double)view_pixels(band)),
                    band->projector->stack.size[band->projector->view_axis]);
}

static size_t stack_samples(const vp_band *band)
{
    return (size_t)(views_in_copy(band) * view_pixels(band));
}

static vp_status gather_views(vp_job *job, const vp_band *band, vp_scratch *copy, vp_range views)
{
    const vp_projector *projector = band->projector;
    const vp_region *region = &band->region;
    const int64_t channel[2] = {band->component, region->index[3]},
                  first[4] = {0, band->wanted.from, views.from},
                  count[4] = {projector->stack.size[0], band->wanted.to - band->wanted.from,
                              views.to - views.from};
    const vp_argument beams =
        VP_BIND_DATA("beams", projector->beams + views.from, (size_t)count[2] * sizeof(vp_beam));
    const vp_argument copying[] = {VP_BIND_INPUT("in", 0),
                                   VP_BIND_SCRATCH("copy", copy),
                                   beams,
                                   BIND_VALUE("bundle", projector->bundle),
                                   BIND_VALUE("first", first),
                                   BIND_VALUE("count", count),
                                   BIND_VALUE("present", band->present),
                                   VP_BIND_INTEGER("row_axis", projector->row_axis),
                                   BIND_VALUE("channel", channel),
                                   {0}};
    const vp_status status =
        launch(job, "copy_rays", copying, count[0], count[1], count[2], GROUP_ITEMS);
    if (status != VP_OK) return status;

    const int32_t rays[4] = {(int32_t)count[0], (int32_t)count[1], (int32_t)count[2],
                             (int32_t)first[1]};
    const vp_argument arguments[] = {VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("copy", copy),
                                     beams,
                                     BIND_VALUE("bundle", projector->bundle),
                                     BIND_VALUE("rays", rays),
                                     BIND_VALUE("first", region->index),
                                     BIND_VALUE("count", region->size),
                                     VP_BIND_INTEGER("resumes", views.from > 0),
                                     BIND_VALUE("channel", channel),
                                     {0}};
    const int run = projector->bundle.kind == VP_RAYS_LEVEL ? LEVEL_RUN : RUN;
    return launch(job, "gather", arguments, region->size[0], region->size[1],
                  vp_divide_up(region->size[2], run), 8);
}

static vp_status run_adjoint(vp_job *job, const vp_band *band, vp_band_memory *memory)
{
    const int64_t views = band->projector->stack.size[band->projector->view_axis];
    const double voxels = (double)vp_region_pixels(&band->region);
    const int64_t batch = vp_least(views_in_copy(band), views_within(launch_samples(job), voxels));
    vp_status status = VP_OK;
    for (int64_t from = 0; from < views && status == VP_OK; from += batch) {
        const int64_t to = vp_least(views, from + batch);
        status = gather_views(job, band, memory->scratch, (vp_range){from, to});
        if (status == VP_OK) status = pace(job, memory, voxels * (double)(to - from));
    }
    return status;
}

const vp_band_method vp_bands_on_device[2] = {{volume_samples, run_forward},
                                              {stack_samples, run_adjoint}};

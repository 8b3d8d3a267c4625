/* The hooks of both projectors, which cut a job into bands. */
#include "band.h"

#include "Core/checked.h"
#include "Core/pipeline.h"

#include <stdlib.h>

int64_t vp_line_pitch(int64_t length)
{
    return length < VP_BAND_LEAST_FOR_VECTORS ? length : vp_round_up(length, 16);
}

vp_slab vp_slab_around(const vp_region *voxels, bool pads_z)
{
    vp_slab slab;
    for (int axis = 0; axis < 3; axis++) {
        const int pad = axis < 2 || pads_z;
        slab.low[axis] = (int)voxels->index[axis] - pad;
        slab.high[axis] = (int)(voxels->index[axis] + voxels->size[axis]) - 1 + pad;
    }
    slab.pitch = (int)(pads_z ? voxels->size[2] + 3 : vp_line_pitch(voxels->size[2]));
    slab.width = (int)voxels->size[0] + 3;
    return slab;
}

size_t vp_slab_samples(const vp_slab *slab)
{
    return (size_t)slab->pitch * (size_t)slab->width * (size_t)(slab->high[1] - slab->low[1] + 2);
}

vp_slab vp_band_slab(const vp_band *band)
{
    const vp_region whole = vp_info_region(&band->projector->volume);
    const vp_region voxels = vp_region_along(&whole, 2, band->wanted);
    return vp_slab_around(&voxels, band->projector->bundle.kind != VP_RAYS_LEVEL);
}

static vp_range wanted_by(const vp_projector *projector, bool adjoint, const vp_region *region)
{
    return adjoint ? vp_projector_rows(projector, region) : vp_projector_slices(projector, region);
}

void vp_projector_request(const vp_projector *projector, bool adjoint, const vp_region *region,
                          vp_region *needed)
{
    const int axis = adjoint ? projector->row_axis : 2;
    const vp_region whole = vp_info_region(adjoint ? &projector->stack : &projector->volume);
    vp_range range = wanted_by(projector, adjoint, region);
    /* A request cannot be empty. */
    range.from = vp_most(0, vp_least(range.from, whole.size[axis] - 1));
    range.to = vp_most(range.from + 1, vp_least(range.to, whole.size[axis]));
    *needed = vp_region_along(&whole, axis, range);
    *needed = vp_region_along(needed, 3, vp_range_of(region, 3));
}

/* Band number `index` of the region's first time point. */
static vp_band band_of(const vp_projector *projector, bool adjoint, const vp_region *region,
                       int64_t index)
{
    const int axis = adjoint ? 2 : projector->row_axis;
    const int64_t from = region->index[axis] + index * VP_BAND_HEIGHT;
    const int64_t to = vp_least(from + VP_BAND_HEIGHT, vp_range_of(region, axis).to);
    vp_band band = {projector, vp_region_along(region, axis, (vp_range){from, to})};
    band.region.size[3] = 1;
    band.wanted = wanted_by(projector, adjoint, &band.region);
    const int64_t size =
        adjoint ? projector->stack.size[projector->row_axis] : projector->volume.size[2];
    band.present = (vp_range){vp_most(band.wanted.from, 0), vp_least(band.wanted.to, size)};
    band.wanted.to = vp_most(band.wanted.to, band.wanted.from + 1);
    return band;
}

static vp_status take_memory(vp_job *job, size_t bytes, vp_band_memory *memory)
{
    if (vp_job_is_opencl(job)) return vp_scratch_new(job, bytes, &memory->scratch);
    vp_status status = vp_job_input(job, 0, VP_F32, &memory->in);
    if (status == VP_OK) status = vp_job_output(job, &memory->out);
    return status == VP_OK ? vp_job_memory(job, bytes, (void **)&memory->copy) : status;
}

vp_status vp_projector_generate(vp_job *job, const vp_projector *projector, bool adjoint,
                                const vp_region *region)
{
    const vp_band_method *method =
        &(vp_job_is_opencl(job) ? vp_bands_on_device : vp_bands_on_host)[adjoint];
    const int64_t bands =
                      vp_divide_up(region->size[adjoint ? 2 : projector->row_axis], VP_BAND_HEIGHT),
                  components = projector->volume.components,
                  channels = components * region->size[3];
    size_t samples = 0;
    for (int64_t index = 0; index < bands; index++) {
        const vp_band band = band_of(projector, adjoint, region, index);
        samples = (size_t)vp_most((int64_t)samples, (int64_t)method->copy_samples(&band));
    }
    vp_band_memory memory = {0};
    vp_status status = take_memory(job, samples * sizeof(float), &memory);
    for (int64_t done = 0; done < bands * channels && status == VP_OK; done++) {
        vp_band band = band_of(projector, adjoint, region, done % bands);
        band.component = (int)(done / bands % components);
        band.region.index[3] += done / bands / components;
        /* A lone band's threads report its progress. */
        if (bands * channels > 1)
            status = vp_job_progress(job, (double)done / (double)(bands * channels));
        if (status == VP_OK) status = method->run(job, &band, &memory);
    }
    return status;
}

double vp_projector_cost(const vp_projector *projector, bool adjoint)
{
    static const double SAMPLE_OPERATIONS[] = {6, 16, 80};
    const int64_t *size = projector->volume.size, *stack = projector->stack.size;
    const int kind = stack[projector->row_axis] < VP_BAND_LEAST_FOR_VECTORS
                         ? VP_RAYS_ANY
                         : projector->bundle.kind;
    return SAMPLE_OPERATIONS[kind] *
           (double)(adjoint ? stack[projector->view_axis] : vp_most(size[0], size[1]));
}

/* ---- As a step of its own ---- */

typedef struct step {
    const vp_projector *projector;
    bool adjoint;
} step;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const step *own = filter->owned;
    *outline->info = own->adjoint ? own->projector->volume : own->projector->stack;
    outline->info->type = VP_F32;
    outline->cost = vp_projector_cost(own->projector, own->adjoint);
    return VP_OK;
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    (void)input;
    const step *own = filter->owned;
    vp_projector_request(own->projector, own->adjoint, region, needed);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const step *own = filter->owned;
    return vp_projector_generate(job, own->projector, own->adjoint, region);
}

static const vp_filter_class step_class = {
    VP_FILTER_CLASS,    .name = "projector",  .inform = inform,
    .request = request, .generate = generate,
};

vp_filter *vp_projector_step(vp_filter *input, const vp_projector *projector, bool adjoint)
{
    if (!input) return NULL;
    step *own = malloc(sizeof *own);
    if (!own) vp_fail_memory();
    vp_filter *filter = own ? vp_pipeline_add(input->pipeline, &step_class) : NULL;
    if (!filter) {
        free(own);
        return NULL;
    }
    *own = (step){projector, adjoint};
    filter->owned = own;
    vp_set_input(filter, "input", input);
    return filter;
}

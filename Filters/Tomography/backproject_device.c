/* Launches the kernels of backproject.cl. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "backproject_layout.h"
#include "backproject_text.h"

#include <stdlib.h>

typedef struct work {
    vp_job *job;
    vp_gpu *gpu;
    vp_ct_layout layout;
    vp_string text;
    const vp_source *source;
    vp_ct_landing *landings; /* of the block in hand */
    vp_layers image;
    vp_scratch *texels, *peak, *kept, *tables[VP_CT_TABLES];
    int64_t batches; /* so far */
} work;

static vp_status launch(work *all, vp_opencl_launch kernel)
{
    kernel.struct_size = sizeof kernel;
    kernel.source = all->text.text;
    return vp_run_source(all->job, &all->source, &kernel);
}

static vp_status prepare(work *all)
{
    const vp_ct_layout *layout = &all->layout;
    vp_string_add(&all->text,
                  "#define FORM %d\n#define DEPTH %d\n#define CHANNELS %d\n#define IMAGE %d\n"
                  "#define HALF %d\n%s",
                  layout->form, layout->depth, layout->channels, layout->is_image,
                  layout->what->is_half, vp_backproject_text);
    all->landings = calloc((size_t)layout->what->scan->count, sizeof *all->landings);
    if (all->text.failed || !all->landings) return vp_fail_memory();

    const size_t views = (size_t)layout->views;
    vp_status status = vp_scratch_new(all->job, 2 * sizeof(uint32_t), &all->peak);
    if (status == VP_OK) status = vp_scratch_new(all->job, layout->kept_bytes, &all->kept);
    for (int i = 0; i < VP_CT_TABLES && status == VP_OK; i++)
        status = vp_scratch_new(all->job, views * sizeof *all->landings, &all->tables[i]);
    if (status != VP_OK) return status;
    if (!layout->is_image)
        return vp_scratch_new(all->job, views * vp_ct_layout_view_bytes(layout), &all->texels);
    int64_t size[3];
    vp_ct_layout_image(layout, size);
    return vp_layers_new(all->gpu, layout->format, size, &all->image);
}

static vp_status find_peak(work *all, const vp_view *stack, const vp_region *part)
{
    const vp_argument arguments[] = {
        VP_BIND_INPUT("in", 0), VP_BIND_OUTPUT("out"), VP_BIND_SCRATCH("peak", all->peak), {0}};
    vp_status status =
        vp_scratch_write(all->job, all->peak, 0, (uint32_t[2]){0}, 2 * sizeof(uint32_t));
    if (status != VP_OK) return status;
    return launch(all, (vp_opencl_launch){.name = "find_peak",
                                          .arguments = arguments,
                                          .items = {(size_t)(part->size[0] * stack->components),
                                                    (size_t)part->size[2], (size_t)part->size[3]}});
}

static vp_status run_batch(work *all, const vp_ct_batch *batch, const vp_ct_landing *landings)
{
    const vp_ct_layout *layout = &all->layout;
    vp_scratch *table = all->tables[all->batches++ % VP_CT_TABLES];
    /* Work that is queued cannot be cancelled, so little is. */
    vp_status status = vp_queue_await_buffer(all->gpu, (const vp_gpu_buffer *)table);
    if (status == VP_OK)
        status =
            vp_scratch_write(all->job, table, 0, landings, (size_t)batch->count * sizeof *landings);
    vp_argument arguments[] = {VP_BIND_SCRATCH("kept", all->kept),
                               VP_BIND_SCRATCH("texels", all->texels),
                               VP_BIND_INPUT("in", 0),
                               VP_BIND_OUTPUT("out"),
                               VP_BIND_SCRATCH("views", table),
                               VP_BIND_SCRATCH("peak", all->peak),
                               VP_BIND_DATA("batch", batch, sizeof *batch),
                               {0}};
    if (layout->is_image) arguments[1] = (vp_argument)VP_BIND_LAYERS("texels", &all->image);

    /* A flat scan's image has the next view as a neighbour, whose weight of 0 would not hide NaN.
     */
    const int64_t packed = vp_least(batch->count + 1, layout->views);
    if (status == VP_OK && batch->count > 0)
        status =
            launch(all, (vp_opencl_launch){.name = layout->is_image ? "pack_image" : "pack_buffer",
                                           .arguments = arguments + 1,
                                           .items = {(size_t)batch->width, (size_t)batch->height,
                                                     (size_t)packed}});
    if (status != VP_OK) return status;
    const size_t tiles = (size_t)batch->tiles[0] * (size_t)batch->tiles[1];
    return launch(
        all, (vp_opencl_launch){.name = layout->is_image ? "sum_image" : "sum_buffer",
                                .arguments = arguments,
                                .items = {tiles << VP_CT_TILE_BITS, 1,
                                          (size_t)vp_divide_up(batch->size[2], layout->depth)}});
}

/* The block is the part from `done` to `done + share` of the job. */
static vp_status run_block(work *all, const vp_region *block, int component, double done,
                           double share)
{
    const int64_t count = vp_ct_layout_landings(&all->layout, block, all->landings);
    vp_ct_batch batch = vp_ct_layout_batch(&all->layout, block);
    batch.component = component;
    vp_status status = VP_OK;
    for (int64_t first = 0; status == VP_OK && !batch.ends; first += batch.count) {
        batch.count = (vp_i32)vp_least(all->layout.views, count - first);
        batch.starts = first == 0;
        batch.ends = first + batch.count == count;
        status = vp_job_progress(all->job, done + share * (double)first / (double)(count + 1));
        if (status == VP_OK) status = run_batch(all, &batch, all->landings + first);
    }
    return status;
}

vp_status vp_backproject_on_device(vp_job *job, const vp_backprojection *what,
                                   const vp_region *region)
{
    work all = {job};
    vp_view stack = {0};
    vp_region part = {0};
    /* These two come first, so that the scratch memory is sized to what they leave. */
    vp_status status = vp_job_gpu(job, &all.gpu);
    if (status == VP_OK) status = vp_job_own_output(job, job->device, &(vp_view){0});
    if (status == VP_OK) status = vp_job_read(job, 0, job->device, &stack, &part);
    if (status == VP_OK) status = vp_ct_layout_choose(job, what, region, &all.layout);
    if (status == VP_OK) status = prepare(&all);
    if (status == VP_OK && what->is_half) status = find_peak(&all, &stack, &part);

    const size_t components = (size_t)stack.components;
    const size_t count =
        status == VP_OK ? vp_region_tile_count(region, all.layout.block) * components : 0;
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        const vp_region block = vp_region_tile(region, all.layout.block, i / components);
        status = run_block(&all, &block, (int)(i % components), (double)i / (double)count,
                           1 / (double)count);
    }
    uint32_t overflows = 0;
    if (status == VP_OK && what->is_half)
        status = vp_scratch_read(job, &overflows, all.peak, sizeof overflows, sizeof overflows);
    if (overflows) *what->overflows = true;
    vp_layers_free(all.gpu, &all.image);
    vp_ct_layout_clear(&all.layout);
    free(all.landings);
    free(all.text.text);
    return status;
}

/* Moves components from a filter's inputs to its result, on the host or a device. */
#include "Filters/Point/components.h"

#include "Core/Cpu/sweep.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "components_text.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

enum { LAUNCH_INPUTS = 4, ROWS = 32 }; /* as in components.cl */
enum { ITEM_SAMPLES = 1 << 16, STRETCH_BYTES = 8 << 10 };

typedef struct work {
    vp_row_mover *move;
    const vp_rows *streamer; /* NULL if the result may as well stay in the caches */
    const vp_component_source *sources;
    vp_view *inputs, out;
    int *steps;
    const void **rows; /* for each worker, one for each component */
    int64_t shape[4];
    bool has_runs;
    bool is_packed; /* in every image, each row begins where the one before it ends */
} work;

/* Components that follow one another in an input are moved together. */
static void move_runs(const work *all, char *to, const void *const *from, int64_t pixels)
{
    const ptrdiff_t bytes = (ptrdiff_t)vp_type_size(all->out.type);
    for (int first = 0, end = 1; first < all->out.components; first = end++) {
        while (end < all->out.components && all->sources[end].input == all->sources[first].input &&
               all->sources[end].component == all->sources[end - 1].component + 1)
            end++;
        vp_copy_rows(to + first * bytes, all->out.stride_bytes[0], from[first],
                     all->steps[first] * bytes, (end - first) * bytes, pixels);
    }
}

static void move_stretch(const work *all, const void **from, const int64_t at[4], int64_t pixels)
{
    const int components = all->out.components;
    const size_t sample_bytes = vp_type_size(all->out.type);
    for (int c = 0; c < components; c++)
        from[c] =
            (char *)vp_view_at(&all->inputs[all->sources[c].input], at[0], at[1], at[2], at[3]) +
            (size_t)all->sources[c].component * sample_bytes;
    _Alignas(64) char gathered[STRETCH_BYTES];
    void *to = vp_view_at(&all->out, at[0], at[1], at[2], at[3]);
    if (all->has_runs)
        move_runs(all, all->streamer ? gathered : to, from, pixels);
    else
        all->move(all->streamer ? gathered : to, from, all->steps, components, pixels);
    if (all->streamer)
        all->streamer->stream(to, gathered, (size_t)(pixels * all->out.stride_bytes[0]));
}

static vp_status move_tile(void *user, size_t item, int worker)
{
    const work *all = user;
    const vp_region tile = vp_region_tile(&all->out.region, all->shape, item);
    const int64_t *first = tile.index, *size = tile.size;
    const int64_t stretch = vp_most(1, STRETCH_BYTES / all->out.stride_bytes[0]);
    const int64_t rows = all->is_packed ? size[1] : 1;
    const void **from = all->rows + (ptrdiff_t)worker * all->out.components;
    for (int64_t t = first[3]; t < first[3] + size[3]; t++)
        for (int64_t z = first[2]; z < first[2] + size[2]; z++)
            for (int64_t y = first[1]; y < first[1] + size[1]; y += rows)
                for (int64_t x = 0; x < rows * size[0]; x += stretch)
                    move_stretch(all, from, (int64_t[]){first[0] + x, y, z, t},
                                 vp_least(stretch, rows * size[0] - x));
    if (all->streamer) vp_rows_settle();
    return VP_OK;
}

static vp_status move_on_host(vp_job *job, const vp_region *region,
                              const vp_component_source *sources, int count)
{
    const int inputs = sources[count - 1].input + 1;
    work all = {.sources = sources,
                .inputs = calloc((size_t)inputs, sizeof *all.inputs),
                .steps = calloc((size_t)count, sizeof *all.steps),
                .rows = calloc((size_t)count * (size_t)vp_job_workers(job), sizeof *all.rows)};
    vp_status status =
        all.inputs && all.steps && all.rows ? vp_job_output(job, &all.out) : vp_fail_memory();
    for (int input = 0; input < inputs && status == VP_OK; input++)
        status = vp_job_input(job, input, VP_TYPE_NONE, &all.inputs[input]);
    if (status != VP_OK) goto end;

    for (int c = 0; c < count; c++) all.steps[c] = all.inputs[sources[c].input].components;
    for (int c = 1; c < count; c++) all.has_runs |= sources[c].input == sources[c - 1].input;
    all.move = VP_FOR_JOB(vp_component_loops, job)->by_bytes[vp_type_size(all.out.type)];
    const int64_t pixel_bytes = all.out.stride_bytes[0];
    if (pixel_bytes <= STRETCH_BYTES && vp_region_pixels(region) * pixel_bytes >= VP_STREAM_BYTES)
        all.streamer = VP_FOR_JOB(vp_rows, job);
    vp_region_run_shape(region, vp_divide_up(ITEM_SAMPLES, count), all.shape);
    all.is_packed = all.out.stride_bytes[1] == all.shape[0] * pixel_bytes;
    for (const vp_view *in = all.inputs; in < all.inputs + inputs; in++)
        all.is_packed &= in->stride_bytes[1] == all.shape[0] * in->stride_bytes[0];
    status = vp_job_parallel(job, vp_region_tile_count(region, all.shape), move_tile, &all);
end:
    free(all.inputs);
    free(all.steps);
    free(all.rows);
    return status;
}

/* The components from `first` up to `end`, for some pixels of each row. */
static vp_status launch(vp_job *job, const vp_region *part, const vp_component_source *sources,
                        int first, int end)
{
    const int input = sources[first].input, last = sources[end - 1].input;
    const int64_t length = part->size[0] * (end - first);
    const vp_argument arguments[] = {
        VP_BIND_INPUT("a", input),
        VP_BIND_INPUT("b", vp_least(input + 1, last)),
        VP_BIND_INPUT("c", vp_least(input + 2, last)),
        VP_BIND_INPUT("d", last),
        VP_BIND_OUTPUT("out"),
        VP_BIND_DATA("sources", sources, (size_t)end * sizeof *sources),
        VP_BIND_INTEGER("first_input", input),
        VP_BIND_INTEGER("first", first),
        VP_BIND_INTEGER("count", end - first),
        VP_BIND_INTEGER("start", part->index[0]),
        VP_BIND_INTEGER("length", length),
        {0}};
    return vp_run_opencl(
        job,
        &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_components_text), .arguments = arguments,
                            .items = {(size_t)length, (size_t)vp_divide_up(part->size[1], ROWS),
                                      (size_t)(part->size[2] * part->size[3])}});
}

vp_status vp_move_components(vp_job *job, const vp_region *region,
                             const vp_component_source *sources, int count)
{
    if (!vp_job_is_opencl(job)) return move_on_host(job, region, sources, count);
    /* A launch counts a row's samples in 32 bits. */
    const int64_t shape[4] = {INT32_MAX / count, region->size[1], region->size[2], region->size[3]};
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(region, shape); i++) {
        const vp_region part = vp_region_tile(region, shape, i);
        for (int first = 0, end = 0; first < count && status == VP_OK; first = end) {
            while (end < count && sources[end].input < sources[first].input + LAUNCH_INPUTS) end++;
            status = launch(job, &part, sources, first, end);
        }
    }
    return status;
}

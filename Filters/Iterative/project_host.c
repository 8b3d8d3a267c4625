/* Bands on the CPU. Both copies have z, or the row, fastest, and so vectors need no gathers. */
#include "band.h"

#include "Core/checked.h"
#include "Core/job.h"

#include <string.h>

/* The rays of neighbouring views and columns cross the same voxels. They take turns, this many
 * planes at a time, while those are in the second cache. */
enum { TILE_VIEWS = 8, TILE_COLUMNS = 32, TILE_PLANES = 32 };
/* The sides of the adjoint's blocks, which stay in that cache for all the views. */
enum { LEAST_SIDE = 16, BLOCK_SAMPLES = 80000 };
enum { TRANSPOSED_PIXELS = 16 }; /* a cache line */

typedef struct work {
    const vp_job *job;
    const vp_band *band;
    const vp_projector *projector;
    const vp_band_memory *memory;
    const vp_sheet_loops *loops;
    vp_slab slab;     /* of the forward projector's copy */
    int64_t shape[4]; /* of a tile or block */
    float *blocks;    /* the adjoint's, for each worker */
    size_t block_samples;
} work;

static work work_for(const vp_job *job, const vp_band *band, const vp_band_memory *memory)
{
    return (work){job, band, band->projector, memory, VP_FOR_JOB(vp_sheet_loops, job)};
}

/* vp_job_parallel() for a copy, whose items are not the job's progress. */
static vp_status in_parallel(vp_job *job, size_t count, vp_work_callback *copy, work *all)
{
    return vp_threads_run(job->device->context->thread_pool, vp_job_workers(job), count, copy, all);
}

static char *sample_at(const work *all, const vp_view *view, const int64_t at[3])
{
    return (char *)vp_view_at(view, at[0], at[1], at[2], all->band->region.index[3]) +
           (size_t)all->band->component * vp_type_size(view->type);
}

/* Copies the input's lines along `axis`, from `count` pixels along x, if they are present. */
static void read_lines(const work *all, int64_t at[3], int axis, int64_t count, float *lines,
                       int64_t pitch)
{
    const vp_view *in = &all->memory->in;
    const vp_range present = all->band->present;
    if (present.to <= present.from) return;
    at[axis] = present.from;
    const char *first = sample_at(all, in, at);
    lines += present.from - all->band->wanted.from;
    for (int64_t start = 0; start < count; start += TRANSPOSED_PIXELS) {
        const int64_t end = vp_least(count, start + TRANSPOSED_PIXELS);
        for (int64_t k = 0; k < present.to - present.from; k++) {
            const float *from = (const float *)(first + k * in->stride_bytes[axis]);
            /* There are too many streams for the processor to see. */
            if (end < count) __builtin_prefetch(from + end * in->components);
            for (int64_t x = start; x < end; x++)
                lines[x * pitch + k] = vp_finite_or_zero(from[x * in->components]);
        }
    }
}

/* Sets `count` pixels along x of the result, from the same place in as many lines. */
static void write_across(const work *all, const int64_t at[3], int64_t count, const float *lines,
                         int64_t pitch)
{
    const vp_view *out = &all->memory->out;
    void *to = sample_at(all, out, at);
    if (out->type == VP_F64)
        for (int64_t x = 0; x < count; x++) ((double *)to)[x * out->components] = lines[x * pitch];
    else
        for (int64_t x = 0; x < count; x++) ((float *)to)[x * out->components] = lines[x * pitch];
}

static vp_sheet sheet_of(const work *all, int64_t view, int64_t column, vp_range rows,
                         const vp_slab *slab)
{
    const vp_ray_bundle *bundle = &all->projector->bundle;
    vp_sheet sheet = {&all->projector->beams[view], (float)column - bundle->middle[0],
                      (float)rows.from - bundle->middle[1], (int)(rows.to - rows.from)};
    if (bundle->kind == VP_RAYS_ANY) return sheet;
    sheet.ray = vp_ray_of(sheet.beam, sheet.column, 0);
    if (slab) sheet.planes = vp_ray_planes(&sheet.ray, slab, bundle->slack, false);
    return sheet;
}

/* ---- Forward ---- */

static size_t volume_samples(const vp_band *band)
{
    const vp_slab slab = vp_band_slab(band);
    return vp_slab_samples(&slab) + VP_BAND_OVERRUN;
}

static vp_status copy_voxels(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    const vp_slab *slab = &all->slab;
    const int64_t *size = all->projector->volume.size, y = slab->low[1] + (int64_t)item;
    const size_t samples = (size_t)slab->pitch * (size_t)slab->width;
    float *lines = all->memory->copy + item * samples;
    memset(lines, 0, (samples + (y > size[1] ? VP_BAND_OVERRUN : 0)) * sizeof *lines);
    if (y >= 0 && y < size[1])
        read_lines(all, (int64_t[]){0, y, 0}, 2, size[0],
                   lines + slab->pitch + (all->band->wanted.from - slab->low[2]), slab->pitch);
    return VP_OK;
}

static void add_planes(const work *all, const vp_sheet *sheets, int count,
                       float (*sums)[VP_BAND_HEIGHT])
{
    const vp_ray_bundle *bundle = &all->projector->bundle;
    const int end = (int)vp_most(all->slab.high[0], all->slab.high[1]);
    const int depth = bundle->kind == VP_RAYS_ANY
                          ? end
                          : TILE_PLANES * (int)vp_divide_up(VP_BAND_HEIGHT, all->slab.pitch);
    for (int from = 0; from < end; from += depth) {
        for (int i = 0; i < count; i++) {
            vp_sheet part = sheets[i];
            part.planes = (vp_planes){(int)vp_most(part.planes.from, from),
                                      (int)vp_least(part.planes.to, from + depth)};
            all->loops->forward[bundle->kind](&part, &all->slab, bundle->slack, all->memory->copy,
                                              sums[i]);
        }
    }
}

static vp_status project_tile(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    const int row_axis = all->projector->row_axis, view_axis = all->projector->view_axis;
    const vp_region tile = vp_region_tile(&all->band->region, all->shape, item);
    const vp_range rows = vp_range_of(&tile, row_axis);
    const int columns = (int)tile.size[0], count = columns * (int)tile.size[view_axis];
    vp_sheet sheets[TILE_VIEWS * TILE_COLUMNS];
    _Alignas(64) float sums[TILE_VIEWS * TILE_COLUMNS][VP_BAND_HEIGHT];
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (int i = 0; i < count; i++)
        sheets[i] = sheet_of(all, tile.index[view_axis] + i / columns, tile.index[0] + i % columns,
                             rows, &all->slab);
    add_planes(all, sheets, count, sums);
    for (int i = 0; i < count; i++)
        all->loops->weigh(&sheets[i], all->projector->bundle.kind, sums[i]);
    int64_t at[3] = {tile.index[0]};
    for (int first = 0; first < count; first += columns) {
        at[view_axis] = tile.index[view_axis] + first / columns;
        for (at[row_axis] = rows.from; at[row_axis] < rows.to; at[row_axis]++)
            write_across(all, at, columns, (float *)&sums[first] + (at[row_axis] - rows.from),
                         VP_BAND_HEIGHT);
    }
    return VP_OK;
}

static vp_status run_forward(vp_job *job, const vp_band *band, vp_band_memory *memory)
{
    work all = work_for(job, band, memory);
    all.slab = vp_band_slab(band);
    all.shape[0] = TILE_COLUMNS;
    all.shape[all.projector->row_axis] = VP_BAND_HEIGHT;
    all.shape[all.projector->view_axis] = TILE_VIEWS;
    all.shape[3] = 1;
    const vp_status status =
        in_parallel(job, (size_t)all.projector->volume.size[1] + 3, copy_voxels, &all);
    if (status != VP_OK) return status;
    return vp_job_parallel(job, vp_region_tile_count(&band->region, all.shape), project_tile, &all);
}

/* ---- Adjoint ---- */

static int64_t row_pitch(const vp_band *band)
{
    return vp_line_pitch(band->wanted.to - band->wanted.from);
}

static int64_t view_count(const vp_projector *projector)
{
    return projector->stack.size[projector->view_axis];
}

static size_t stack_samples(const vp_band *band)
{
    const int64_t lines = view_count(band->projector) * band->projector->stack.size[0];
    return (size_t)vp_round_up((lines + 1) * row_pitch(band) + VP_BAND_OVERRUN, 16);
}

/* The copy has the measurements times their rays' lengths between planes. */
static vp_status copy_view(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    const vp_projector *projector = all->projector;
    const int64_t columns = projector->stack.size[0], pitch = row_pitch(all->band),
                  view = (int64_t)item;
    float *lines = all->memory->copy + view * columns * pitch;
    const int64_t overrun = view + 1 == view_count(projector) ? pitch + VP_BAND_OVERRUN : 0;
    memset(lines, 0, (size_t)(columns * pitch + overrun) * sizeof *lines);
    int64_t at[3] = {0};
    at[projector->view_axis] = view;
    read_lines(all, at, projector->row_axis, columns, lines, pitch);
    for (int64_t column = 0; column < columns; column++) {
        const vp_sheet sheet = sheet_of(all, view, column, all->band->wanted, NULL);
        all->loops->weigh(&sheet, projector->bundle.kind, lines + column * pitch);
    }
    return VP_OK;
}

static void add_view(const work *all, int64_t view, const vp_region *block, const vp_slab *slab,
                     float *voxels)
{
    const vp_ray_bundle *bundle = &all->projector->bundle;
    const vp_range wanted = all->band->wanted;
    const int64_t pitch = row_pitch(all->band);
    vp_range shadow[2], rows = wanted;
    vp_projector_shadow(all->projector, view, block, shadow);
    if (bundle->kind == VP_RAYS_ANY)
        rows = (vp_range){vp_most(wanted.from, shadow[1].from), vp_least(wanted.to, shadow[1].to)};
    if (rows.to <= rows.from) return;
    const float *lines = all->memory->copy + view * all->projector->stack.size[0] * pitch +
                         (rows.from - wanted.from);
    for (int64_t column = shadow[0].from; column < shadow[0].to; column++) {
        const vp_sheet sheet = sheet_of(all, view, column, rows, slab);
        all->loops->adjoint[bundle->kind](&sheet, slab, bundle->slack, voxels,
                                          lines + column * pitch);
    }
}

/* A block belongs to one thread, which takes the rays in their order. */
static vp_status gather_block(void *user, size_t item, int worker)
{
    const work *all = user;
    const vp_region block = vp_region_tile(&all->band->region, all->shape, item);
    const vp_slab slab = vp_slab_around(&block, all->projector->bundle.kind == VP_RAYS_ANY);
    float *voxels = all->blocks + (size_t)worker * all->block_samples;
    memset(voxels, 0, vp_slab_samples(&slab) * sizeof *voxels);
    for (int64_t view = 0; view < view_count(all->projector); view++) {
        if (vp_job_cancelled(all->job)) return vp_fail_cancelled();
        add_view(all, view, &block, &slab, voxels);
    }
    const vp_path path = vp_path_of(&slab, 0);
    int64_t at[3] = {block.index[0]};
    for (at[1] = block.index[1]; at[1] < vp_range_of(&block, 1).to; at[1]++)
        for (at[2] = block.index[2]; at[2] < vp_range_of(&block, 2).to; at[2]++)
            write_across(all, at, block.size[0],
                         voxels + (path.base + at[0] * slab.pitch + at[1] * path.steps[1] + at[2]),
                         slab.pitch);
    return VP_OK;
}

/* Returns how many blocks there are. */
static size_t choose_blocks(work *all, int workers)
{
    const vp_region *region = &all->band->region;
    const bool is_any = all->projector->bundle.kind == VP_RAYS_ANY;
    for (int64_t side = VP_BAND_BLOCK_SIDE;; side /= 2) {
        const vp_region block = {
            {0},
            {vp_least(side, region->size[0]), vp_least(side, region->size[1]), region->size[2], 1}};
        const vp_slab slab = vp_slab_around(&block, is_any);
        memcpy(all->shape, block.size, sizeof all->shape);
        all->block_samples = (size_t)vp_round_up((int64_t)vp_slab_samples(&slab), 16);
        const size_t count = vp_region_tile_count(region, all->shape);
        /* Rays that are set up one by one need longer paths to pay for that. */
        if (side == LEAST_SIDE || (all->block_samples <= (size_t)BLOCK_SAMPLES * (is_any ? 4 : 1) &&
                                   (workers == 1 || count >= 4 * (size_t)workers)))
            return count;
    }
}

static vp_status run_adjoint(vp_job *job, const vp_band *band, vp_band_memory *memory)
{
    work all = work_for(job, band, memory);
    const size_t count = choose_blocks(&all, vp_job_workers(job));
    const size_t samples =
        all.block_samples * (size_t)vp_least((int64_t)count, vp_job_workers(job));
    vp_status status = VP_OK;
    if (samples > memory->block_samples) {
        status = vp_job_memory(job, samples * sizeof(float), (void **)&memory->blocks);
        memory->block_samples = samples;
    }
    all.blocks = memory->blocks;
    if (status == VP_OK)
        status = in_parallel(job, (size_t)view_count(all.projector), copy_view, &all);
    return status == VP_OK ? vp_job_parallel(job, count, gather_block, &all) : status;
}

const vp_band_method vp_bands_on_host[2] = {{volume_samples, run_forward},
                                            {stack_samples, run_adjoint}};

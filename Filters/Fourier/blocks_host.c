/* Convolution by FFT on the host. If there are enough blocks each thread takes its own; otherwise
 * all work on one after another. The bits are the same either way. */
#include "host_rows.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES_AN_ITEM = 1 << 14, ROWS_AHEAD = 4 };

typedef struct sweep {
    vp_host_rows host;
    vp_blocks blocks;
    vp_host_fft fft;
    const char *spectrum;
    int64_t spectrum_rows, rows_an_item, shape[4];
    ptrdiff_t row_bytes;
    double scale;
    char *arrays, *spares; /* one of each for a worker */
    size_t array_bytes, spare_bytes;
    atomic_bool *spoilt; /* for each block: a result was not finite */
} sweep;

/* One component of one block. */
typedef struct block {
    const sweep *all;
    vp_region region;
    int channel;
    char *array;
    atomic_bool *spoilt;
} block;

static vp_range rows_of(const sweep *all, size_t item, int64_t rows)
{
    int64_t first = (int64_t)item * all->rows_an_item;
    return (vp_range){first, vp_least(rows, first + all->rows_an_item)};
}

static vp_status gather(void *user, size_t item, int worker)
{
    (void)worker;
    const block *own = user;
    const sweep *all = own->all;
    const vp_blocks *blocks = &all->blocks;
    const int64_t *length = blocks->shape.size;
    vp_range rows = rows_of(all, item, length[1] * length[2]);
    for (int64_t i = rows.from; i < rows.to; i++) {
        vp_stretch row = {{0, i % length[1], i / length[1], own->region.index[3]}, 0, own->channel};
        for (int axis = 0; axis < 3; axis++)
            row.at[axis] += own->region.index[axis] + blocks->lead[axis];
        char *to = own->array + i * all->row_bytes;
        if (row.at[1] < blocks->end[1] && row.at[2] < blocks->end[2]) {
            row.count = vp_least(length[0], blocks->end[0] - row.at[0]);
            vp_host_rows_prefetch(&all->host.task->source, &row, ROWS_AHEAD);
            vp_host_rows_load(&all->host, &all->host.task->source, &row, to);
        }
        ptrdiff_t used = row.count * all->host.sample_bytes;
        memset(to + used, 0, (size_t)(all->row_bytes - used));
    }
    return VP_OK;
}

static vp_status multiply(void *user, size_t item, int worker)
{
    (void)worker;
    const block *own = user;
    const sweep *all = own->all;
    const vp_fft_shape *shape = &all->blocks.shape;
    vp_range rows = rows_of(all, item, shape->size[1] * shape->size[2]);
    for (int64_t i = rows.from, count; i < rows.to; i += count) {
        int64_t within = i % all->spectrum_rows;
        count = vp_least(rows.to - i, all->spectrum_rows - within);
        all->host.loops->multiply(own->array + i * all->row_bytes,
                                  all->spectrum + within * all->row_bytes, all->scale,
                                  all->host.task->correlates, count * vp_fft_width(shape));
    }
    return VP_OK;
}

static vp_status scatter(void *user, size_t item, int worker)
{
    const block *own = user;
    const sweep *all = own->all;
    const int64_t *skip = all->blocks.skip, *at = own->region.index, *size = own->region.size;
    vp_range rows = rows_of(all, item, size[1] * size[2]);
    for (int64_t i = rows.from; i < rows.to; i++) {
        int64_t y = i % size[1], z = i / size[1];
        char *sums = own->array + skip[0] * all->host.sample_bytes +
                     ((skip[2] + z) * all->blocks.shape.size[1] + skip[1] + y) * all->row_bytes;
        if (!all->host.loops->all_finite(sums, size[0])) *own->spoilt = true;
        vp_stretch row = {{at[0], at[1] + y, at[2] + z, at[3]}, size[0], own->channel};
        vp_host_rows_prefetch(&all->host.task->target, &row, ROWS_AHEAD);
        vp_host_rows_store(&all->host, &row, sums, all->spares + (size_t)worker * all->spare_bytes);
    }
    vp_rows_settle();
    return VP_OK;
}

static vp_status for_rows(block *own, int worker, const int64_t size[3], vp_work_callback *work)
{
    const sweep *all = own->all;
    return vp_share_out(all->host.task->job, worker,
                        (size_t)vp_divide_up(size[1] * size[2], all->rows_an_item), work, own);
}

static vp_status run_block(void *user, size_t item, int worker)
{
    const sweep *all = user;
    const vp_convolution *task = all->host.task;
    const int64_t *length = all->blocks.shape.size;
    block own = {all, vp_region_tile(&task->region, all->shape, item), 0,
                 all->arrays + (worker == VP_ALL_WORKERS ? 0 : (size_t)worker * all->array_bytes),
                 &all->spoilt[item]};
    vp_status status = VP_OK;
    for (; own.channel < task->channels && status == VP_OK && !*own.spoilt; own.channel++) {
        status = for_rows(&own, worker, length, gather);
        if (status == VP_OK) status = vp_host_fft_in_place(&all->fft, worker, false, own.array);
        if (status == VP_OK) status = for_rows(&own, worker, length, multiply);
        if (status == VP_OK) status = vp_host_fft_in_place(&all->fft, worker, true, own.array);
        if (status == VP_OK) status = for_rows(&own, worker, own.region.size, scatter);
    }
    return status;
}

static vp_status run_blocks(sweep *all, size_t count)
{
    vp_job *job = all->host.task->job;
    vp_pool *pool = &job->device->context->cpu.pool;
    size_t workers = (size_t)vp_job_workers(job);
    all->array_bytes = (size_t)vp_round_up((int64_t)vp_fft_bytes(&all->blocks.shape), 64);
    all->spare_bytes = (size_t)vp_round_up(all->shape[0] * (int64_t)sizeof(double), 64);
    bool apart = count >= 3 * workers && workers * all->array_bytes <= all->blocks.room;
    vp_buffer scratch = {0};
    vp_status status = vp_pool_take(
        pool, workers * all->spare_bytes + (apart ? workers : 1) * all->array_bytes, &scratch);
    if (status != VP_OK) return status;
    all->spares = scratch.memory;
    all->arrays = all->spares + workers * all->spare_bytes;
    if (apart) status = vp_job_parallel(job, count, run_block, all);
    for (size_t i = 0; !apart && i < count && status == VP_OK; i++) {
        if (job->filter->outline.passes == 1)
            status = vp_job_progress(job, (double)i / (double)count);
        if (status == VP_OK) status = run_block(all, i, VP_ALL_WORKERS);
    }
    vp_pool_give(pool, &scratch);
    return status;
}

vp_status vp_blocks_on_host(const vp_convolution *task)
{
    sweep all = {vp_host_rows_of(task), vp_blocks_of(task), .shape[3] = 1};
    vp_fft_shape core = vp_blocks_core(&all.blocks);
    memcpy(all.shape, all.blocks.step, sizeof all.blocks.step);
    all.spectrum_rows = core.size[1] * core.size[2];
    all.rows_an_item = vp_divide_up(SAMPLES_AN_ITEM, core.size[0]);
    all.row_bytes = 2 * vp_fft_width(&core) * all.host.sample_bytes;
    all.scale = 1 / (double)(core.size[0] * all.spectrum_rows);
    size_t count = vp_region_tile_count(&task->region, all.shape);
    if (!(all.spoilt = calloc(count, sizeof *all.spoilt))) return vp_fail_memory();

    vp_spectrum *spectrum = NULL;
    vp_status status = vp_spectrum_borrow(task, &core, &spectrum);
    if (spectrum) all.spectrum = spectrum->buffer.memory;
    if (status == VP_OK) status = vp_host_fft_open(task->job, &all.blocks.shape, &all.fft);
    if (status == VP_OK) status = run_blocks(&all, count);
    vp_host_fft_close(&all.fft);
    vp_spectrum_return(task->convolver, spectrum);

    for (size_t i = 0; i < count && status == VP_OK; i++) {
        if (!all.spoilt[i]) continue;
        vp_convolution again = *task;
        again.region = vp_region_tile(&task->region, all.shape, i);
        status = vp_direct_on_host(&again);
    }
    free(all.spoilt);
    return status;
}

typedef struct placing {
    const vp_taps *kernel;
    const vp_fft_shape *shape;
    char *array;
} placing;

static vp_status place_slice(void *user, size_t item, int worker)
{
    (void)worker;
    const placing *all = user;
    const vp_fft_shape *shape = all->shape;
    const int64_t *size = all->kernel->size, z = (int64_t)item;
    const ptrdiff_t row_bytes = 2 * vp_fft_width(shape) * (ptrdiff_t)vp_type_size(shape->type);
    char *slice = all->array + z * shape->size[1] * row_bytes;
    memset(slice, 0, (size_t)(shape->size[1] * row_bytes));
    for (int64_t y = 0; y < size[1] && z < size[2]; y++)
        vp_rows_baseline.convert[shape->type][VP_F64](
            slice + y * row_bytes, all->kernel->values + (z * size[1] + y) * size[0], size[0]);
    return VP_OK;
}

vp_status vp_place_kernel_on_host(const vp_convolution *task, const vp_fft_shape *shape,
                                  void *array)
{
    return vp_share_out(task->job, VP_ALL_WORKERS, (size_t)shape->size[2], place_slice,
                        &(placing){&task->convolver->kernel, shape, array});
}

/* Deals the rows or lines of a distance pass to the host's threads. */
#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/job.h"
#include "distance.h"

#include <string.h>

enum { PIXELS_AN_ITEM = 1 << 16, TILE_BYTES = 1 << 18, SHARE_OF_BUDGET = 16 };

typedef struct work {
    vp_job *job;
    const vp_distance_pass *pass;
    const vp_distance_loops *loops;
    vp_view in, out;
    void (*copy)(void *to, const void *from, size_t bytes); /* to the output */
    vp_region samples; /* the output's region, with x in samples from 0 for lines */
    int64_t shape[4];  /* of an item */
    char *scratch;
    int64_t scratch_bytes; /* a worker's */
    ptrdiff_t pitch;       /* of the lines' copy; 0 if they are read where they lie */
} work;

static void plain_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

/* ---- Along x ---- */

/* `sites` has the background, and becomes the outline. `near` is room for as many words. */
static void trace_outline(const work *all, const int64_t at[4], int component, uint64_t *sites,
                          uint64_t *near)
{
    const vp_range ys = vp_range_of(&all->in.region, 1), zs = vp_range_of(&all->in.region, 2);
    const int64_t length = all->pass->length, words = vp_divide_up(length, 64);
    memcpy(near, sites, (size_t)words * sizeof *near);
    for (int64_t z = vp_most(zs.from, at[2] - 1); z < vp_least(zs.to, at[2] + 2); z++)
        for (int64_t y = vp_most(ys.from, at[1] - 1); y < vp_least(ys.to, at[1] + 2); y++)
            if (y != at[1] || z != at[2])
                all->loops->mark_zeros(near,
                                       (uint8_t *)vp_view_at(&all->in, 0, y, z, at[3]) + component,
                                       length, all->in.components);
    for (int64_t i = 0; i < words; i++) {
        uint64_t before = i > 0 ? near[i - 1] >> 63 : 0;
        uint64_t after = i + 1 < words ? near[i + 1] << 63 : 0;
        sites[i] = ~sites[i] & (near[i] | near[i] << 1 | near[i] >> 1 | before | after);
    }
    sites[words - 1] &= UINT64_MAX >> (words * 64 - length);
}

static vp_status measure_rows(void *user, size_t item, int worker)
{
    const work *all = user;
    const vp_distance_pass *pass = all->pass;
    const vp_region tile = vp_region_tile(&all->samples, all->shape, item);
    const int64_t words = vp_divide_up(pass->length, 64);
    uint64_t *sites = (void *)(all->scratch + worker * all->scratch_bytes);
    for (int64_t i = 0; i < tile.size[1] * tile.size[2] * all->in.components; i++) {
        const int component = (int)(i % all->in.components);
        const int64_t number = i / all->in.components;
        const int64_t at[4] = {tile.index[0], tile.index[1] + number % tile.size[1],
                               tile.index[2] + number / tile.size[1], tile.index[3]};
        const vp_distance_row row = {
            .sites = sites,
            .mask = (uint8_t *)vp_view_at(&all->in, 0, at[1], at[2], at[3]) + component,
            .out = (char *)vp_view_at(&all->out, at[0], at[1], at[2], at[3]) +
                   (size_t)component * vp_type_size(pass->work),
            .from = at[0],
            .to = at[0] + tile.size[0],
            .step = all->in.components,
            .copy = all->copy,
        };
        memset(sites, 0, (size_t)words * sizeof *sites);
        all->loops->mark_zeros(sites, row.mask, pass->length, row.step);
        if (pass->is_signed) trace_outline(all, at, component, sites, sites + words);
        all->loops->row[pass->work == VP_F64](pass, &row);
    }
    vp_rows_settle();
    return VP_OK;
}

static void plan_rows(work *all)
{
    const int64_t *size = all->samples.size;
    all->shape[0] = size[0];
    all->shape[1] = vp_least(size[1], vp_divide_up(PIXELS_AN_ITEM, all->pass->length));
    all->shape[2] = vp_divide_up(PIXELS_AN_ITEM, all->pass->length * all->shape[1]);
    all->scratch_bytes = 2 * vp_divide_up(all->pass->length, 8L * VP_CACHE_LINE) * VP_CACHE_LINE;
}

/* ---- Along y or z ---- */

static vp_status measure_lines(void *user, size_t item, int worker)
{
    const work *all = user;
    const vp_distance_pass *pass = all->pass;
    const vp_region tile = vp_region_tile(&all->samples, all->shape, item);
    const int64_t sample = (int64_t)vp_type_size(pass->work), x = all->out.region.index[0];
    const int64_t *at = tile.index, places = tile.size[pass->axis];
    const vp_distance_lines lines = {
        .in = (char *)vp_view_at(&all->in, x, pass->axis == 1 ? 0 : at[1],
                                 pass->axis == 2 ? 0 : at[2], at[3]) +
              at[0] * sample,
        .out = (char *)vp_view_at(&all->out, x, at[1], at[2], at[3]) + at[0] * sample,
        .in_pitch = all->in.stride_bytes[pass->axis],
        .out_pitch = all->out.stride_bytes[pass->axis],
        .from = at[pass->axis],
        .to = at[pass->axis] + places,
        .count = tile.size[0],
    };
    if (all->pitch == 0) {
        all->loops->lines[pass->work == VP_F64](pass, &lines);
        return VP_OK;
    }
    const int64_t bytes = lines.count * sample, padded = vp_round_up(bytes, VP_CACHE_LINE);
    char *in = all->scratch + worker * all->scratch_bytes, *out = in + pass->length * all->pitch;
    for (int64_t i = 0; i < pass->length; i++) {
        memcpy(in + i * all->pitch, lines.in + i * lines.in_pitch, (size_t)bytes);
        if (padded > bytes) memset(in + i * all->pitch + bytes, 0, (size_t)(padded - bytes));
    }
    all->loops->lines[pass->work == VP_F64](pass, &(vp_distance_lines){in, out, all->pitch,
                                                                       all->pitch, lines.from,
                                                                       lines.to, padded / sample});
    for (int64_t i = 0; i < places; i++)
        all->copy(lines.out + i * lines.out_pitch, out + i * all->pitch, (size_t)bytes);
    vp_rows_settle();
    return VP_OK;
}

/* An image's pitch is often a power of two, at which the places of a line would evict each other
 * from the caches. So they are copied, at an odd number of cache lines, if the budget allows. */
static void plan_lines(work *all)
{
    const vp_distance_pass *pass = all->pass;
    const int64_t sample = (int64_t)vp_type_size(pass->work);
    const int64_t allowance = (int64_t)(vp_pool_limit(&all->job->device->pool) / SHARE_OF_BUDGET) /
                              vp_job_workers(all->job) / 2;
    all->samples.index[0] = 0;
    all->samples.size[0] *= all->out.components;
    const int64_t row = vp_divide_up(all->samples.size[0] * sample, VP_CACHE_LINE);
    const int64_t fitting = vp_least(TILE_BYTES, allowance / 2) / VP_CACHE_LINE / pass->length;
    const int64_t wide = vp_divide_up(row, vp_divide_up(row, vp_most(1, fitting)));
    all->shape[0] = wide * VP_CACHE_LINE / sample;
    all->shape[pass->axis] = all->samples.size[pass->axis];
    if (pass->length <= allowance / VP_CACHE_LINE) all->pitch = (wide | 1) * VP_CACHE_LINE;
    all->scratch_bytes = 2 * pass->length * all->pitch;
}

vp_status vp_distance_on_host(vp_job *job, const vp_distance_pass *pass)
{
    work all = {job, pass, VP_FOR_JOB(vp_distance_loops, job), .shape = {1, 1, 1, 1}};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    all.samples = all.out.region;
    all.copy = vp_region_pixels(&all.samples) * all.out.stride_bytes[0] < VP_STREAM_BYTES
                   ? plain_copy
                   : vp_rows_for(job->device->context->simd)->stream;
    (pass->axis == 0 ? plan_rows : plan_lines)(&all);
    const size_t items = vp_region_tile_count(&all.samples, all.shape);
    const int64_t workers = vp_least((int64_t)items, vp_job_workers(job));
    void *scratch = NULL;
    status = vp_job_memory(job, (size_t)(workers * all.scratch_bytes), &scratch);
    if (status != VP_OK) return status;
    all.scratch = scratch;
    return vp_job_parallel(job, items, pass->axis == 0 ? measure_rows : measure_lines, &all);
}

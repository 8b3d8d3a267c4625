/* Combines a reduction's cells, in the order that device.h lays down. */
#include "Core/job.h"

#include "Core/checked.h"
#include "Core/geometry.h"

#include <stdlib.h>
#include <string.h>

enum { CELLS_AT_ONCE = 32, LEAST_BLOCK_CELLS = 64 };

/* A device adds each block in turn, and the host the blocks, so both are kept few. */
int64_t vp_block_cells(const int64_t size[4])
{
    const int64_t cells =
        vp_divide_up(size[0], VP_CELL_WIDTH) * vp_divide_up(size[1], VP_CELL_HEIGHT) * size[2];
    int64_t each = LEAST_BLOCK_CELLS;
    while (cells / each > 2 * each) each *= 2;
    return each;
}

static void combine(double total[2], double value, bool maximum)
{
    if (maximum) {
        if (value > total[0]) total[0] = value;
        return;
    }
    double sum = total[0] + value;
    if (isfinite(sum))
        total[1] +=
            fabs(total[0]) >= fabs(value) ? (total[0] - sum) + value : (value - sum) + total[0];
    total[0] = sum;
}

/* combine() for `count` cells of two neighbouring sums, or of one if `next` is 0. Knuth's formula
 * finds the same rounding errors with no branch, unless something is not finite. */
static void add_two(double (*totals)[2], const double *values, size_t next, size_t count,
                    size_t stride)
{
    typedef double pair __attribute__((vector_size(2 * sizeof(double))));
    pair total = {totals[0][0], totals[next][0]}, lost = {totals[0][1], totals[next][1]};
    for (size_t cell = 0; cell < count; cell++) {
        const pair value = {values[cell * stride], values[cell * stride + next]};
        const pair sum = total + value, share = sum - total;
        lost += (total - (sum - share)) + (value - share);
        total = sum;
    }
    for (size_t i = 0; i <= next; i++) {
        if (isfinite(lost[i]))
            totals[i][0] = total[i], totals[i][1] = lost[i];
        else
            for (size_t cell = 0; cell < count; cell++)
                combine(totals[i], values[cell * stride + i], false);
    }
}

/* The doubles of one cell. */
static size_t count_slots(const vp_totals *totals)
{
    return (size_t)(totals->sums + totals->maxima) * (size_t)totals->components;
}

static size_t count_sums(const vp_totals *totals)
{
    return (size_t)totals->sums * (size_t)totals->components;
}

typedef double running[2];

static running *finished_of(const vp_totals *totals, int64_t t)
{
    return totals->values + (size_t)t * (2 * count_slots(totals) + 1);
}

size_t vp_totals_bytes(const vp_totals *totals)
{
    return (size_t)totals->times * (2 * count_slots(totals) + 1) * sizeof(running);
}

static void clear(const vp_totals *totals, running *own)
{
    for (size_t i = 0; i < count_slots(totals); i++)
        own[i][0] = i < count_sums(totals) ? 0 : -INFINITY, own[i][1] = 0;
}

vp_status vp_totals_start(vp_totals *totals, int sums, int maxima, int components, int64_t times)
{
    if (totals->values)
        return totals->sums == sums && totals->maxima == maxima
                   ? VP_OK
                   : vp_fail(VP_ERR_ARGUMENT,
                             "the reductions of one pass must have the same slots");
    *totals = (vp_totals){sums, maxima, components, times, .defers = totals->defers};
    totals->values = calloc(1, vp_totals_bytes(totals));
    if (!totals->values) return vp_fail_memory();
    for (int64_t t = 0; t < times; t++) {
        clear(totals, finished_of(totals, t));
        clear(totals, finished_of(totals, t) + count_slots(totals));
    }
    return VP_OK;
}

static void add_run(const vp_totals *totals, running *own, const double *values, size_t count)
{
    const size_t each = count_slots(totals), sums = count_sums(totals);
    for (size_t done = 0; done < count; done += CELLS_AT_ONCE, values += CELLS_AT_ONCE * each) {
        const size_t part = count - done < CELLS_AT_ONCE ? count - done : CELLS_AT_ONCE;
        for (size_t i = 0; i < sums; i += 2) add_two(own + i, values + i, i + 1 < sums, part, each);
        for (size_t i = sums; i < each; i++) {
            double most = own[i][0];
            for (size_t cell = 0; cell < part; cell++)
                most = values[cell * each + i] > most ? values[cell * each + i] : most;
            own[i][0] = most;
        }
    }
}

static void add_block(running total, const running block, bool maximum)
{
    combine(total, block[0], maximum);
    if (!maximum) combine(total, block[1], false);
}

static void add_cells(vp_totals *totals, int64_t t, const double *values, size_t count)
{
    const size_t each = count_slots(totals);
    running *finished = finished_of(totals, t), *block = finished + each;
    double *held = block[each];
    for (size_t part; count > 0; count -= part, values += part * each) {
        part = (size_t)vp_least((int64_t)count, totals->block_cells - (int64_t)*held);
        add_run(totals, block, values, part);
        *held += (double)part;
        if ((int64_t)*held < totals->block_cells) return;
        for (size_t i = 0; i < each; i++) add_block(finished[i], block[i], i >= count_sums(totals));
        clear(totals, block);
        *held = 0;
    }
}

static vp_status defer_cells(vp_totals *totals, int64_t t, const double *values, size_t count)
{
    const size_t doubles = count * count_slots(totals), end = totals->deferred_count + 2 + doubles;
    if (end > totals->deferred_capacity) {
        double *grown = realloc(totals->deferred, 2 * end * sizeof *grown);
        if (!grown) return vp_fail_memory();
        totals->deferred = grown;
        totals->deferred_capacity = 2 * end;
    }
    double *added = totals->deferred + totals->deferred_count;
    added[0] = (double)t;
    added[1] = (double)count;
    memcpy(added + 2, values, doubles * sizeof *values);
    totals->deferred_count = end;
    return VP_OK;
}

void vp_totals_catch_up(vp_totals *totals)
{
    for (size_t at = 0; at < totals->deferred_count;) {
        const double *run = totals->deferred + at;
        add_cells(totals, (int64_t)run[0], run + 2, (size_t)run[1]);
        at += 2 + (size_t)run[1] * count_slots(totals);
    }
    totals->deferred_count = 0;
}

vp_status vp_totals_add(vp_totals *totals, const vp_cells *cells, int64_t z, int64_t t,
                        const int64_t size[4])
{
    const vp_region *region = &cells->region;
    z -= region->index[2];
    if (z < 0 || z >= region->size[2] || t < region->index[3] ||
        t >= region->index[3] + region->size[3])
        return VP_OK;
    if (cells->blocks > 0 && z > 0) return VP_OK;
    vp_status status =
        vp_totals_start(totals, cells->sums, cells->maxima, cells->components, size[3]);
    if (status != VP_OK) return status;
    if (!totals->block_cells) totals->block_cells = vp_block_cells(size);
    const size_t each = count_slots(totals), time = (size_t)(t - region->index[3]);
    const double *values = cells->buffer.memory;
    if (cells->blocks > 0) {
        const size_t count = 2 * (size_t)cells->blocks;
        add_run(totals, finished_of(totals, t), values + time * count * each, count);
        return VP_OK;
    }
    const size_t count =
        vp_region_tile_count(region, vp_cell_shape) / (size_t)(region->size[2] * region->size[3]);
    values += (time * (size_t)region->size[2] + (size_t)z) * count * each;
    if (totals->defers) return defer_cells(totals, t, values, count);
    add_cells(totals, t, values, count);
    return VP_OK;
}

double vp_total(const vp_totals *totals, int slot, int component, int64_t time)
{
    if (!totals || slot < 0 || slot >= totals->sums + totals->maxima || component < VP_ALL ||
        component >= totals->components || time < VP_ALL || time >= totals->times)
        return NAN;
    bool maximum = slot >= totals->sums;
    double total[2] = {maximum ? -INFINITY : 0, 0};
    int64_t last_time = time == VP_ALL ? totals->times - 1 : time;
    int last_component = component == VP_ALL ? totals->components - 1 : component;
    for (int64_t t = time == VP_ALL ? 0 : time; t <= last_time; t++) {
        for (int c = component == VP_ALL ? 0 : component; c <= last_component; c++) {
            running *own = finished_of(totals, t) + (ptrdiff_t)slot * totals->components + c;
            running part = {own[0][0], own[0][1]};
            add_block(part, own[count_slots(totals)], maximum);
            combine(total, part[0], maximum);
            total[1] += part[1];
        }
    }
    return maximum ? total[0] : total[0] + total[1];
}

/* Combines a reduction's cells, in memory order and with the rounding errors carried along. */
#include "Core/job.h"

#include "Core/geometry.h"

#include <stdlib.h>
#include <string.h>

enum { CELLS_AT_ONCE = 32 };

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

vp_status vp_totals_start(vp_totals *totals, int sums, int maxima, int components, int64_t times)
{
    if (totals->values)
        return totals->sums == sums && totals->maxima == maxima
                   ? VP_OK
                   : vp_fail(VP_ERR_ARGUMENT,
                             "the reductions of one pass must have the same slots");
    *totals = (vp_totals){sums, maxima, components, times, .defers = totals->defers};
    const size_t each = count_slots(totals), count = (size_t)times * each;
    totals->values = calloc(count, sizeof *totals->values);
    if (!totals->values) return vp_fail_memory();
    for (size_t i = 0; i < count; i++)
        totals->values[i][0] = i % each < (size_t)sums * (size_t)components ? 0 : -INFINITY;
    return VP_OK;
}

static void add_cells(vp_totals *totals, int64_t t, const double *values, size_t count)
{
    const size_t each = count_slots(totals),
                 sums = (size_t)totals->sums * (size_t)totals->components;
    double(*own)[2] = totals->values + (size_t)t * each;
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
                        int64_t times)
{
    const vp_region *region = &cells->region;
    z -= region->index[2];
    if (z < 0 || z >= region->size[2] || t < region->index[3] ||
        t >= region->index[3] + region->size[3])
        return VP_OK;
    vp_status status =
        vp_totals_start(totals, cells->sums, cells->maxima, cells->components, times);
    const size_t each = count_slots(totals), count = vp_region_tile_count(region, vp_cell_shape) /
                                                     (size_t)(region->size[2] * region->size[3]);
    const double *values = cells->buffer.memory;
    values += (size_t)((t - region->index[3]) * region->size[2] + z) * count * each;
    if (status != VP_OK) return status;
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
            const double *part =
                totals
                    ->values[(t * (totals->sums + totals->maxima) + slot) * totals->components + c];
            combine(total, part[0], maximum);
            total[1] += part[1];
        }
    }
    return maximum ? total[0] : total[0] + total[1];
}

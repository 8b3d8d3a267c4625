/* The blocks of a prefix sum on the CPU. */
#include "scan.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/job.h"
#include "Core/samples.h"

#include <string.h>

enum { ROW_SAMPLES = VP_SCAN_BLOCK, ITEM_SAMPLES = 1 << 16 };

/* A strand is a block of one line or, if lines lie side by side, of a row of them. */
typedef struct work {
    const vp_scan *scan;
    const vp_rows *rows;
    vp_view in, out;
    vp_type real;
    int spanned;              /* how many axes, from x on, a row of lines takes up */
    int64_t row;              /* its samples */
    int64_t across;           /* strands for each place along the other axes */
    int64_t strands, an_item; /* in all, and for each call of run_item() */
} work;

typedef struct strand {
    const char *in;
    char *out; /* where sample `skip` goes */
    int64_t length, skip, width;
    double *total;
    const double *carry; /* NULL for a line's first block */
} strand;

static strand locate(const work *all, int64_t number)
{
    const vp_scan *scan = all->scan;
    const vp_region *blocks = &scan->blocks;
    int64_t sample = number % all->across * (scan->consecutive ? 1 : ROW_SAMPLES), at[4];
    number /= all->across;
    for (int axis = 0; axis < 4; axis++) {
        int64_t size = axis < all->spanned ? 1 : blocks->size[axis];
        at[axis] = blocks->index[axis] + number % size;
        number /= size;
    }
    int64_t *along = &at[scan->axis], start = *along * scan->block;
    strand found = {.length = vp_least(scan->block, scan->to - start),
                    .skip = vp_most(0, scan->from - start),
                    .width = vp_least(ROW_SAMPLES, all->row - sample)};
    *along -= !scan->totals_only;
    if (*along >= 0)
        found.carry = found.total =
            (double *)vp_view_at(&scan->table, at[0], at[1], at[2], at[3]) + sample;
    *along = start;
    found.in = (char *)vp_view_at(&all->in, at[0], at[1], at[2], at[3]) +
               (size_t)sample * vp_type_size(all->in.type);
    *along += found.skip;
    if (!scan->totals_only)
        found.out = (char *)vp_view_at(&all->out, at[0], at[1], at[2], at[3]) +
                    (size_t)sample * vp_type_size(all->out.type);
    return found;
}

/* By way of the work type, as on a device. */
static void store(const work *all, void *to, const double *sums, int64_t count)
{
    float narrow[VP_SCAN_BLOCK];
    bool twice = all->real == VP_F32 && all->out.type != VP_F32;
    all->rows->convert[twice ? VP_F32 : all->out.type][VP_F64](twice ? narrow : to, sums, count);
    if (twice) all->rows->convert[all->out.type][VP_F32](to, narrow, count);
}

static void scan_side_by_side(const work *all, const strand *own)
{
    int axis = all->scan->axis;
    int64_t width = own->width;
    double sums[ROW_SAMPLES], row[ROW_SAMPLES];
    memset(sums, 0, (size_t)width * sizeof *sums);
    static const double zeros[ROW_SAMPLES];
    const double *carry = own->carry ? own->carry : zeros;
    for (int64_t k = 0; k < own->length; k++) {
        all->rows->convert[VP_F64][all->in.type](row, own->in + k * all->in.stride_bytes[axis],
                                                 width);
        if (!own->out || k < own->skip) {
            for (int64_t i = 0; i < width; i++) sums[i] += row[i];
            continue;
        }
        for (int64_t i = 0; i < width; i++) {
            sums[i] += row[i];
            row[i] = carry[i] + sums[i];
        }
        store(all, own->out + (k - own->skip) * all->out.stride_bytes[axis], row, width);
    }
    if (!own->out) memcpy(own->total, sums, (size_t)width * sizeof *sums);
}

/* Each lane is a run. Left to itself, the compiler holds whole runs in registers, and spills them.
 */
typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* Returns the totals of two runs. Unless `before` is NULL, their samples become that plus their
 * running sums. */
static inline pair sum_two_runs(pair *runs, const pair *before)
{
    pair sum = {0, 0}, *other = runs + VP_SCAN_RUN / 2;
    for (int k = 0; k < VP_SCAN_RUN / 2; k++) {
        pair even = sum + (pair){runs[k][0], other[k][0]};
        sum = even + (pair){runs[k][1], other[k][1]};
        if (!before) continue;
        runs[k] = (pair){even[0], sum[0]} + (*before)[0];
        other[k] = (pair){even[1], sum[1]} + (*before)[1];
    }
    return sum;
}

/* Sets before[r] to the sum of the runs before r. There is an even number of them. */
static void total_runs(pair *samples, int64_t runs, double before[VP_SCAN_RUNS + 1])
{
    double totals[2][VP_SCAN_RUNS], *now = totals[0], *next = totals[1];
    for (int64_t r = 0; r < runs; r += 2) {
        pair sums = sum_two_runs(samples + r * (VP_SCAN_RUN / 2), NULL);
        memcpy(now + r, &sums, sizeof sums);
    }
    for (int64_t d = 1; d < runs; d *= 2) {
        for (int64_t r = 0; r < d; r++) next[r] = now[r];
        for (int64_t r = d; r < runs; r++) next[r] = now[r - d] + now[r];
        double *done = now;
        now = next;
        next = done;
    }
    before[0] = 0;
    memcpy(before + 1, now, (size_t)runs * sizeof *now);
}

static void scan_consecutive(const work *all, const strand *own)
{
    pair pairs[VP_SCAN_BLOCK / 2];
    double *samples = (double *)pairs, before[VP_SCAN_RUNS + 1];
    _Alignas(double) char packed[sizeof pairs];
    ptrdiff_t bytes = (ptrdiff_t)vp_type_size(all->in.type),
              step = all->in.stride_bytes[all->scan->axis];
    if (step != bytes)
        vp_samples_copy(packed, bytes, own->in, step, (size_t)bytes, (size_t)own->length);
    all->rows->convert[VP_F64][all->in.type](samples, step != bytes ? packed : own->in,
                                             own->length);
    int64_t runs = vp_round_up(vp_divide_up(own->length, VP_SCAN_RUN), 2),
            count = own->length - own->skip;
    for (int64_t i = own->length; i < runs * VP_SCAN_RUN; i++) samples[i] = 0;
    total_runs(pairs, runs, before);
    if (!own->out) {
        *own->total = before[runs];
        return;
    }
    double carry = own->carry ? *own->carry : 0;
    for (int64_t r = 0; r < runs; r += 2)
        sum_two_runs(pairs + r * (VP_SCAN_RUN / 2),
                     &(pair){carry + before[r], carry + before[r + 1]});
    bytes = (ptrdiff_t)vp_type_size(all->out.type);
    step = all->out.stride_bytes[all->scan->axis];
    store(all, step != bytes ? packed : own->out, samples + own->skip, count);
    if (step != bytes) vp_samples_copy(own->out, step, packed, bytes, (size_t)bytes, (size_t)count);
}

static vp_status run_item(void *user, size_t item, int worker)
{
    (void)worker;
    const work *all = user;
    int64_t first = (int64_t)item * all->an_item;
    for (int64_t i = first; i < vp_least(first + all->an_item, all->strands); i++) {
        strand own = locate(all, i);
        (all->scan->consecutive ? scan_consecutive : scan_side_by_side)(all, &own);
    }
    return VP_OK;
}

/* Whether, in each view, a step along the next axis leads to the end of the row so far. */
static bool can_span(const work *all)
{
    const vp_view views[] = {all->in, all->out, all->scan->table};
    bool can = true;
    for (const vp_view *view = views; view < views + VP_COUNT(views); view++)
        can &= !view->data ||
               view->stride_bytes[all->spanned] == all->row * (ptrdiff_t)vp_type_size(view->type);
    return can;
}

vp_status vp_scan_on_host(vp_job *job, const vp_scan *scan)
{
    work all = {scan, vp_rows_for(job->device->context->simd),
                .real = vp_filter_real_type(job->filter)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK && !scan->totals_only) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    all.row = all.in.components;
    all.strands = vp_region_pixels(&scan->blocks);
    /* Memory is fetched much faster in long stretches than a row at a time. */
    for (; !scan->consecutive && all.spanned < scan->axis && can_span(&all); all.spanned++) {
        all.row *= scan->blocks.size[all.spanned];
        all.strands /= scan->blocks.size[all.spanned];
    }
    all.across = scan->consecutive ? all.row : vp_divide_up(all.row, ROW_SAMPLES);
    all.strands *= all.across;
    int64_t samples =
        vp_least(scan->block, scan->to) * (scan->consecutive ? 1 : vp_least(all.row, ROW_SAMPLES));
    all.an_item = vp_divide_up(ITEM_SAMPLES, samples);
    return vp_job_parallel(job, (size_t)vp_divide_up(all.strands, all.an_item), run_item, &all);
}

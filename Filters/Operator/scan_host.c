/* The blocks of a prefix sum on the CPU. */
#include "scan.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/job.h"

#include <string.h>

enum { ROW_SAMPLES = 512, ITEM_SAMPLES = 1 << 16 };

/* A strand is a block of one line or, if lines lie side by side, of a row of them. */
typedef struct work {
    const vp_scan *scan;
    const vp_rows *rows;
    vp_view in, out;
    vp_type real;
    int64_t across;           /* strands for each place along the axes that are left */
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
        int64_t size = axis == 0 && !scan->consecutive ? 1 : blocks->size[axis];
        at[axis] = blocks->index[axis] + number % size;
        number /= size;
    }
    int64_t *along = &at[scan->axis], start = *along * scan->block;
    strand found = {.length = vp_least(scan->block, scan->to - start),
                    .skip = vp_most(0, scan->from - start),
                    .width = vp_least(ROW_SAMPLES, blocks->size[0] * all->in.components - sample)};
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
    double sums[ROW_SAMPLES] = {0}, row[ROW_SAMPLES];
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

static void copy_spaced(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                        ptrdiff_t bytes, int64_t count)
{
    /* With a constant size, a copy is one instruction. */
    for (int64_t i = 0; i < count; i++, to += to_step, from += from_step) {
        switch (bytes) {
        case 1: memcpy(to, from, 1); break;
        case 2: memcpy(to, from, 2); break;
        case 4: memcpy(to, from, 4); break;
        default: memcpy(to, from, 8);
        }
    }
}

/* Leaves in each run the sums within it, and in before[r] what comes before run r. */
static void sum_runs(double *samples, int64_t runs, double before[VP_SCAN_RUNS + 1])
{
    double totals[2][VP_SCAN_RUNS], *now = totals[0], *next = totals[1];
    for (int64_t r = 0; r < runs; r++) {
        double sum = 0, *run = samples + r * VP_SCAN_RUN;
        for (int k = 0; k < VP_SCAN_RUN; k++) run[k] = sum += run[k];
        now[r] = sum;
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
    double samples[VP_SCAN_BLOCK], before[VP_SCAN_RUNS + 1];
    _Alignas(double) char packed[sizeof samples];
    ptrdiff_t bytes = (ptrdiff_t)vp_type_size(all->in.type),
              step = all->in.stride_bytes[all->scan->axis];
    if (step != bytes) copy_spaced(packed, bytes, own->in, step, bytes, own->length);
    all->rows->convert[VP_F64][all->in.type](samples, step != bytes ? packed : own->in,
                                             own->length);
    int64_t runs = vp_divide_up(own->length, VP_SCAN_RUN), count = own->length - own->skip;
    for (int64_t i = own->length; i < runs * VP_SCAN_RUN; i++) samples[i] = 0;
    sum_runs(samples, runs, before);
    if (!own->out) {
        *own->total = before[runs];
        return;
    }
    double carry = own->carry ? *own->carry : 0;
    for (int64_t r = 0; r < runs; r++)
        for (int k = 0; k < VP_SCAN_RUN; k++) samples[r * VP_SCAN_RUN + k] += carry + before[r];
    bytes = (ptrdiff_t)vp_type_size(all->out.type);
    step = all->out.stride_bytes[all->scan->axis];
    store(all, step != bytes ? packed : own->out, samples + own->skip, count);
    if (step != bytes) copy_spaced(own->out, step, packed, bytes, bytes, count);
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

vp_status vp_scan_on_host(vp_job *job, const vp_scan *scan)
{
    work all = {scan, vp_rows_for(job->device->context->simd),
                .real = vp_filter_real_type(job->filter)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK && !scan->totals_only) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    int64_t places = vp_region_pixels(&scan->blocks),
            row = scan->blocks.size[0] * all.in.components;
    all.across = scan->consecutive ? all.in.components : vp_divide_up(row, ROW_SAMPLES);
    all.strands = all.across * (scan->consecutive ? places : places / scan->blocks.size[0]);
    int64_t samples =
        vp_least(scan->block, scan->to) * (scan->consecutive ? 1 : vp_least(row, ROW_SAMPLES));
    all.an_item = vp_divide_up(ITEM_SAMPLES, samples);
    return vp_job_parallel(job, (size_t)vp_divide_up(all.strands, all.an_item), run_item, &all);
}

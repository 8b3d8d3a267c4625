/* The blocks of a prefix sum on a device, in the order that scan.h lays down. */

#define RUN 16
#define RUNS 128

/* As in scan_device.c. `along` is 1 on the axis and 0 elsewhere. */
typedef struct {
    long4 first, count, along, table_stride;
    long table_base, strands, block, from, to;
    long run_bits; /* a block takes 2^run_bits work-items */
    long padding[2];
} scan_plan;

/* A block of one line. The places are in samples; that of the output is its first sample's, whether
 * or not that is skipped. */
typedef struct {
    long in, out, table;
    int length, skip;
} scan_strand;

VP_INLINE long scan_dot(long4 a, long4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

/* Division is slow, and a vector needs none. */
VP_INLINE long scan_digit(ulong *rest, ulong base)
{
    if (base == 1) return 0;
    ulong all = *rest;
    *rest = 0;
    if (all >= base) *rest = all / base;
    return all - *rest * base;
}

/* One past the last has no samples. For the sums, `table` is where its carry is, or -1. */
VP_INLINE scan_strand scan_locate(scan_plan plan, ulong number, vp_box in, vp_box out, bool sums)
{
    scan_strand strand = {0, 0, -1, 0, 0};
    if (number >= plan.strands) return strand;
    long component = scan_digit(&number, in.components);
    long4 cell = plan.first;
    cell.x += scan_digit(&number, plan.count.x);
    cell.y += scan_digit(&number, plan.count.y);
    cell.z += scan_digit(&number, plan.count.z);
    cell.w += number;
    long4 pixel = cell * (1 + plan.along * (plan.block - 1));
    long start = scan_dot(pixel, plan.along);
    strand.in = vp_box_offset(in, pixel) + component;
    strand.out = vp_box_offset(out, pixel) + component;
    strand.length = min(plan.block, plan.to - start);
    strand.skip = max(0L, plan.from - start);
    if (sums) cell -= plan.along;
    if (!sums || start > 0)
        strand.table = plan.table_base + scan_dot(cell, plan.table_stride) + component;
    return strand;
}

VP_INLINE long scan_step(scan_plan plan, vp_box box)
{
    return scan_dot(plan.along, VP_FOUR(box.stride));
}

/* ---- Lines side by side: a work-item for each block ---- */

__kernel void side_totals(VP_INPUT(in), __global double *table, scan_plan plan)
{
    scan_strand own = scan_locate(plan, get_global_id(0), in_box, in_box, false);
    long step = scan_step(plan, in_box);
    double sum = 0;
#pragma unroll 8
    for (int k = 0; k < own.length; k++) sum += VP_CONVERT(f64, VP_TYPE_in)(in[own.in + k * step]);
    if (own.length > 0) table[own.table] = sum;
}

__kernel void side_sums(VP_INPUT(in), VP_OUTPUT(out), __global const double *table, scan_plan plan)
{
    scan_strand own = scan_locate(plan, get_global_id(0), in_box, out_box, true);
    long step = scan_step(plan, in_box), out_step = scan_step(plan, out_box);
    double sum = 0, carry = own.table >= 0 ? table[own.table] : 0;
    for (int k = 0; k < own.skip; k++) sum += VP_CONVERT(f64, VP_TYPE_in)(in[own.in + k * step]);
#pragma unroll 8
    for (int k = own.skip; k < own.length; k++) {
        sum += VP_CONVERT(f64, VP_TYPE_in)(in[own.in + k * step]);
        out[own.out + k * out_step] = VP_CONVERT(VP_TYPE_out, VP_WORK)((vp_real)(carry + sum));
    }
}

/* ---- Consecutive lines: a work-item for each run, and a group for one block or several short
 * ones. Samples pass through local memory, so that neighbouring work-items touch neighbouring ones.
 * ---- */

typedef struct {
    vp_real samples[RUNS][RUN + 1]; /* an odd length keeps the runs in different banks */
    double totals[2][RUNS];
    scan_strand strands[RUNS];
} scan_shared;

/* Sums the work-item's run into `sums`, and leaves the runs' totals in totals[run_bits % 2]. */
VP_INLINE void scan_runs(__global const VP_SAMPLE(in) * in, vp_box in_box, vp_box out_box,
                         scan_plan plan, bool for_sums, __local scan_shared *shared,
                         double sums[RUN])
{
    int id = get_local_id(0), bits = plan.run_bits, blocks = RUNS >> bits;
    if (id < blocks)
        shared->strands[id] =
            scan_locate(plan, (ulong)get_group_id(0) * blocks + id, in_box, out_box, for_sums);
    barrier(CLK_LOCAL_MEM_FENCE);

    long step = scan_step(plan, in_box);
    vp_real fetched[RUN];
    VP_UNROLL
    for (int k = 0; k < RUN; k++) {
        int slot = k * RUNS + id, place = slot & ((RUN << bits) - 1);
        __local const scan_strand *strand = &shared->strands[slot / RUN >> bits];
        fetched[k] = 0;
        if (place < strand->length)
            fetched[k] = VP_CONVERT(VP_WORK, VP_TYPE_in)(in[strand->in + place * step]);
    }
    VP_UNROLL
    for (int k = 0; k < RUN; k++) shared->samples[(k * RUNS + id) / RUN][id % RUN] = fetched[k];
    barrier(CLK_LOCAL_MEM_FENCE);

    double sum = 0;
    VP_UNROLL
    for (int k = 0; k < RUN; k++) sums[k] = sum += shared->samples[id][k];
    shared->totals[0][id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int level = 0; level < bits; level++) {
        if ((id & ((1 << bits) - 1)) >= 1 << level)
            sum = shared->totals[level % 2][id - (1 << level)] + sum;
        shared->totals[1 - level % 2][id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Only whole blocks have a total, so the group has one. */
__kernel void consecutive_totals(VP_INPUT(in), __global double *table, scan_plan plan)
{
    __local scan_shared shared;
    double sums[RUN];
    scan_runs(in, in_box, in_box, plan, false, &shared, sums);
    if (get_local_id(0) == 0)
        table[shared.strands[0].table] = shared.totals[plan.run_bits % 2][RUNS - 1];
}

__kernel void consecutive_sums(VP_INPUT(in), VP_OUTPUT(out), __global const double *table,
                               scan_plan plan)
{
    __local scan_shared shared;
    double sums[RUN];
    scan_runs(in, in_box, out_box, plan, true, &shared, sums);
    int id = get_local_id(0), bits = plan.run_bits;
    long carry = shared.strands[id >> bits].table, step = scan_step(plan, out_box);
    double before = (carry >= 0 ? table[carry] : 0) +
                    (id & ((1 << bits) - 1) ? shared.totals[bits % 2][id - 1] : 0);
    VP_UNROLL
    for (int k = 0; k < RUN; k++) shared.samples[id][k] = (vp_real)(before + sums[k]);
    barrier(CLK_LOCAL_MEM_FENCE);

    VP_UNROLL
    for (int k = 0; k < RUN; k++) {
        int slot = k * RUNS + id, place = slot & ((RUN << bits) - 1);
        __local const scan_strand *strand = &shared.strands[slot / RUN >> bits];
        if (place >= strand->skip && place < strand->length)
            out[strand->out + place * step] =
                VP_CONVERT(VP_TYPE_out, VP_WORK)(shared.samples[slot / RUN][id % RUN]);
    }
}

/* The kernels of `demons`. device.c launches them. */

VP_INLINE void make_pixel(int kind, int axes, const vp_demons_stage *stage, const sources *in,
                          __global float *out)
{
    const site at =
        site_at(&stage->grid, axes, get_global_id(0), get_global_id(1), get_global_id(2));
    floats values[4];
    run_stage(kind, stage, in, &at, values);
    VP_UNROLL
    for (int channel = 0; channel < 4; channel++)
        if (channel < vp_demons_channels(kind, axes))
            out[channel * at.plane + at.offset] = values[channel];
}

/* A work-item for each sample of a channel. */
__kernel void make(vp_demons_stage stage, __global float *out, __global const float *a,
                   __global const float *b, __global const float *c)
{
    if (get_global_id(0) >= stage.grid.pitch || get_global_id(1) >= stage.grid.size[1]) return;
    const sources in = {a, b, c, a};
    /* With a constant for the axes, the arrays stay in registers. */
    if (stage.axes == 3)
        make_pixel(stage.kind, 3, &stage, &in, out);
    else
        make_pixel(stage.kind, 2, &stage, &in, out);
}

/* Smooths each channel along one axis. The weights start at `first`. */
__kernel void smooth(vp_demons_grid grid, __global float *restrict out,
                     __global const float *restrict in, __global const float *restrict weights,
                     int first, int radius, int axis, int channels)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= grid.pitch || y >= grid.size[1]) return;
    const int place = axis == 0 ? x : axis == 1 ? y : z;
    const int last = (axis == 0 ? grid.size[0] : axis == 1 ? grid.size[1] : grid.size[2]) - 1;
    const int stride = axis == 0 ? 1 : axis == 1 ? grid.pitch : grid.pitch * grid.size[1];
    const int offset = (z * grid.size[1] + y) * grid.pitch + x;
    const long plane = vp_demons_plane(grid);
    in += offset - place * stride;
    float sums[4];
    VP_UNROLL
    for (int c = 0; c < 4; c++)
        if (c < channels) sums[c] = weights[first] * in[c * plane + min(place, last) * stride];
    for (int k = 1; k <= radius; k++) {
        const int back = clamp(place - k, 0, last) * stride, forth = min(place + k, last) * stride;
        VP_UNROLL
        for (int c = 0; c < 4; c++)
            if (c < channels)
                sums[c] += weights[first + k] * (in[c * plane + back] + in[c * plane + forth]);
    }
    VP_UNROLL
    for (int c = 0; c < 4; c++)
        if (c < channels) out[c * plane + offset] = sums[c];
}

/* Each work-group takes `share` consecutive samples: at most 2^16, so that its sums fit 32 bits. */
__kernel void tally(vp_demons_stage stage, __global ulong *totals, __global const float *a,
                    __global const float *b, __global const float *c, __global const float *d,
                    int share)
{
    __local uint sums[3 * VP_DEMONS_BINS + 2];
    const int own = get_local_id(0), group = get_local_size(0);
    for (int i = own; i < 3 * VP_DEMONS_BINS + 2; i += group) sums[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const sources in = {a, b, c, d};
    const uint start = get_group_id(0) * share;
    const uint end = min(start + share, (uint)vp_demons_samples(stage.grid));
    uint low = 0, high = 0;
    for (uint i = start + own; i < end; i += group) {
        const uint row = i / stage.grid.pitch;
        const site at = site_at(&stage.grid, stage.axes, i - row * stage.grid.pitch,
                                row % stage.grid.size[1], row / stage.grid.size[1]);
        floats steps[4];
        probe(&stage, &in, &at, steps);
        if (steps[0] < 0) continue;
        __local uint *bin = sums + 3 * ((uint)steps[0] / (VP_DEMONS_STEPS / VP_DEMONS_BINS));
        atomic_inc(bin);
        atomic_add(bin + 1, (uint)steps[0]);
        atomic_add(bin + 2, (uint)steps[1]);
        const uint square = (uint)steps[2] * (uint)steps[2];
        low += square & 0xffff;
        high += square >> 16;
    }
    atomic_add(sums + 3 * VP_DEMONS_BINS, low);
    atomic_add(sums + 3 * VP_DEMONS_BINS + 1, high);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = own; i <= 3 * VP_DEMONS_BINS; i += group) {
        const ulong sum = sums[i] + (i == 3 * VP_DEMONS_BINS ? (ulong)sums[i + 1] << 16 : 0);
        if (sum) vp_atomic_add_ulong(totals + i, sum);
    }
}

/* A work-item for each strand. The least values come first, and then the greatest. */
__kernel void extremes(__global float *restrict out, __global const float *restrict in,
                       uint samples)
{
    const uint strand = get_global_id(0);
    if (strand >= VP_DEMONS_STRANDS) return;
    float low = INFINITY, high = -INFINITY;
    for (uint i = strand; i < samples; i += VP_DEMONS_STRANDS) {
        low = least(in[i], low);
        high = most(in[i], high);
    }
    out[strand] = low;
    out[VP_DEMONS_STRANDS + strand] = high;
}

__kernel void take_in(vp_demons_grid grid, __global float *out, VP_INPUT(image), long time)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= grid.pitch || y >= grid.size[1]) return;
    const float value = x < grid.size[0] ? image[vp_place(image, (long4)(x, y, z, time))] : NAN;
    out[(z * grid.size[1] + y) * grid.pitch + x] = fabs(value) < INFINITY ? value : NAN;
}

__kernel void hand_out(vp_demons_grid grid, VP_OUTPUT(field), __global const float *in, long time)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= grid.size[0] || y >= grid.size[1]) return;
    for (int c = 0; c < vp_channels(field); c++)
        field[vp_place(field, (long4)(x, y, z, time)) + c] =
            in[c * vp_demons_plane(grid) + (z * grid.size[1] + y) * grid.pitch + x];
}

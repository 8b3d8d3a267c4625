/* Convolution on a device. A program for one WINDOW, which a tile of DEPTH serves at once,
 * is quicker than the general one; GROUP is its columns_a_group, and it is DENSE if no weight is 0.
 */

#ifdef WINDOW
#define CHUNK WINDOW
#define UNROLL_WINDOW VP_UNROLL
#else
#define WINDOW plan.window[0], plan.window[1], plan.window[2]
#define CHUNK plan.chunk[0], plan.chunk[1], plan.chunk[2]
#define DEPTH plan.depth
#define GROUP plan.columns_a_group
#define DENSE false
#define UNROLL_WINDOW
#endif

/* ---- The direct method. Columns run along y; the host exchanges y and z if they should not. */

/* A run of sums shares its pixels, so each weight costs one load from local memory. */
VP_INLINE void weigh_column(vp_real sums[VP_TILE_RUN], __local const vp_real *column,
                            __global const vp_real *weights, int count, bool dense)
{
    vp_real pixels[2 * VP_TILE_RUN - 1];
    VP_UNROLL
    for (int i = 0; i < VP_TILE_RUN - 1; i++) pixels[i] = column[i];
    for (;; column += VP_TILE_RUN, weights += VP_TILE_RUN, count -= VP_TILE_RUN) {
        VP_UNROLL
        for (int k = 0; k < VP_TILE_RUN; k++) {
            vp_real weight = weights[k];
            pixels[VP_TILE_RUN - 1 + k] = column[VP_TILE_RUN - 1 + k];
            if (dense || weight != 0) {
                VP_UNROLL
                for (int i = 0; i < VP_TILE_RUN; i++) sums[i] += weight * pixels[i + k];
            }
            if (k + 1 == count) return;
        }
        VP_UNROLL
        for (int i = 0; i < VP_TILE_RUN - 1; i++) pixels[i] = pixels[i + VP_TILE_RUN];
    }
}

/* The tile holds columns side by side, an odd number of samples apart. */
__kernel void weigh(__global const uchar *restrict source, __global uchar *restrict target,
                    __global const vp_real *restrict operand,
                    __global const vp_real *restrict weights, __local vp_real *tile,
                    const vp_convolution_frame plan, vp_real outside)
{
    enum { ITEMS = VP_TILE_WIDTH * VP_TILE_STRANDS, TOGETHER = 4 };
    __local long row_at[VP_TILE_MOST_ROWS], column_at[VP_TILE_MOST_COLUMNS];
    FRAME = &plan;
    const int3 window = (int3)(WINDOW), chunk = (int3)(CHUNK);
    int depth = DEPTH, depth_bits = 31 - clz(depth);
    int tall = (VP_TILE_STRANDS >> depth_bits) * VP_TILE_RUN;
    int own_x = get_local_id(0), strand = get_local_id(1), id = strand * VP_TILE_WIDTH + own_x;
    int own_y = (strand >> depth_bits) * VP_TILE_RUN, own_z = strand & (depth - 1);
    uint slabs = (uint)(plan.extent[2] + depth - 1) >> depth_bits, slab = get_group_id(2), time = 0;
    int channel = 0;
    if (slab >= slabs) {
        channel = slab / slabs % plan.channels;
        time = slab / slabs / plan.channels;
        slab %= slabs;
    }
    long4 corner = VP_FOUR(plan.first) + (long4)(get_group_id(0) * VP_TILE_WIDTH,
                                                 get_group_id(1) * tall, (long)slab * depth, time);

    vp_real totals[VP_TILE_RUN] = {0}, sums[VP_TILE_RUN] = {0};
    int in_group = 0;
    for (int3 from = 0; from.z < window.z;) {
        int3 part = all(chunk == window) ? window : min(chunk, window - from);
        uint columns = VP_TILE_WIDTH + part.x - 1, height = tall + part.y - 1;
        uint rows = height * (depth + part.z - 1), pitch = rows | 1;
        if (id < columns) column_at[id] = window_offset(frame, 0, corner.x + from.x + id);
        for (uint row = id; row < rows; row += ITEMS)
            row_at[row] = window_offset(frame, 1, corner.y + from.y + row % height) +
                          window_offset(frame, 2, corner.z + from.z + row / height) +
                          offset_in_time(&plan.source, corner.w, channel);
        barrier(CLK_LOCAL_MEM_FENCE);

        /* Several loads are under way at once. */
        uint samples = rows * columns, reciprocal = UINT_MAX / columns + 1;
        for (uint first = id; first < samples; first += TOGETHER * ITEMS) {
            vp_real values[TOGETHER];
            uint places[TOGETHER];
            VP_UNROLL
            for (int i = 0; i < TOGETHER; i++) {
                uint sample = first + i * ITEMS < samples ? first + i * ITEMS : first;
                uint row = mul_hi(sample, reciprocal), column = sample - row * columns;
                values[i] = load_source(source, row_at[row] + column_at[column], outside);
                places[i] = column * pitch + row;
            }
            VP_UNROLL
            for (int i = 0; i < TOGETHER; i++) tile[places[i]] = values[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        bool ends_columns = from.y + part.y == window.y;
        UNROLL_WINDOW
        for (int z = 0; z < part.z; z++) {
            __local const vp_real *column = tile + own_x * pitch + (own_z + z) * height + own_y;
            __global const vp_real *own =
                weights + ((long)(from.z + z) * window.x + from.x) * window.y + from.y;
            UNROLL_WINDOW
            for (int x = 0; x < part.x; x++, column += pitch, own += window.y) {
                weigh_column(sums, column, own, part.y, DENSE);
                if (!ends_columns || ++in_group < GROUP) continue;
                in_group = 0;
                VP_UNROLL
                for (int i = 0; i < VP_TILE_RUN; i++) totals[i] += sums[i], sums[i] = 0;
            }
        }
        if (all(chunk == window)) break;
        from.y += part.y;
        if (from.y == window.y) from.y = 0, from.x += part.x;
        if (from.x == window.x) from.x = 0, from.z += part.z;
    }

    long4 pixel = corner + (long4)(own_x, own_y, own_z, 0);
    long4 left = VP_FOUR(plan.first) + VP_FOUR(plan.extent) - pixel;
    int count = left.x > 0 && left.z > 0 ? (int)clamp(left.y, (long)0, (long)VP_TILE_RUN) : 0;
    long offset = target_offset(frame, pixel, channel);
    VP_UNROLL
    for (int i = 0; i < VP_TILE_RUN; i++, offset += plan.target.stride[1])
        if (i < count)
            store_sum(frame, target, offset, operand, pixel + (long4)(0, i, 0, 0), channel,
                      totals[i] + sums[i]);
}

/* ---- Blocks for the FFT. The work-items along x share a row of a block. ---- */

/* The first pixel of a block of the batch; its time is past the region's if it is a spare. */
VP_INLINE long4 block_corner(FRAME, uint block, int *channel)
{
    uint rest = (uint)frame->first_block + block;
    long4 corner = VP_FOUR(frame->first);
    *channel = rest % frame->channels, rest /= frame->channels;
    corner.x += (long)(rest % frame->count[0]) * frame->step[0], rest /= frame->count[0];
    corner.y += (long)(rest % frame->count[1]) * frame->step[1], rest /= frame->count[1];
    corner.z += (long)(rest % frame->count[2]) * frame->step[2], rest /= frame->count[2];
    corner.w += rest;
    return corner;
}

VP_INLINE long block_row(FRAME, uint block, int y, int z)
{
    return (((long)block * frame->length[2] + z) * frame->length[1] + y) * (frame->length[0] + 2);
}

__kernel void gather(__global const uchar *source, __global vp_real *blocks,
                     const vp_convolution_frame plan, vp_real outside)
{
    FRAME = &plan;
    uint slice = get_global_id(2), block = slice / plan.length[2];
    int y = get_global_id(1), z = slice - block * plan.length[2], channel;
    if (y >= plan.length[1]) return;
    long4 pixel = block_corner(frame, block, &channel) +
                  (long4)(plan.lead[0], plan.lead[1] + y, plan.lead[2] + z, 0);
    long count = 0, row = 0;
    if (pixel.y < plan.end[1] && pixel.z < plan.end[2] &&
        pixel.w < plan.first[3] + plan.extent[3]) {
        count = min((long)plan.length[0], plan.end[0] - pixel.x);
        row = offset_along(frame, &plan.source, 1, pixel.y) +
              offset_along(frame, &plan.source, 2, pixel.z) +
              offset_in_time(&plan.source, pixel.w, channel);
    }
    blocks += block_row(frame, block, y, z);
    /* Several loads are under way at once. */
    enum { TOGETHER = 5 };
    const int step = get_global_size(0), end = plan.length[0] + 2,
              filled = (int)max(count, (long)0);
    const long before = plan.source.low[0] - pixel.x;
    const int inner = (int)clamp(before, (long)0, (long)end);
    const int outer = (int)clamp(plan.source.high[0] - pixel.x, (long)0, (long)filled);
    for (int first = get_global_id(0); first < end; first += TOGETHER * step) {
        long offsets[TOGETHER];
        vp_real values[TOGETHER];
        VP_UNROLL
        for (int i = 0, x = first; i < TOGETHER; i++, x += step)
            offsets[i] = x >= inner && x < outer ? row + (x - before) * plan.source.stride[0]
                         : x < filled ? row + offset_along(frame, &plan.source, 0, pixel.x + x)
                                      : OUTSIDE;
        VP_UNROLL
        for (int i = 0; i < TOGETHER; i++) values[i] = load_source(source, offsets[i], outside);
        VP_UNROLL
        for (int i = 0, x = first; i < TOGETHER; i++, x += step)
            if (x < end) blocks[x] = x < filled ? values[i] : 0;
    }
}

/* The second axis counts the arrays, each of which has `count` complex numbers. */
__kernel void multiply(__global vp_real *blocks, __global const vp_real *spectrum, long count,
                       vp_real real_scale, vp_real imaginary_scale)
{
    long i = get_global_id(0);
    if (i >= count) return;
    blocks += 2 * (get_global_id(1) * count + i);
    vp_real a = blocks[0], b = blocks[1];
    vp_real c = spectrum[2 * i] * real_scale, d = spectrum[2 * i + 1] * imaginary_scale;
    blocks[0] = a * c - b * d;
    blocks[1] = a * d + b * c;
}

__kernel void scatter(__global const vp_real *blocks, __global uchar *target,
                      __global const vp_real *operand, __global int *spoilt,
                      const vp_convolution_frame plan)
{
    FRAME = &plan;
    uint slice = get_global_id(2), block = slice / plan.step[2];
    int y = get_global_id(1), z = slice - block * plan.step[2], channel;
    long4 pixel = block_corner(frame, block, &channel) + (long4)(0, y, z, 0);
    long4 left = VP_FOUR(plan.first) + VP_FOUR(plan.extent) - pixel;
    if (y >= plan.step[1] || any(left <= 0)) return;
    blocks += block_row(frame, block, plan.skip[1] + y, plan.skip[2] + z) + plan.skip[0];
    int count = (int)min((long)plan.step[0], left.x);
    long offset = target_offset(frame, pixel, channel);
    bool finite = true;
    for (int x = get_global_id(0); x < count; x += get_global_size(0)) {
        finite &= isfinite(blocks[x]);
        store_sum(frame, target, offset + x * plan.target.stride[0], operand,
                  pixel + (long4)(x, 0, 0, 0), channel, blocks[x]);
    }
    if (!finite && !*spoilt) atomic_or(spoilt, 1);
}

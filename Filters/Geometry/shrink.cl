/* Makes one pixel of each box of the input, in the order that shrink.h lays down. */
#define SHRINK_BATCH 8
#define SHRINK_LANES 32
#define PACK_SAMPLES (16 / (int)sizeof(VP_SAMPLE(in)))
/* shrink.c has these too. */
#define SHRINK_GROUP 256 /* of kernels that work in lanes */
#define KEEP_LANES 8
#define KEPT_SAMPLES 4 /* by a work-item of keep_lines */
#define BOX_ROWS 4     /* for a work-item of add_boxes */

#define SHRINK_KEY_u8 uchar
#define SHRINK_KEY_i8 uchar
#define SHRINK_KEY_u16 ushort
#define SHRINK_KEY_i16 ushort
#define SHRINK_KEY_f16 ushort
#define SHRINK_KEY_u32 uint
#define SHRINK_KEY_i32 uint
#define SHRINK_KEY_f32 uint
#define SHRINK_KEY_u64 ulong
#define SHRINK_KEY_i64 ulong
#define SHRINK_KEY_f64 ulong
typedef VP_JOIN(SHRINK_KEY_, VP_TYPE_in) sort_key;
#define KEY_OF(sample) VP_CONVERT(key, VP_TYPE_in)(sample)
#define SAMPLE_OF(bits) VP_CONVERT(VP_TYPE_in, key)(bits)
#define RANK_OF(sample) ((sort_key)((KEY_OF(sample) ^ (sort_key)flip) + (sort_key)shift))
#define SAMPLE_OF_RANK(rank) SAMPLE_OF((sort_key)((rank) - (sort_key)shift) ^ (sort_key)flip)
#define DOUBLE_OF(sample) VP_CONVERT(f64, VP_TYPE_in)(sample)
#define RESULT_OF(value) VP_CONVERT(VP_TYPE_out, f64)(value)

/* One sample of the result, and its box. */
typedef struct box_site {
    bool exists;
    long read, write;
    long4 size;
} box_site;

VP_INLINE box_site locate_at(vp_box in_box, vp_box out_box, long4 box, long sample, long row)
{
    const long column = vp_channels(out) == 1 ? sample : sample / vp_channels(out);
    const long component = sample - column * vp_channels(out);
    long4 pixel = vp_pixel(out);
    pixel.xy = vp_first(out).xy + (long2)(column, row);
    const box_site site = {column < vp_extent(out).x && row < vp_extent(out).y,
                           vp_place(in, pixel * box) + component, vp_place(out, pixel) + component,
                           min(box, vp_whole_size(in) - pixel * box)};
    return site;
}

/* Each sample of the result has `lanes` work-items along x. */
VP_INLINE box_site locate(vp_box in_box, vp_box out_box, long4 box, int lanes)
{
    return locate_at(in_box, out_box, box, get_global_id(0) / lanes, get_global_id(1));
}

/* A box that is a line: its length, and the step along it. */
VP_INLINE long2 line_of(vp_box in_box, long4 size)
{
    const long4 steps = select((long4)0, VP_FOUR(in_box.stride), size > 1);
    return (long2)(size.x * size.y * size.z * size.w, steps.x + steps.y + steps.z + steps.w);
}

typedef VP_JOIN(VP_JOIN(SHRINK_KEY_, VP_TYPE_in), KEPT_SAMPLES) kept_bits;

/* The extrema of `count` lines that lie side by side. If `is_packed`, one load serves them all. */
VP_INLINE void keep_beside(__global const VP_SAMPLE(in) * lines, long2 line, int count,
                           bool is_packed, ulong flip, ulong shift, sort_key best[KEPT_SAMPLES])
{
    for (long first = 0; first < line.x; first += SHRINK_BATCH) {
        /* All the loads are under way at once. Seeing the last pixel again does no harm. */
        const int last = min(line.x - first, (long)SHRINK_BATCH) - 1;
        union {
            kept_bits bits;
            VP_SAMPLE(in) samples[KEPT_SAMPLES];
        } values[SHRINK_BATCH];
        VP_UNROLL
        for (int i = 0; i < SHRINK_BATCH; i++) {
            __global const VP_SAMPLE(in) *from = lines + (first + min(i, last)) * line.y;
            if (is_packed) values[i].bits = *(__global const kept_bits *)from;
            VP_UNROLL
            for (int k = 0; k < KEPT_SAMPLES; k++)
                if (!is_packed) values[i].samples[k] = from[min(k, count - 1)];
        }
        VP_UNROLL
        for (int i = 0; i < SHRINK_BATCH; i++) {
            VP_UNROLL
            for (int k = 0; k < KEPT_SAMPLES; k++)
                best[k] = max(best[k], RANK_OF(values[i].samples[k]));
        }
    }
}

__kernel void keep_lines(VP_INPUT(in), VP_OUTPUT(out), long4 box, ulong flip, ulong shift)
{
    const long sample = get_global_id(0) * KEPT_SAMPLES;
    const box_site site = locate_at(in_box, out_box, box, sample, get_global_id(1));
    if (!site.exists) return;
    const long2 line = line_of(in_box, site.size);
    const int count = min(vp_extent(out).x * vp_channels(out) - sample, (long)KEPT_SAMPLES);
    __global const VP_SAMPLE(in) *lines = in + site.read;
    sort_key best[KEPT_SAMPLES] = {0};
    if (count == KEPT_SAMPLES && line.y % KEPT_SAMPLES == 0 &&
        (size_t)lines % sizeof(kept_bits) == 0)
        keep_beside(lines, line, count, true, flip, shift, best);
    else
        keep_beside(lines, line, count, false, flip, shift, best);
    VP_UNROLL
    for (int k = 0; k < KEPT_SAMPLES; k++)
        if (k < count) out[site.write + k] = SAMPLE_OF_RANK(best[k]);
}

/* Any order will do here, so a few lanes take a line, 16 bytes at a time. */
__kernel void keep_in_lanes(VP_INPUT(in), VP_OUTPUT(out), long4 box, ulong flip, ulong shift)
{
    __local sort_key totals[SHRINK_GROUP];
    const box_site site = locate(in_box, out_box, box, KEEP_LANES);
    const int lane = get_local_id(0), own = get_local_id(1) * KEEP_LANES + lane;
    const int length = site.exists ? site.size.x : 0, step = vp_channels(in);
    __global const VP_SAMPLE(in) *line = in + site.read;
    const int head = step > 1 ? length : min(length, (int)(-(size_t)line % 16 / sizeof *line));
    const int packs = (length - head) / PACK_SAMPLES;
    sort_key best = 0;
#pragma unroll 4
    for (int i = lane; i < packs; i += KEEP_LANES) {
        const union {
            uint4 bits;
            VP_SAMPLE(in) samples[PACK_SAMPLES];
        } pack = {((__global const uint4 *)(line + head))[i]};
        VP_UNROLL
        for (int k = 0; k < PACK_SAMPLES; k++) best = max(best, RANK_OF(pack.samples[k]));
    }
#pragma unroll 8
    for (int i = lane; i < head; i += KEEP_LANES) best = max(best, RANK_OF(line[i * step]));
    for (int i = head + packs * PACK_SAMPLES + lane; i < length; i += KEEP_LANES)
        best = max(best, RANK_OF(line[i]));
    totals[own] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane > 0 || !site.exists) return;
    for (int i = 1; i < KEEP_LANES; i++) best = max(best, totals[own + i]);
    out[site.write] = SAMPLE_OF_RANK(best);
}

#ifdef VP_HAS_F64
/* Sums start from -0, which changes nothing that is added to it. */
__kernel void add_lines(VP_INPUT(in), VP_OUTPUT(out), long4 box, double divisor)
{
    const box_site site = locate(in_box, out_box, box, 1);
    if (!site.exists) return;
    const long2 line = line_of(in_box, site.size);
    double sum = -0.0;
#pragma unroll 8
    for (long i = 0; i < line.x; i++) sum += DOUBLE_OF(in[site.read + i * line.y]);
    out[site.write] = RESULT_OF(sum / divisor);
}

VP_INLINE double sum_of_box(__global const VP_SAMPLE(in) * first, long4 stride, long4 size)
{
    double sum = -0.0;
    for (long x = 0; x < size.x; x++) {
        double column = -0.0;
        for (long t = 0; t < size.w; t++)
            for (long z = 0; z < size.z; z++)
                for (long y = 0; y < size.y; y++)
                    column +=
                        DOUBLE_OF(first[x * stride.x + y * stride.y + z * stride.z + t * stride.w]);
        sum += column;
    }
    return sum;
}

/* With a constant `box`, all the loads are under way at once, and dividing is quick. */
VP_INLINE void add_rows_of_boxes(__global const VP_SAMPLE(in) * first, long4 stride, long4 box,
                                 int rows, __global VP_SAMPLE(out) * out, long pitch)
{
    double sums[BOX_ROWS];
    VP_UNROLL
    for (int k = 0; k < BOX_ROWS; k++)
        sums[k] = sum_of_box(first + min(k, rows - 1) * box.y * stride.y, stride, box);
    VP_UNROLL
    for (int k = 0; k < BOX_ROWS; k++)
        if (k < rows) out[k * pitch] = RESULT_OF(sums[k] / (box.x * box.y * box.z));
}

__kernel void add_boxes(VP_INPUT(in), VP_OUTPUT(out), long4 box, double divisor)
{
    const long row = get_global_id(1) * BOX_ROWS, pitch = out_box.stride[1];
    const box_site site = locate_at(in_box, out_box, box, get_global_id(0), row);
    if (!site.exists) return;
    const int rows = min(vp_extent(out).y - row, (long)BOX_ROWS);
    const long4 stride = VP_FOUR(in_box.stride), cube = (long4)(2, 2, 2, 1),
                square = (long4)(2, 2, 1, 1);
    in += site.read, out += site.write;
    if (all(box == cube))
        add_rows_of_boxes(in, stride, cube, rows, out, pitch);
    else if (all(box == square))
        add_rows_of_boxes(in, stride, square, rows, out, pitch);
    else
        for (int k = 0; k < rows; k++)
            out[k * pitch] =
                RESULT_OF(sum_of_box(in + k * box.y * stride.y, stride, box) / divisor);
}

__kernel void add_in_lanes(VP_INPUT(in), VP_OUTPUT(out), long4 box, double divisor)
{
    __local double totals[SHRINK_GROUP];
    const box_site site = locate(in_box, out_box, box, SHRINK_LANES);
    const int lane = get_local_id(0), own = get_local_id(1) * SHRINK_LANES + lane;
    const int length = site.exists ? site.size.x : 0;
    double sum = -0.0;
#pragma unroll 8
    for (int i = lane; i < length; i += SHRINK_LANES)
        sum += DOUBLE_OF(in[site.read + i * in_box.stride[0]]);
    totals[own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    /* The five halvings: three by four lanes, and then two by one. */
    const __local double *t = totals + own;
    if (lane < 4)
        totals[own] = ((t[0] + t[16]) + (t[8] + t[24])) + ((t[4] + t[20]) + (t[12] + t[28]));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0 && site.exists)
        out[site.write] = RESULT_OF(((t[0] + t[2]) + (t[1] + t[3])) / divisor);
}

/* As in shrink.level.h, but each counting also moves a bound to the nearest key. */
__kernel void median_of_lines(VP_INPUT(in), VP_OUTPUT(out), long4 box, ulong limit)
{
    const box_site site = locate(in_box, out_box, box, 1);
    if (!site.exists) return;
    const long2 line = line_of(in_box, site.size);
    const long rank = (line.x + 1) / 2;
    sort_key least = (sort_key)-1, most = 0;
#pragma unroll 8
    for (long i = 0; i < line.x; i++) {
        const sort_key bits = KEY_OF(in[site.read + i * line.y]);
        least = min(least, bits);
        most = max(most, bits);
    }
    if (most > limit) least = most;
    while (least < most) {
        const sort_key pivot = least + (most - least) / 2;
        sort_key under = least, over = most;
        long below = 0;
#pragma unroll 8
        for (long i = 0; i < line.x; i++) {
            const sort_key bits = KEY_OF(in[site.read + i * line.y]);
            below += bits <= pivot;
            under = bits <= pivot ? max(under, bits) : under;
            over = bits <= pivot ? over : min(over, bits);
        }
        if (below == rank) {
            least = under;
            most = over;
            break;
        }
        least = below < rank ? over : least;
        most = below < rank ? most : under;
    }
    const double low = DOUBLE_OF(SAMPLE_OF(least)),
                 high = DOUBLE_OF(SAMPLE_OF(line.x % 2 ? least : most));
    const double sum = low + high;
    out[site.write] = RESULT_OF(isinf(sum) ? low / 2 + high / 2 : sum / 2);
}
#endif

/* The passes that distance.h describes. */

#define WORD 32
#define PIXELS_AN_ITEM 4
#define BLOCK 16
#define BRANCHES 4
#define NO_SITE -1

typedef vp_real four_reals __attribute__((ext_vector_type(4)));

VP_INLINE vp_real term(vp_real steps, vp_real weight)
{
    return steps * steps * weight;
}

/* ---- Along x. Rows of words are packed by y, z, component and time, from a box's corner. ---- */

typedef struct row {
    long4 pixel; /* its first in the whole image */
    int component;
    long number;
    bool exists;
} row;

/* The work-item's, by its second and third numbers. */
VP_INLINE row row_of(vp_box box)
{
    long y = get_global_id(1), sheet = get_global_id(2);
    long channel = sheet < box.size[2] ? 0 : sheet / box.size[2];
    long t = channel < box.components ? 0 : channel / box.components;
    return (row){(long4)(0, box.first[1] + y, box.first[2] + sheet - channel * box.size[2],
                         box.first[3] + t),
                 (int)(channel - t * box.components), sheet * box.size[1] + y,
                 y < box.size[1] && t < box.size[3]};
}

VP_INLINE int words_in_a_row(vp_box box)
{
    return ((int)box.whole[0] + WORD - 1) / WORD;
}

/* A bit for each of four bytes that is 0. */
VP_INLINE uint zeros_of(uint bytes)
{
    uchar4 bits = as_uchar4(as_uchar4(bytes) == (uchar4)0) & (uchar4)(1, 2, 4, 8);
    return as_uint(bits) * 0x01010101U >> 24;
}

/* A work-item for each word. */
__kernel void pack(VP_INPUT(mask), __global uint *zeros)
{
    const row own = row_of(mask_box);
    const int word = get_global_id(0), words = words_in_a_row(mask_box);
    if (word >= words || !own.exists) return;
    const int count = min(WORD, (int)vp_whole_size(mask).x - word * WORD), step = vp_channels(mask);
    const long first = vp_place(mask, own.pixel) + (long)word * WORD * step + own.component;
    uint bits = 0;
    if (step == 1 && count == WORD && first % 16 == 0) {
        for (int i = 0; i < WORD; i += 16) {
            uint4 bytes = *(__global const uint4 *)(mask + first + i);
            bits |= (zeros_of(bytes.x) | zeros_of(bytes.y) << 4 | zeros_of(bytes.z) << 8 |
                     zeros_of(bytes.w) << 12)
                    << i;
        }
    } else {
        for (int i = 0; i < count; i++) bits |= (uint)(mask[first + i * step] == 0) << i;
    }
    zeros[own.number * words + word] = bits;
}

/* A work-item for each word. `zeros` covers the mask's box, and `sites` the output's. */
__kernel void outline(VP_INPUT(mask), VP_OUTPUT(out), __global const uint *zeros,
                      __global uint *sites)
{
    const row own = row_of(out_box);
    const int word = get_global_id(0), words = words_in_a_row(out_box);
    if (word >= words || !own.exists) return;
    const long4 at = own.pixel - vp_first(mask), size = vp_extent(mask);
    zeros += (((at.w * vp_channels(mask) + own.component) * size.z + at.z) * size.y + at.y) * words;
    uint near = 0;
    for (int z = -(at.z > 0); z <= (at.z + 1 < size.z); z++)
        for (int y = -(at.y > 0); y <= (at.y + 1 < size.y); y++) {
            __global const uint *bits = zeros + (z * size.y + y) * words + word;
            near |= bits[0] | bits[0] << 1 | bits[0] >> 1;
            if (word > 0) near |= bits[-1] >> (WORD - 1);
            if (word + 1 < words) near |= bits[1] << (WORD - 1);
        }
    const int beyond = max(0, (word + 1) * WORD - (int)size.x);
    sites[own.number * words + word] = near & ~zeros[word] & UINT_MAX >> beyond;
}

VP_INLINE int first_bit(uint bits)
{
    return WORD - 1 - clz(bits & -bits);
}

/* A work-item for each row: gives each word the nearest site before it and the nearest after. */
__kernel void link_words(VP_OUTPUT(out), __global const uint *restrict sites,
                         __global int *restrict beside)
{
    const long number = get_global_id(0);
    const int words = words_in_a_row(out_box);
    if (number >= vp_extent(out).y * vp_extent(out).z * vp_extent(out).w * vp_channels(out)) return;
    sites += number * words;
    beside += 2 * number * words;
    int before = NO_SITE, after = NO_SITE;
    for (int up = 0, down = words - 1; up < words; up++, down--) {
        beside[2 * up] = before;
        beside[2 * down + 1] = after;
        if (sites[up]) before = up * WORD + WORD - 1 - clz(sites[up]);
        if (sites[down]) after = down * WORD + first_bit(sites[down]);
    }
}

/* A work-item for each four pixels of a row, counted from its start in the whole image. */
__kernel void measure_rows(VP_INPUT(mask), VP_OUTPUT(out), __global const uint *sites,
                           __global const int2 *beside, vp_real weight, vp_real unit, int is_signed)
{
    const row own = row_of(out_box);
    const int from = vp_first(out).x, to = from + vp_extent(out).x, step = vp_channels(out);
    const int x = (from / PIXELS_AN_ITEM + (int)get_global_id(0)) * PIXELS_AN_ITEM;
    if (x >= to || !own.exists) return;
    const long word = own.number * words_in_a_row(out_box) + x / WORD;
    const long offset = (long)x * step + own.component;
    const uint bits = sites[word];
    const int2 far = beside[word];
    vp_real values[PIXELS_AN_ITEM];
    VP_UNROLL for (int i = 0; i < PIXELS_AN_ITEM; i++)
    {
        const uint before = bits << (WORD - 1 - x % WORD - i), after = bits >> (x % WORD + i);
        const int left = before ? clz(before) : far.x == NO_SITE ? INT_MAX : x + i - far.x;
        const int right = after ? first_bit(after) : far.y == NO_SITE ? INT_MAX : far.y - x - i;
        const int steps = min(left, right);
        values[i] = steps == INT_MAX ? INFINITY : term(steps, weight);
        if (unit > 0) values[i] = sqrt(values[i]) * unit;
        if (is_signed && steps > 0 && x + i < to &&
            mask[vp_place(mask, own.pixel) + offset + i * step] != 0)
            values[i] = -values[i];
    }
    const long first = vp_place(out, own.pixel) + offset;
    if (step == 1 && x >= from && x + PIXELS_AN_ITEM <= to && first % PIXELS_AN_ITEM == 0) {
        *(__global four_reals *)(out + first) =
            (four_reals)(values[0], values[1], values[2], values[3]);
        return;
    }
    VP_UNROLL for (int i = 0; i < PIXELS_AN_ITEM; i++)
    {
        if (x + i >= from && x + i < to) out[first + i * step] = values[i];
    }
}

/* ---- Along y or z. Probe k lies at the start of block k, and there is none at either end. ---- */

typedef struct line {
    long in, out, in_pitch, out_pitch; /* the samples for place 0, and from one place to the next */
    long ranges, lanes;                /* the same for the probes */
    int length, from, to, blocks;
    bool exists;
} line;

/* The work-item's, by its first and third numbers. */
VP_INLINE line line_of(vp_box in, vp_box out, int axis)
{
    const bool is_y = axis == 1;
    const long lane = get_global_id(0), sheet = get_global_id(2);
    const long lanes = out.size[0] * out.components, sheets = is_y ? out.size[2] : out.size[1];
    const long t = sheet < sheets ? 0 : sheet / sheets;
    const long4 pixel = (VP_FOUR(out.first) + (long4)(0, (long2)(sheet - t * sheets), t)) *
                        (long4)(1, !is_y, is_y, 1);
    const int from = is_y ? out.first[1] : out.first[2], count = is_y ? out.size[1] : out.size[2];
    const int blocks = (count + BLOCK - 1) / BLOCK;
    return (line){vp_box_offset(in, pixel) + lane,
                  vp_box_offset(out, pixel) + lane,
                  is_y ? in.stride[1] : in.stride[2],
                  is_y ? out.stride[1] : out.stride[2],
                  (sheet * (blocks - 1) - 1) * lanes + lane,
                  lanes,
                  is_y ? in.whole[1] : in.whole[2],
                  from,
                  from + count,
                  blocks,
                  lane < lanes && t < out.size[3]};
}

/* The first and the last candidate for the places between two probes. */
VP_INLINE int2 candidates(line own, __global const int2 *ranges, int before, int after)
{
    return (int2)(before > 0 ? ranges[own.ranges + before * own.lanes].x : 0,
                  after < own.blocks ? ranges[own.ranges + after * own.lanes].y : own.length - 1);
}

/* A work-item for each line and each multiple of `step` that earlier rounds have left out. It finds
 * the first and the last of the best candidates, which cross over in a line without sites. */
__kernel void probe(VP_INPUT(in), VP_OUTPUT(out), __global int2 *ranges, int axis, int step,
                    vp_real weight, vp_real tie)
{
    const line own = line_of(in_box, out_box, axis);
    const int before = (int)get_global_id(1) / (BRANCHES - 1) * BRANCHES * step;
    const int number = before + ((int)get_global_id(1) % (BRANCHES - 1) + 1) * step;
    if (!own.exists || number >= own.blocks) return;
    const int place = own.from + number * BLOCK;
    const int2 range = candidates(own, ranges, before, before + BRANCHES * step);
    /* The place is a candidate itself, and those much further off than its own cost cannot tie. */
    const vp_real itself = fabs(in[own.in + place * own.in_pitch]);
    const int reach = (int)fmin(sqrt(itself * (tie * tie / weight)), (vp_real)own.length);
    const int first = max(range.x, place - reach), last = min(range.y, place + reach);
    vp_real best = INFINITY;
    int2 found = (int2)(own.length, -1);
    long at = own.in + first * own.in_pitch;
    for (int j = first; j <= last; j += 4, at += 4 * own.in_pitch) {
        vp_real values[4];
        VP_UNROLL for (int k = 0; k < 4; k++)
        {
            values[k] = j + k <= last ? in[at + k * own.in_pitch] : INFINITY;
        }
        const vp_real steps = j - place;
        VP_UNROLL for (int k = 0; k < 4; k++)
        {
            const vp_real cost = fabs(values[k]) + term(steps + k, weight);
            if (cost * tie < best) found.x = j + k;
            if (cost <= best * tie) found.y = j + k;
            best = fmin(best, cost);
        }
    }
    if (best == INFINITY) found.y = -1;
    ranges[own.ranges + number * own.lanes] = found;
}

/* A work-item for each block of each line. Candidates are taken a few at a time, as neighbours have
 * most of their terms in common. */
#define BATCH 4
__kernel void finish(VP_INPUT(in), VP_OUTPUT(out), __global const int2 *ranges, int axis,
                     vp_real weight, vp_real unit)
{
    const line own = line_of(in_box, out_box, axis);
    const int block = get_global_id(1);
    if (!own.exists || block >= own.blocks) return;
    const int from = own.from + block * BLOCK, count = own.to - from;
    const int2 range = candidates(own, ranges, block, block + 1);
    vp_real best[BLOCK], worst = 0;
    uint negative = 0;
    long at = own.in + from * own.in_pitch;
    VP_UNROLL for (int i = 0; i < BLOCK; i++, at += own.in_pitch)
    {
        const vp_real value = i < count ? in[at] : 0;
        negative |= (uint)(value < 0) << i;
        best[i] = fabs(value);
        worst = fmax(worst, best[i]);
    }
    /* Sites need no candidates. */
    const int last = worst > 0 ? range.y : -1;
    at = own.in + range.x * own.in_pitch;
    for (int j = range.x; j <= last; j += BATCH) {
        vp_real values[BATCH], terms[BLOCK + BATCH - 1];
        VP_UNROLL for (int k = 0; k < BATCH; k++, at += own.in_pitch)
        {
            values[k] = j + k <= last ? fabs(in[at]) : INFINITY;
        }
        const vp_real steps = from - j - (BATCH - 1);
        VP_UNROLL for (int i = 0; i < BLOCK + BATCH - 1; i++) terms[i] = term(steps + i, weight);
        VP_UNROLL for (int k = 0; k < BATCH; k++)
        {
            VP_UNROLL for (int i = 0; i < BLOCK; i++)
            {
                best[i] = fmin(best[i], values[k] + terms[i + BATCH - 1 - k]);
            }
        }
    }
    at = own.out + from * own.out_pitch;
    VP_UNROLL for (int i = 0; i < BLOCK; i++, at += own.out_pitch)
    {
        const vp_real value = unit > 0 && best[i] > 0 ? sqrt(best[i]) * unit : best[i];
        if (i < count) out[at] = negative >> i & 1 ? -value : value;
    }
}

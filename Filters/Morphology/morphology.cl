/* Dilation on a device. Erosion is the same on inverted keys, so 0 is the word that never wins.
 *
 * In `chords` and `rows` a work-group is divided into teams of 1 << team_bits. A team takes one
 * component of a stretch of one row, with COLUMNS pixels for each member, and makes `width` pixels.
 * All kernels have the same inputs and outputs, so that one program serves them. */

#define GROUP 256
#define COLUMNS 8
#define EACH_COLUMN(k) VP_UNROLL for (int k = 0; k < COLUMNS; k++)
#define FLIP (erodes ? ~(WORD)0 : 0)
#define BATCH 4

/* The first pixel that this work-item's team makes. Slices are counted through time. */
VP_INLINE long4 team_pixel(vp_box to, uint slice, int team_bits, int width, int *component)
{
    uint stretch = (uint)get_group_id(0) / (uint)to.components;
    uint t = slice / (uint)to.size[2];
    *component = (uint)get_group_id(0) - stretch * (uint)to.components;
    return VP_FOUR(to.first) + (long4)((long)stretch * width,
                                       (get_group_id(1) * GROUP + get_local_id(0)) >> team_bits,
                                       slice - t * to.size[2], t);
}

/* Any shape, as chords along x: (dy, dz, reach), from the longest to a last one of reach -1. The
 * extremum of all rows whose chords reach dx or further is what the shape sees at dx and -dx. */
__kernel void chords(VP_INPUT(in), VP_OUTPUT(out), __global const int4 *list, int4 shift,
                     int team_bits, int width, int erodes, uint first_slice)
{
    __local WORD cells[GROUP * (COLUMNS + 1)];
    int team = 1 << team_bits, member = get_local_id(0) & (team - 1), span = team * COLUMNS;
    __local WORD *own = cells + (get_local_id(0) >> team_bits) * (span + 1);
    int component, components = vp_channels(in), radius = list[0].z;
    long4 first = team_pixel(out_box, first_slice + get_group_id(2), team_bits, width, &component);
    long4 centre = first + convert_long4(shift), within = centre - vp_first(in);
    int count = min((long)width, vp_first(out).x + vp_extent(out).x - first.x);
    /* From here on, x counts from the team's first pixel. */
    int begin = max(-within.x, (long)-radius);
    int end = min(vp_extent(in).x - within.x, (long)count + radius);
    int up = min(within.y, (long)INT_MAX / 2), back = min(within.z, (long)INT_MAX / 2);
    int down = min(vp_extent(in).y - within.y, (long)INT_MAX / 2);
    int ahead = min(vp_extent(in).z - within.z, (long)INT_MAX / 2);

    WORD best[COLUMNS];
    EACH_COLUMN(k) best[k] = 0;
    if (member == 0) own[span] = 0;
    for (int x = begin; x < end; x += span) {
        __global const SAMPLE *start = in + vp_place(in, centre) + (long)x * components + component;
        int places[COLUMNS];
        WORD seen[COLUMNS];
        EACH_COLUMN(k) places[k] = min(member + k * team, end - x - 1) * components, seen[k] = 0;
        __global const int4 *next = list;
        for (int4 chord = *next; chord.z >= 0;) {
            int reach = chord.z;
            for (; chord.z == reach; chord = *++next) {
                if (chord.x < -up || chord.x >= down || chord.y < -back || chord.y >= ahead)
                    continue;
                __global const SAMPLE *row =
                    start + chord.x * in_box.stride[1] + chord.y * in_box.stride[2];
                EACH_COLUMN(k) seen[k] = max(seen[k], KEY_OF(row[places[k]]) ^ FLIP);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            EACH_COLUMN(k) own[member + k * team] = member + k * team < end - x ? seen[k] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int dx = reach; dx > chord.z; dx--) {
                EACH_COLUMN(k)
                {
                    int here = member + k * team - x;
                    best[k] = max(best[k], max(own[min((uint)(here - dx), (uint)span)],
                                               own[min((uint)(here + dx), (uint)span)]));
                }
            }
        }
    }
    if (first.y >= vp_first(out).y + vp_extent(out).y) count = 0;
    __global SAMPLE *results = out + vp_place(out, first) + component;
    EACH_COLUMN(k)
    if (member + k * team < count)
        results[(member + k * team) * components] = SAMPLE_OF(best[k] ^ FLIP);
}

/* A line along x, by windows that double. */
__kernel void rows(VP_INPUT(in), VP_OUTPUT(out), __global uchar *between, vp_box between_box,
                   int writes_between, int radius, int shift, int team_bits, int width, int erodes)
{
    __local WORD cells[GROUP * COLUMNS];
    int team = 1 << team_bits, member = get_local_id(0) & (team - 1), span = team * COLUMNS;
    __local WORD *own = cells + (get_local_id(0) >> team_bits) * span;
    vp_box to = writes_between ? between_box : out_box;
    int component, components = vp_channels(in);
    long4 first = team_pixel(to, get_group_id(2), team_bits, width, &component);
    long4 left = first + (long4)(shift - radius, 0, 0, 0);
    bool works = first.y < to.first[1] + to.size[1];
    int count = works ? min((long)width, to.first[0] + to.size[0] - first.x) : 0;
    int begin = max(vp_first(in).x - left.x, 0L);
    int end = works ? min(vp_first(in).x + vp_extent(in).x - left.x, (long)span) : 0;

    __global const SAMPLE *row = in + vp_place(in, left) + component;
    WORD best[COLUMNS];
    EACH_COLUMN(k)
    {
        int x = member + k * team;
        best[k] = x >= begin && x < end ? KEY_OF(row[x * components]) ^ FLIP : 0;
    }
    for (int covered = 1; covered <= 2 * radius; covered *= 2) {
        int step = min(covered, 2 * radius + 1 - covered);
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_COLUMN(k) own[member + k * team] = best[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_COLUMN(k) best[k] = max(best[k], own[min(member + k * team + step, span - 1)]);
    }
    __global SAMPLE *results =
        (writes_between ? (__global SAMPLE *)between : out) + vp_box_offset(to, first) + component;
    EACH_COLUMN(k)
    if (member + k * team < count)
        results[(member + k * team) * components] = SAMPLE_OF(best[k] ^ FLIP);
}

/* A line along any axis, by van Herk's method. A work-item makes as many pixels as the window has.
 * It leaves in each the extremum of its part of the first window, and then adds what lies beyond.
 */
__kernel void lines(VP_INPUT(in), VP_OUTPUT(out), __global uchar *between, vp_box between_box,
                    int reads_between, int writes_between, int axis, int radius, int shift,
                    int erodes)
{
    vp_box from = reads_between ? between_box : in_box, to = writes_between ? between_box : out_box;
    int window = 2 * radius + 1, components = vp_channels(in);
    long4 along = (long4)(axis == 0, axis == 1, axis == 2, 0);
    long x = components == 1 ? get_global_id(0) : get_global_id(0) / components;
    uint depth = axis == 2 ? ((uint)to.size[2] + window - 1) / window : (uint)to.size[2];
    uint t = (uint)get_global_id(2) / depth;
    long4 first =
        VP_FOUR(to.first) +
        (long4)(x, get_global_id(1), get_global_id(2) - t * depth, t) * (1 + along * (window - 1));
    if (!vp_box_contains(to, first)) return;
    long4 left = first + along * (shift - radius);
#define ALONG(four) (axis == 0 ? (four).x : axis == 1 ? (four).y : (four).z)
    int count = min((long)window, ALONG(VP_FOUR(to.first) + VP_FOUR(to.size) - first));
    int begin = max(0L, ALONG(VP_FOUR(from.first) - left));
    int end = min(2L * window, ALONG(VP_FOUR(from.first) + VP_FOUR(from.size) - left));
    long step = ALONG(VP_FOUR(from.stride)), result_step = ALONG(VP_FOUR(to.stride));
    long component = get_global_id(0) - x * components;
    __global const SAMPLE *line = (reads_between ? (__global const SAMPLE *)between : in) +
                                  vp_box_offset(from, left) + component;
    __global SAMPLE *results =
        (writes_between ? (__global SAMPLE *)between : out) + vp_box_offset(to, first) + component;
#define WORD_AT(i) ((i) >= begin && (i) < end ? KEY_OF(line[(i)*step]) ^ FLIP : 0)

    /* Loads come in batches, as none could otherwise start before the last store. */
    WORD run = 0, words[BATCH], before[BATCH];
    for (int i = window - 1; i >= 0; i -= BATCH) {
        VP_UNROLL
        for (int k = 0; k < BATCH; k++) words[k] = WORD_AT(i - k);
        VP_UNROLL
        for (int k = 0; k < BATCH; k++) {
            run = max(run, words[k]);
            if ((uint)(i - k) < (uint)count) results[(i - k) * result_step] = SAMPLE_OF(run ^ FLIP);
        }
    }
    run = 0;
    for (int i = 1; i < count; i += BATCH) {
        VP_UNROLL
        for (int k = 0; k < BATCH; k++) {
            words[k] = WORD_AT(window - 1 + i + k);
            before[k] = KEY_OF(results[min(i + k, count - 1) * result_step]) ^ FLIP;
        }
        VP_UNROLL
        for (int k = 0; k < BATCH; k++) {
            run = max(run, words[k]);
            if (i + k < count && run > before[k])
                results[(i + k) * result_step] = SAMPLE_OF(run ^ FLIP);
        }
    }
}

/* Running sums, as running.h describes them. A work-item takes one block of one line. GROUPS is
 * defined before this text: the groups of four terms, or 0 for a plain sum. */

#define GROUP_LINES 64
#define MOST_GROUPS (GROUPS ? GROUPS : 1)
#define STEPS 16 /* that a work-item takes between its reads */

typedef VP_SAMPLE(out) real;
#define FOUR_f32 float4
#define FOUR_f64 double4
typedef VP_JOIN(FOUR_, VP_TYPE_out) four;
#define TO_REAL VP_CONVERT(VP_TYPE_out, VP_TYPE_in)

/* A work-group's block, and the results in it that are wanted. */
typedef struct block {
    long first;
    int from, to;
} block;

/* The blocks of the same lines go to consecutive groups, which then share what is in the cache. */
VP_INLINE long count_blocks(long lines)
{
    return (long)get_num_groups(0) / ((lines + GROUP_LINES - 1) / GROUP_LINES);
}

VP_INLINE long first_line(long lines)
{
    return (long)get_group_id(0) / count_blocks(lines) * GROUP_LINES;
}

VP_INLINE block find_block(vp_box box, int axis, int length, long lines)
{
    long first = (box.first[axis] / length + (long)get_group_id(0) % count_blocks(lines)) * length;
    return (block){first, (int)max(box.first[axis] - first, 0L),
                   (int)min(box.first[axis] + box.size[axis] - first, (long)length)};
}

/* Where the work-item's line has coordinate 0, in the input and the output. Those past the last
 * line take that one, and must store nothing. */
VP_INLINE bool find_line(vp_box in, vp_box out, int axis, long lines, long2 *places)
{
    long own = first_line(lines) + (long)get_local_id(0);
    long line = min(own, lines - 1);
    *places = (long2)(in.base, out.base) + line % out.components;
    line /= out.components;
    for (int other = 0; other < 4; other++) {
        if (other == axis) continue;
        *places += (out.first[other] + line % out.size[other]) *
                   (long2)(in.stride[other], out.stride[other]);
        line /= out.size[other];
    }
    return own < lines;
}

/* Takes an input into the sums, and adds what they give to `result` unless that is `fresh`. */
VP_INLINE real advance(four sums[MOST_GROUPS], int groups, real value, __global const four *inward,
                       __global const four *outward, real result, bool fresh)
{
    if (groups == 0) {
        sums[0].x += value;
        return fresh ? sums[0].x : result + sums[0].x;
    }
    VP_UNROLL
    for (int k = 0; k < MOST_GROUPS; k++) {
        if (k >= groups) break;
        sums[k] += inward[k] * value;
        four terms = outward[k] * sums[k];
        real total = terms.x + terms.y + terms.z + terms.w;
        result = fresh && k == 0 ? total : result + total;
    }
    return result;
}

/* Step `step` of the sweep backwards (0) or forwards (1) makes the result at PLACE in the block. */
#define PLACE(step) (sweep ? (step) : length - 1 - (step))
#define STEP_COUNT (sweep ? own.to : length - own.from)
#define IS_WANTED(step) (PLACE(step) >= own.from && PLACE(step) < own.to)
#define INPUT_AT(step)                                                                             \
    shown_at(border, (int)own.first + start + PLACE(step) + sweep * (length - 1), size)
#define TAKES_INPUT(step) ((step) < STEP_COUNT && (step) >= sweep)
#define READS_RESULT(step) (IS_WANTED(step) && (sweep || adds))
#define ADVANCE(step, value, result)                                                               \
    if (TAKES_INPUT(step))                                                                         \
        result = advance(sums, GROUPS, value, table + 3 * GROUPS * (PLACE(step) - sweep),          \
                         table + GROUPS * (3 * PLACE(step) + 1 + sweep), result, !sweep && !adds); \
    if (sweep && GROUPS == 0) result /= divisor;
#define START                                                                                      \
    __global const four *table = (__global const four *)factors;                                   \
    const real outside = ((__global const real *)numbers)[0],                                      \
               divisor = ((__global const real *)numbers)[1];                                      \
    const block own = find_block(out_box, axis, length, lines);                                    \
    const int size = (int)in_box.whole[axis]

VP_INLINE int shown_at(int border, int index, int size)
{
    if (border == VP_BORDER_NEAREST) return clamp(index, 0, size - 1);
    return (uint)index < (uint)size ? index : (int)vp_border_index(border, index, size);
}

__kernel void across_rows(VP_INPUT(in), VP_OUTPUT(out), __global const uint *numbers,
                          __global const uint *factors, int axis, int border, int start, int length,
                          int adds, long lines)
{
    START;
    long2 line;
    if (!find_line(in_box, out_box, axis, lines, &line)) return;
    const long in_step = in_box.stride[axis], out_step = out_box.stride[axis];
    __global real *results = out + line.y + own.first * out_step;
    VP_UNROLL
    for (int sweep = 0; sweep < 2; sweep++) {
        four sums[MOST_GROUPS] = {0};
        for (int done = 0; done < STEP_COUNT; done += 4) {
            /* The loads come first, so that they wait for memory together. */
            real values[4], made[4];
            VP_UNROLL
            for (int i = 0; i < 4; i++) {
                int shown = TAKES_INPUT(done + i) ? INPUT_AT(done + i) : -1;
                values[i] = shown < 0 ? outside : TO_REAL(in[line.x + shown * in_step]);
                made[i] = READS_RESULT(done + i) ? results[PLACE(done + i) * out_step] : 0;
            }
            VP_UNROLL
            for (int i = 0; i < 4; i++) {
                ADVANCE(done + i, values[i], made[i])
                if (IS_WANTED(done + i)) results[PLACE(done + i) * out_step] = made[i];
            }
        }
    }
}

/* Along x the pixels pass through local memory, so that neighbouring work-items move neighbours. */
__kernel void along_rows(VP_INPUT(in), VP_OUTPUT(out), __global const uint *numbers,
                         __global const uint *factors, int axis, int border, int start, int length,
                         int adds, long lines)
{
    __local real values[GROUP_LINES][STEPS + 1], made[GROUP_LINES][STEPS + 1];
    __local long2 places[GROUP_LINES];
    START;
    const int item = get_local_id(0), column = item % STEPS, components = vp_channels(out);
    long2 line;
    find_line(in_box, out_box, 0, lines, &line);
    places[item] = line;
    const int present = (int)min((long)GROUP_LINES, lines - first_line(lines));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int sweep = 0; sweep < 2; sweep++) {
        four sums[MOST_GROUPS] = {0};
        for (int done = 0; done < STEP_COUNT; done += STEPS) {
            const int step = done + column, shown = TAKES_INPUT(step) ? INPUT_AT(step) : -1;
            __global real *results = out + (own.first + PLACE(step)) * components;
            real fetched[STEPS], before[STEPS];
            VP_UNROLL
            for (int i = 0; i < STEPS; i++) {
                int row = item / STEPS + i * (GROUP_LINES / STEPS);
                fetched[i] =
                    shown < 0 ? outside : TO_REAL(in[places[row].x + (long)shown * components]);
                before[i] = READS_RESULT(step) && row < present ? results[places[row].y] : 0;
            }
            VP_UNROLL
            for (int i = 0; i < STEPS; i++) {
                int row = item / STEPS + i * (GROUP_LINES / STEPS);
                values[row][column] = fetched[i];
                made[row][column] = before[i];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i < STEPS; i++) {
                ADVANCE(done + i, values[item][i], made[item][i])
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int row = item / STEPS; row < present && IS_WANTED(step);
                 row += GROUP_LINES / STEPS)
                results[places[row].y] = made[row][column];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

/* A reduction, in the order that Core/device.h lays down. A work-item is a lane. A narrow image's
 * cells have only the lanes that they fill, and a group then takes several. */
#if VP_ENGINE == VP_REDUCE

/* To the lane's next pixel. VP_AXIS is 0 if each row takes whole rounds of VP_STEPS, 1 if it takes
 * one step, and otherwise 2. */
#define VP_MOVE_ON(ends_round)                                                                     \
    at.x += VP_REDUCE_LANES;                                                                       \
    if (VP_AXIS == 1 || ((VP_AXIS == 2 || (ends_round)) && at.x >= end)) at.x = start, at.y++;

#define VP_FOLD 8 /* the lanes are folded in two stages, of at most this many */

VP_INLINE double vp_fold_lanes(__local const double *lanes, int stride, int count, bool is_sum)
{
    double own[VP_FOLD];
    VP_UNROLL
    for (int i = 0; i < VP_FOLD; i++)
        own[i] = i < count ? lanes[i * stride] : is_sum ? 0 : -INFINITY;
    VP_UNROLL
    for (int upper = VP_FOLD / 2; upper > 0; upper /= 2) {
        VP_UNROLL
        for (int i = 0; i < upper; i++)
            own[i] = is_sum                    ? own[i] + own[i + upper]
                     : own[i + upper] > own[i] ? own[i + upper]
                                               : own[i];
    }
    return own[0];
}

__kernel void vp_engine(VP_PARAMETERS)
{
    __local double lanes[VP_MAX_TOTALS][VP_REDUCE_LANES + 1]; /* each slot in its own bank */
    double totals[VP_MAX_TOTALS];
    float peaks[VP_MAX_TOTALS];
    VP_UNROLL
    for (int slot = 0; slot < VP_MAX_TOTALS; slot++)
        totals[slot] = slot < frame.sums ? 0 : -INFINITY, peaks[slot] = -INFINITY;

    vp_site at = VP_SITE;
    at.totals = totals;
    at.peaks = peaks;
    at.z = (int)frame.first[2] + vp_place_time(&at, (uint)frame.extent[2]);
    vp_place(&at, 0, get_group_id(0));
    const int lane = get_local_id(0), breadth = get_local_size(0), column = at.x;
    const int x = column * VP_CELL_WIDTH, y = get_global_id(1) * VP_CELL_HEIGHT;
    const int width = min((int)frame.extent[0] - x, VP_CELL_WIDTH),
              height = min((int)frame.extent[1] - y, VP_CELL_HEIGHT);
    const bool has_cell = height > 0 && get_global_id(2) < frame.extent[2] * frame.extent[3];
    const int start = (int)frame.first[0] + x + lane, end = start - lane + width;
    int left =
        has_cell ? height * ((uint)(end - start + VP_REDUCE_LANES - 1) / VP_REDUCE_LANES) : 0;
    at.x = start, at.y = (int)frame.first[1] + y;
    /* The loads come first, so that they wait for memory together. */
    VP_KEEP_ROLLED
    for (; VP_STEPS > 1 && left >= VP_STEPS; left -= VP_STEPS) {
        vp_real fetched[VP_STEPS][4];
        int2 places[VP_STEPS];
        VP_UNROLL
        for (int step = 0; step < VP_STEPS; step++) {
            VP_EACH_INPUT(VP_FETCH_INPUT)
            VP_UNROLL
            for (int n = 0; n < 4; n++) fetched[step][n] = at.in[n];
            places[step] = (int2)(at.x, at.y);
            VP_MOVE_ON(step + 1 == VP_STEPS)
        }
        VP_UNROLL
        for (int step = 0; step < VP_STEPS; step++) {
            vp_site earlier = at;
            earlier.x = places[step].x, earlier.y = places[step].y;
            VP_UNROLL
            for (int n = 0; n < 4; n++) earlier.in[n] = fetched[step][n];
            VP_KERNEL(earlier);
        }
    }
    VP_KEEP_ROLLED
    for (; left > 0; left--) {
        VP_EACH_INPUT(VP_FETCH_INPUT)
        VP_KERNEL(at);
        VP_MOVE_ON(true)
    }

    const int first = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * breadth;
    VP_UNROLL
    for (int slot = 0; slot < VP_MAX_TOTALS; slot++)
        lanes[slot][first + lane] = peaks[slot] > totals[slot] ? peaks[slot] : totals[slot];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lane; breadth > VP_FOLD && i < VP_FOLD * frame.slots; i += breadth) {
        __local double *own = lanes[i / VP_FOLD] + first + i % VP_FOLD;
        *own = vp_fold_lanes(own, VP_FOLD, breadth / VP_FOLD, i / VP_FOLD < frame.sums);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const vp_i64 rows = ((uint)frame.extent[1] + VP_CELL_HEIGHT - 1) / VP_CELL_HEIGHT,
                 columns = ((uint)frame.extent[0] + VP_CELL_WIDTH - 1) / VP_CELL_WIDTH,
                 cell = (get_global_id(2) * rows + get_global_id(1)) * columns + column;
    for (int slot = lane; has_cell && slot < frame.slots; slot += breadth)
        out[(cell * frame.slots + slot) * frame.components + at.component] =
            vp_fold_lanes(lanes[slot] + first, 1, breadth, slot < frame.sums);
}

#define VP_CELLS_AT_ONCE (VP_STEPS > 1 ? 16 : 1)

/* Each time point has `count` cells of `values` numbers, of which the first `sums` are sums. A
 * work-item takes one of those through a block of `length` cells. */
__kernel void vp_add_blocks(__global const double *restrict cells, __global double *restrict blocks,
                            long count, long length, long values, long sums)
{
    const long block = get_global_id(0) / values, place = get_global_id(0) - block * values;
    const long time = get_global_id(2), held = min(length, count - block * length);
    if (held <= 0) return;
    cells += (time * count + block * length) * values + place;
    double total = 0, lost = 0, most = -INFINITY;
    for (long done = 0; done < held; done += VP_CELLS_AT_ONCE) {
        double fetched[VP_CELLS_AT_ONCE];
        VP_UNROLL
        for (int i = 0; i < VP_CELLS_AT_ONCE; i++)
            fetched[i] = done + i < held ? cells[(done + i) * values]
                         : place < sums  ? 0
                                         : -INFINITY;
        VP_UNROLL
        for (int i = 0; i < VP_CELLS_AT_ONCE; i++) {
            const double value = fetched[i], sum = total + value;
            const bool is_less = fabs(total) < fabs(value);
            const double error = ((is_less ? value : total) - sum) + (is_less ? total : value);
            lost += isfinite(sum) ? error : 0;
            total = sum;
            most = value > most ? value : most;
        }
    }
    blocks += 2 * (time * ((count + length - 1) / length) + block) * values + place;
    blocks[0] = place < sums ? total : most;
    blocks[values] = place < sums ? lost : most;
}

#endif

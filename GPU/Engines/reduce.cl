/* A reduction, in the order that Core/device.h lays down. A work-item is a lane. */
#if VP_ENGINE == VP_REDUCE

__kernel void vp_engine(VP_PARAMETERS)
{
    __local double lanes[VP_MAX_TOTALS][VP_REDUCE_LANES + 1]; /* each slot in its own bank */
    double totals[VP_MAX_TOTALS];
    VP_UNROLL
    for (int slot = 0; slot < VP_MAX_TOTALS; slot++)
        totals[slot] = slot < frame.sums ? 0 : -INFINITY;

    vp_site at = VP_SITE;
    at.totals = totals;
    at.z = (int)frame.first[2] + vp_place_time(&at, (uint)frame.extent[2]);
    vp_place(&at, 0, get_group_id(0));
    int lane = get_local_id(0), column = at.x, x = column * VP_CELL_WIDTH,
        y = get_group_id(1) * VP_CELL_HEIGHT;
    int width = min((int)frame.extent[0] - x, VP_CELL_WIDTH),
        height = min((int)frame.extent[1] - y, VP_CELL_HEIGHT);
    for (int row = 0; row < height; row++) {
        at.y = (int)frame.first[1] + y + row;
        int i = lane;
        /* The loads come first, so that they wait for memory together. */
        while (VP_STEPS > 1 && i + (VP_STEPS - 1) * VP_REDUCE_LANES < width) {
            vp_real fetched[VP_STEPS][4];
            VP_UNROLL
            for (int step = 0; step < VP_STEPS; step++, i += VP_REDUCE_LANES) {
                at.x = (int)frame.first[0] + x + i;
                VP_EACH_INPUT(VP_FETCH_INPUT)
                VP_UNROLL
                for (int n = 0; n < 4; n++) fetched[step][n] = at.in[n];
            }
            VP_UNROLL
            for (int step = 0; step < VP_STEPS; step++) {
                at.x = (int)frame.first[0] + x + i + (step - VP_STEPS) * VP_REDUCE_LANES;
                VP_UNROLL
                for (int n = 0; n < 4; n++) at.in[n] = fetched[step][n];
                VP_KERNEL(at);
            }
        }
        for (; i < width; i += VP_REDUCE_LANES) {
            at.x = (int)frame.first[0] + x + i;
            VP_EACH_INPUT(VP_FETCH_INPUT)
            VP_KERNEL(at);
        }
    }

    VP_UNROLL
    for (int slot = 0; slot < VP_MAX_TOTALS; slot++) lanes[slot][lane] = totals[slot];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane >= frame.slots) return;
    /* Each slot has one work-item to fold it. */
    __local double *own = lanes[lane];
    for (int upper = VP_REDUCE_LANES / 2; upper > 0; upper /= 2)
        for (int i = 0; i < upper; i++)
            own[i] = lane < frame.sums         ? own[i] + own[i + upper]
                     : own[i + upper] > own[i] ? own[i + upper]
                                               : own[i];
    vp_i64 cell = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) *
                      (get_num_groups(0) / frame.components) +
                  column;
    out[(cell * frame.slots + lane) * frame.components + at.component] = own[0];
}

#endif

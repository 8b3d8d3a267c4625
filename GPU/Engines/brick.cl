/* All the passes of a separable filter of radius 1, in registers. A work-item takes slices as in
 * window.cl, makes their y and x passes, and keeps the results in a queue for the z pass. */
#if VP_ENGINE == VP_BRICK

#define VP_BRICK_PIXELS (VP_STEPS * VP_BREADTH)
#define VP_WEIGH_THREE(axis, behind, own, ahead)                                                   \
    (weights.of[axis][0] * (own) + weights.of[axis][1] * fma(weights.sign[axis], behind, ahead))

__kernel void vp_engine(VP_PARAMETERS, const vp_march_weights weights)
{
    vp_site at = VP_SITE;
    const int top = get_global_id(1) * VP_STEPS, height = (int)frame.extent[1] - top;
    const int steps = vp_place_march(&at) + 2 * VP_RADIUS_Z, y = (int)frame.first[1] + top;
    const uint pixel = get_global_id(0) * VP_BREADTH;
    if (pixel >= frame.extent[0] || height <= 0) return;
    const int x = (int)frame.first[0] + pixel;
    const int sides[2] = {vp_shown(&frame, 0, x - 1), vp_shown(&frame, 0, x + VP_BREADTH)};
    int rows[VP_STEPS + 2];
    VP_UNROLL
    for (int i = 0; i < VP_STEPS + 2; i++) rows[i] = vp_shown(&frame, 1, y + i - 1);

    /* The site is at the slice that comes out, which is a radius behind the one that goes in. */
    at.x = x, at.y = y, at.z -= 2 * VP_RADIUS_Z;
    float slice[VP_WINDOW_SLICE], sums[3][VP_BRICK_PIXELS] = {{0}}, own[2][VP_BRICK_PIXELS] = {{0}};
    vp_fetch_slice(at, sides, rows, VP_RADIUS_Z, slice);
    VP_KEEP_ROLLED
    for (int step = 0; step < steps; step++, at.z++) {
        VP_UNROLL
        for (int row = 0; row < VP_STEPS; row++) {
            const float *middle = slice + (row + 1) * VP_WINDOW_ROW;
            float columns[VP_WINDOW_ROW];
            VP_UNROLL
            for (int i = 0; i < VP_WINDOW_ROW; i++)
                columns[i] = VP_WEIGH_THREE(1, middle[i - VP_WINDOW_ROW], middle[i],
                                            middle[i + VP_WINDOW_ROW]);
            VP_EACH_COLUMN(i)
            {
                const int n = row * VP_BREADTH + i;
                sums[0][n] = sums[1][n], sums[1][n] = sums[2][n], own[0][n] = own[1][n];
                sums[2][n] = VP_WEIGH_THREE(0, columns[i], columns[i + 1], columns[i + 2]);
                own[1][n] = middle[i + 1];
            }
        }
        at.x = x, at.y = y;
        if (step + 1 < steps) vp_fetch_slice(at, sides, rows, VP_RADIUS_Z + 1, slice);
        if (step < 2 * VP_RADIUS_Z) continue;
        VP_UNROLL
        for (int row = 0; row < VP_STEPS; row++) {
            if (row >= height) break;
            VP_ABREAST(OUT) results;
            VP_EACH_COLUMN(i)
            {
                const int n = row * VP_BREADTH + i;
                at.x = x + i, at.y = y + row;
                VP_EACH_INPUT(VP_FETCH_INPUT)
                at.in[0] = own[1 - VP_RADIUS_Z][n];
                at.filtered = VP_RADIUS_Z ? VP_WEIGH_THREE(2, sums[0][n], sums[1][n], sums[2][n])
                                          : weights.of[2][0] * sums[2][n];
                results.each[i] = VP_STORE(VP_KERNEL(at));
            }
            at.x = x;
            *(__global VP_QUAD_OUT *)&VP_OUTPUT = results.quad;
        }
    }
}

#endif

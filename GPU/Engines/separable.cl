/* The passes of a separable filter. The radius is usually an argument, so that a new sigma compiles
 * nothing. */
#if VP_ENGINE == VP_LINE || VP_ENGINE == VP_PLANE

#if VP_ENGINE == VP_LINE
#undef VP_RUN
#define VP_RUN VP_STEPS
#endif
#if VP_RADIUS_X < 0
#define VP_UNROLL_FIXED
#else
#define VP_UNROLL_FIXED VP_UNROLL
#endif

/* Filters VP_RUN consecutive pixels of a line, whose pixel `k` is FETCH(k). Two windows slide
 * outwards in registers, so each pixel that the run needs is fetched once. */
#define VP_WEIGH(axis, sum, FETCH)                                                                 \
    {                                                                                              \
        __global const vp_real *weights = table + max(frame.weights[axis], 0);                     \
        vp_real sign = frame.odd[axis] ? -1 : 1,                                                   \
                centre = frame.weights[axis] < 0 ? 1 : weights[0];                                 \
        vp_real ahead[VP_RUN + VP_TAPS], behind[VP_RUN + VP_TAPS];                                 \
        VP_UNROLL for (int i = 0; i < VP_RUN; i++)                                                 \
        {                                                                                          \
            ahead[i] = behind[VP_TAPS + i] = FETCH(i);                                             \
            sum[i] = centre * ahead[i];                                                            \
        }                                                                                          \
        VP_UNROLL_FIXED for (int done = 0; done < vp_radius(at, axis); done += VP_TAPS)            \
        {                                                                                          \
            VP_UNROLL for (int k = 1; k <= VP_TAPS; k++)                                           \
            {                                                                                      \
                ahead[VP_RUN - 1 + k] = FETCH(VP_RUN - 1 + done + k);                              \
                behind[VP_TAPS - k] = FETCH(-done - k);                                            \
            }                                                                                      \
            VP_UNROLL for (int k = 1; k <= VP_TAPS; k++)                                           \
            {                                                                                      \
                if (done + k > vp_radius(at, axis)) break;                                         \
                vp_real weight = weights[done + k];                                                \
                /* With a factor of 1 or -1, the fma is exactly the sum or the difference. */      \
                VP_UNROLL for (int i = 0; i < VP_RUN; i++) sum[i] +=                               \
                    weight * fma(sign, behind[VP_TAPS + i - k], ahead[i + k]);                     \
            }                                                                                      \
            VP_UNROLL for (int i = 0; i < VP_RUN; i++)                                             \
            {                                                                                      \
                ahead[i] = ahead[i + VP_TAPS];                                                     \
                behind[VP_TAPS + VP_RUN - 1 - i] = behind[VP_RUN - 1 - i];                         \
            }                                                                                      \
        }                                                                                          \
    }

#define VP_ALONG_AXIS(k)                                                                           \
    vp_neighbour(at, VP_AXIS == 0 ? (k) : 0, VP_AXIS == 1 ? (k) : 0, VP_AXIS == 2 ? (k) : 0)

#endif
#if VP_ENGINE == VP_LINE

/* The second global index runs along the filtered axis, if that is y or z, so that the runs which
 * share pixels are near each other in time and find them in the cache. */
__kernel void vp_engine(VP_PARAMETERS)
{
    vp_site at = VP_SITE;
    const int second = VP_AXIS == 2 ? 2 : 1, third = 3 - second;
    vp_place(&at, 0, get_global_id(0));
    int place[3];
    place[0] = at.x;
    place[second] = get_global_id(1);
    place[third] = vp_place_time(&at, (uint)frame.extent[third]);
    place[VP_AXIS] *= VP_RUN;
    if (place[0] >= frame.extent[0] || place[second] >= frame.extent[second]) return;
    at.x = (int)frame.first[0] + place[0];
    at.y = (int)frame.first[1] + place[1];
    at.z = (int)frame.first[2] + place[2];

    vp_real sum[VP_RUN];
    VP_WEIGH(VP_AXIS, sum, VP_ALONG_AXIS)
    int left = (int)frame.extent[VP_AXIS] - place[VP_AXIS];
    VP_UNROLL
    for (int i = 0; i < VP_RUN; i++) {
        if (i >= left) break;
        VP_EACH_INPUT(VP_FETCH_INPUT)
        at.filtered = sum[i];
        VP_OUTPUT = VP_STORE(VP_KERNEL(at));
        at.x += VP_AXIS == 0, at.y += VP_AXIS == 1, at.z += VP_AXIS == 2;
    }
}

#endif
#if VP_ENGINE == VP_PLANE

#define VP_ALONG_ROW(k) line[(k)*frame.components]
#define VP_ROUNDS (VP_PLANE_ROWS * VP_PLANE_SAMPLES / VP_RUN / VP_PLANE_ITEMS)

__kernel void vp_engine(VP_PARAMETERS, __local vp_real *tile)
{
    vp_site at = VP_SITE;
    at.z = (int)frame.first[2] + vp_place_time(&at, (uint)frame.extent[2]);
    int item = get_local_id(0), x = get_group_id(0) * frame.plane_pixels,
        y = get_group_id(1) * VP_PLANE_ROWS;
    int width = min(frame.plane_pixels, (int)frame.extent[0] - x) * frame.components;
    int height = min(VP_PLANE_ROWS, (int)frame.extent[1] - y);
    x += (int)frame.first[0], y += (int)frame.first[1];
    /* An odd pitch puts the rows of one column in different banks. */
    int reach = (frame.radius[0] + VP_TAPS - 1) / VP_TAPS * VP_TAPS;
    int columns = (frame.plane_pixels + 2 * reach) * frame.components, pitch = columns | 1;

    /* Along y, from global memory, with neighbouring work-items on neighbouring columns. */
    for (int column = item, row = 0;; column += VP_PLANE_ITEMS) {
        for (; column >= columns; column -= columns) row += VP_RUN;
        if (row >= VP_PLANE_ROWS) break;
        vp_place(&at, x - reach, column);
        at.y = y + row;
        vp_real sum[VP_RUN];
        VP_WEIGH(1, sum, VP_ALONG_AXIS)
        VP_UNROLL
        for (int i = 0; i < VP_RUN; i++) tile[(row + i) * pitch + column] = sum[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Along x, with neighbouring work-items on neighbouring rows. */
    vp_real sums[VP_ROUNDS][VP_RUN];
    int starts[VP_ROUNDS];
    VP_UNROLL
    for (int round = 0; round < VP_ROUNDS; round++) {
        vp_place(&at, 0, (round * VP_PLANE_ITEMS + item) / VP_PLANE_ROWS);
        starts[round] =
            item % VP_PLANE_ROWS * pitch + at.x * VP_RUN * frame.components + at.component;
        if (at.x * VP_RUN >= frame.plane_pixels) starts[round] = -1;
        __local const vp_real *line = tile + max(starts[round], 0) + reach * frame.components;
        VP_WEIGH(0, sums[round], VP_ALONG_ROW)
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Back through the tile, so that neighbouring work-items store neighbouring samples. */
    VP_UNROLL
    for (int round = 0; round < VP_ROUNDS; round++) {
        VP_UNROLL
        for (int i = 0; i < VP_RUN; i++)
            if (starts[round] >= 0) tile[starts[round] + i * frame.components] = sums[round][i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int column = item % VP_PLANE_SAMPLES;
    vp_place(&at, x, column);
    for (int row = item / VP_PLANE_SAMPLES; row < height && column < width;
         row += VP_PLANE_ITEMS / VP_PLANE_SAMPLES) {
        at.y = y + row;
        VP_EACH_INPUT(VP_FETCH_INPUT)
        at.filtered = tile[row * pitch + column];
        VP_OUTPUT = VP_STORE(VP_KERNEL(at));
    }
}

#endif

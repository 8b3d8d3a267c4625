/* A stencil kernel of radius 1. A work-item makes VP_STEPS rows of one column, and marches along z
 * with their neighbours in registers, and one slice more that is on its way. The compiler drops
 * those that the kernel does not use. */
#if VP_ENGINE == VP_WINDOW

VP_INLINE void vp_fetch_slice(vp_site at, const int columns[3], const int rows[VP_STEPS + 2],
                              int dz, vp_real *slice)
{
    int z = vp_shown(at.frame, 2, at.z + dz);
    VP_UNROLL
    for (int i = 0; i < VP_WINDOW_SLICE; i++)
        slice[i] = vp_or_constant(at, i % 3 - 1, i / 3 - 1, dz,
                                  vp_source_at(at, columns[i % 3], rows[i / 3], z));
}

__kernel void vp_engine(VP_PARAMETERS)
{
    vp_site at = VP_SITE;
    const int deep = VP_AXIS == 2;
    const int top = get_global_id(1) * VP_STEPS, height = (int)frame.extent[1] - top;
    const int depth = vp_place_march(&at), y = (int)frame.first[1] + top;
    if (get_global_id(0) >= frame.extent[0] * frame.components || height <= 0) return;
    vp_place(&at, (int)frame.first[0], get_global_id(0));
    at.y = y;

    int columns[3], rows[VP_STEPS + 2];
    VP_UNROLL
    for (int i = 0; i < 3; i++) columns[i] = vp_shown(&frame, 0, at.x + i - 1);
    VP_UNROLL
    for (int i = 0; i < VP_STEPS + 2; i++) rows[i] = vp_shown(&frame, 1, y + i - 1);
    vp_real window[4 * VP_WINDOW_SLICE];
    VP_UNROLL
    for (int dz = -deep; dz <= deep; dz++)
        vp_fetch_slice(at, columns, rows, dz, window + (1 + dz) * VP_WINDOW_SLICE);
    const int end = at.z + depth;
    VP_KEEP_ROLLED
    do {
        at.y = y;
        if (deep) vp_fetch_slice(at, columns, rows, 2, window + 3 * VP_WINDOW_SLICE);
        /* A row past the region's end is stored where the last row then overwrites it. With no
         * branch between them, the rows share their arithmetic. */
        vp_real results[VP_STEPS];
        VP_UNROLL
        for (int row = 0; row < VP_STEPS; row++) {
            at.y = y + min(row, height - 1);
            at.window = window + VP_WINDOW_SLICE + 3 * (row + 1) + 1;
            VP_EACH_INPUT(VP_FETCH_INPUT)
            at.in[0] = *at.window;
            results[row] = VP_KERNEL(at);
        }
        VP_UNROLL
        for (int row = VP_STEPS - 1; row >= 0; row--) {
            at.y = y + min(row, height - 1);
            VP_OUTPUT = VP_STORE(results[row]);
        }
        VP_UNROLL
        for (int i = 0; deep && i < 3 * VP_WINDOW_SLICE; i++)
            window[i] = window[i + VP_WINDOW_SLICE];
    } while (deep && ++at.z < end);
}

#endif

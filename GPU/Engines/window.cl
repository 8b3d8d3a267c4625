/* A stencil kernel of radius 1. A work-item makes VP_STEPS rows of VP_BREADTH columns, and marches
 * along z with their neighbours in registers, and one slice more that is on its way. The compiler
 * drops those that the kernel does not use. Four columns are loaded and stored as a vector. */
#if VP_ENGINE == VP_WINDOW || VP_ENGINE == VP_BRICK

#define VP_EACH_COLUMN(i) VP_UNROLL for (int i = 0; i < VP_BREADTH; i++)
#define VP_ABREAST(buffer)                                                                         \
    union {                                                                                        \
        VP_QUAD_##buffer quad;                                                                     \
        VP_SAMPLE(buffer) each[4];                                                                 \
    }

VP_INLINE void vp_fetch_slice(vp_site at, const int sides[2], const int rows[VP_STEPS + 2], int dz,
                              vp_real *slice)
{
    const int z = vp_shown(at.frame, 2, at.z + dz);
    VP_UNROLL
    for (int row = 0; row < VP_STEPS + 2; row++, slice += VP_WINDOW_ROW) {
        slice[0] = vp_source_at(at, sides[0], rows[row], z);
#if VP_BREADTH > 1
        const VP_ABREAST(SOURCE) own = {*(__global const VP_QUAD_SOURCE *)&VP_AT(
            const VP_SAMPLE(SOURCE), at.source, at.frame->source, at.x, rows[row], z, at.t)};
        VP_EACH_COLUMN(i) slice[1 + i] = VP_LOAD(SOURCE)(own.each[i]);
#else
        slice[1] = vp_source_at(at, at.x, rows[row], z);
#endif
        slice[1 + VP_BREADTH] = vp_source_at(at, sides[1], rows[row], z);
        VP_UNROLL
        for (int i = 0; i < VP_WINDOW_ROW; i++)
            slice[i] = vp_or_constant(at, i - 1, row - 1, dz, slice[i]);
    }
}

#endif
#if VP_ENGINE == VP_WINDOW

__kernel void vp_engine(VP_PARAMETERS)
{
    vp_site at = VP_SITE;
    const int deep = VP_AXIS == 2;
    const int top = get_global_id(1) * VP_STEPS, height = (int)frame.extent[1] - top;
    const int depth = vp_place_march(&at), y = (int)frame.first[1] + top;
    const uint sample = get_global_id(0) * VP_BREADTH;
    if (sample >= frame.extent[0] * frame.components || height <= 0) return;
    vp_place(&at, (int)frame.first[0], sample);
    at.y = y;

    const int x = at.x,
              sides[2] = {vp_shown(&frame, 0, x - 1), vp_shown(&frame, 0, x + VP_BREADTH)};
    int rows[VP_STEPS + 2];
    VP_UNROLL
    for (int i = 0; i < VP_STEPS + 2; i++) rows[i] = vp_shown(&frame, 1, y + i - 1);
    vp_real window[4 * VP_WINDOW_SLICE];
    VP_UNROLL
    for (int dz = -deep; dz <= deep; dz++)
        vp_fetch_slice(at, sides, rows, dz, window + (1 + dz) * VP_WINDOW_SLICE);
    VP_KEEP_ROLLED
    for (int step = 0; step < (deep ? depth : 1); step++, at.z++) {
        at.x = x, at.y = y;
        if (deep) vp_fetch_slice(at, sides, rows, 2, window + 3 * VP_WINDOW_SLICE);
        /* A row past the region's end is stored where the last row then overwrites it. With no
         * branch between them, the rows share their arithmetic. */
        VP_ABREAST(OUT) results[VP_STEPS];
        VP_UNROLL
        for (int row = 0; row < VP_STEPS; row++) {
            VP_EACH_COLUMN(i)
            {
                at.x = x + i, at.y = y + min(row, height - 1);
                at.window = window + VP_WINDOW_SLICE + VP_WINDOW_ROW * (row + 1) + 1 + i;
                VP_EACH_INPUT(VP_FETCH_INPUT)
                at.in[0] = *at.window;
                results[row].each[i] = VP_STORE(VP_KERNEL(at));
            }
        }
        VP_UNROLL
        for (int row = VP_STEPS - 1; row >= 0; row--) {
            at.x = x, at.y = y + min(row, height - 1);
            if (VP_BREADTH > 1)
                *(__global VP_QUAD_OUT *)&VP_OUTPUT = results[row].quad;
            else
                VP_OUTPUT = results[row].each[0];
        }
        VP_UNROLL
        for (int i = 0; deep && i < 3 * VP_WINDOW_SLICE; i++)
            window[i] = window[i + VP_WINDOW_SLICE];
    }
}

#endif

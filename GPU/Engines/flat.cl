/* A point kernel over consecutive samples, four at a time. Each layout's base is where they start,
 * and first[0] and extent[0] count samples of the whole image. */
#if VP_ENGINE == VP_FLAT

#define VP_FETCH_QUAD(n)                                                                           \
    if (VP_PRESENT_##n) {                                                                          \
        VP_QUAD_##n quad = *(__global const VP_QUAD_##n *)(in##n + frame.in[n].base + i);          \
        in[n][0] = VP_LOAD(n)(quad.s0), in[n][1] = VP_LOAD(n)(quad.s1);                            \
        in[n][2] = VP_LOAD(n)(quad.s2), in[n][3] = VP_LOAD(n)(quad.s3);                            \
    } else {                                                                                       \
        in[n][0] = in[n][1] = in[n][2] = in[n][3] = values.arg[VP_ARG_ABSENT];                     \
    }
#define VP_FETCH_ONE(n)                                                                            \
    at.in[n] = VP_PRESENT_##n ? VP_LOAD(n)(in##n[frame.in[n].base + i]) : values.arg[VP_ARG_ABSENT];

__kernel void vp_engine(VP_PARAMETERS)
{
    vp_site at = VP_SITE;
    vp_i64 group = get_local_size(0) * 4, start = get_group_id(0) * group * VP_STEPS;
    if (start + group * VP_STEPS > frame.extent[0]) {
        for (vp_i64 i = start + get_local_id(0); i < frame.extent[0]; i += get_local_size(0)) {
            VP_EACH_INPUT(VP_FETCH_ONE)
            at.sample = frame.first[0] + i;
            out[frame.out.base + i] = VP_STORE(VP_KERNEL(at));
        }
        return;
    }
    /* Narrow types take several steps, so that enough bytes are on their way at once. */
    VP_UNROLL
    for (int step = 0; step < VP_STEPS; step++) {
        vp_i64 i = start + step * group + get_local_id(0) * 4;
        vp_real in[4][4];
        VP_SAMPLE(OUT) results[4];
        VP_EACH_INPUT(VP_FETCH_QUAD)
        VP_UNROLL
        for (int k = 0; k < 4; k++) {
            at.in[0] = in[0][k], at.in[1] = in[1][k], at.in[2] = in[2][k], at.in[3] = in[3][k];
            at.sample = frame.first[0] + i + k;
            results[k] = VP_STORE(VP_KERNEL(at));
        }
        *(__global VP_QUAD_OUT *)(out + frame.out.base + i) =
            (VP_QUAD_OUT)(results[0], results[1], results[2], results[3]);
    }
}

#endif

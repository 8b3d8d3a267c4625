/* A point kernel over consecutive samples, four at a time. Each layout's base is where they start,
 * and first[0] and extent[0] count samples of the whole image. */
#if VP_ENGINE == VP_FLAT

#define VP_QUAD_AT(type, buffer, layout)                                                           \
    (*(__global type *)((buffer) + (layout).base + start + step * group + get_local_id(0) * 4))
#define VP_FETCH_QUADS(n)                                                                          \
    VP_QUAD_##n quads##n[VP_STEPS];                                                                \
    VP_UNROLL for (int step = 0; step < VP_STEPS; step++) quads##n[step] =                         \
        VP_PRESENT_##n ? VP_QUAD_AT(const VP_QUAD_##n, in##n, frame.in[n]) : (VP_QUAD_##n)0;
#define VP_UNPACK_QUAD(n)                                                                          \
    if (VP_PRESENT_##n) {                                                                          \
        VP_QUAD_##n quad = quads##n[step];                                                         \
        in[n][0] = VP_LOAD(n)(quad.s0), in[n][1] = VP_LOAD(n)(quad.s1);                            \
        in[n][2] = VP_LOAD(n)(quad.s2), in[n][3] = VP_LOAD(n)(quad.s3);                            \
    } else {                                                                                       \
        in[n][0] = in[n][1] = in[n][2] = in[n][3] = values.arg[VP_ARG_ABSENT];                     \
    }
#define VP_FETCH_ONE(n)                                                                            \
    at.in[n] = VP_PRESENT_##n ? VP_LOAD(n)(in##n[frame.in[n].base + i]) : values.arg[VP_ARG_ABSENT];

/* Division is slow, so a quad finds its first sample's place and counts on from there. The compiler
 * drops both for a kernel that never asks where it is. */
VP_INLINE void vp_go_to_sample(vp_site *at, vp_i64 sample)
{
    vp_u64 rest = (vp_u64)sample / (vp_u64)at->frame->components;
    at->sample = sample;
    at->component = (int)(sample - rest * at->frame->components);
    VP_UNROLL
    for (int axis = 0; axis < 4; axis++) {
        vp_u64 size = at->frame->size[axis], above = axis < 3 ? rest / size : 0;
        at->place[axis] = rest - above * size;
        rest = above;
    }
}

VP_INLINE void vp_go_to_next_sample(vp_site *at)
{
    at->sample++;
    bool carry = ++at->component == at->frame->components;
    at->component = carry ? 0 : at->component;
    VP_UNROLL
    for (int axis = 0; axis < 4; axis++) {
        at->place[axis] += carry;
        carry = at->place[axis] == at->frame->size[axis];
        at->place[axis] = carry ? 0 : at->place[axis];
    }
}

__kernel void vp_engine(VP_PARAMETERS)
{
    vp_site at = VP_SITE;
    vp_i64 group = get_local_size(0) * 4, start = get_group_id(0) * group * VP_STEPS;
    if (start + group * VP_STEPS > frame.extent[0]) {
        for (vp_i64 i = start + get_local_id(0); i < frame.extent[0]; i += get_local_size(0)) {
            VP_EACH_INPUT(VP_FETCH_ONE)
            vp_go_to_sample(&at, frame.first[0] + i);
            out[frame.out.base + i] = VP_STORE(VP_KERNEL(at));
        }
        return;
    }
    /* Narrow types take several steps, so that enough bytes are on their way at once. */
    VP_EACH_INPUT(VP_FETCH_QUADS)
    VP_UNROLL
    for (int step = 0; step < VP_STEPS; step++) {
        vp_i64 i = start + step * group + get_local_id(0) * 4;
        vp_real in[4][4];
        VP_SAMPLE(OUT) results[4];
        VP_EACH_INPUT(VP_UNPACK_QUAD)
        vp_go_to_sample(&at, frame.first[0] + i);
        VP_UNROLL
        for (int k = 0; k < 4; k++) {
            at.in[0] = in[0][k], at.in[1] = in[1][k], at.in[2] = in[2][k], at.in[3] = in[3][k];
            results[k] = VP_STORE(VP_KERNEL(at));
            vp_go_to_next_sample(&at);
        }
        VP_QUAD_AT(VP_QUAD_OUT, out, frame.out) =
            (VP_QUAD_OUT)(results[0], results[1], results[2], results[3]);
    }
}

#endif

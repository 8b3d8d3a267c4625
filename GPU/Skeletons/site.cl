/* What a stencil's function may call. VP_BEFORE and VP_AFTER are its extents, and VP_LONG has a 1
 * for each axis that is longer than 1. */

typedef struct vp_site {
    __global const uchar *vp_pixels;
    __global int *vp_flags; /* set: it has read beyond its extent; some element has not settled */
    long4 vp_walk;
    int4 vp_at, vp_low, vp_high, vp_whole;
    int vp_lane;
    VP_NEUTRAL_SAMPLE vp_neutral;
} vp_site;

#define VP_ALONG(vector, axis)                                                                     \
    ((axis) == 0 ? (vector).x : (axis) == 1 ? (vector).y : (axis) == 2 ? (vector).z : (vector).w)
#define vp_index(at, axis) VP_ALONG((at).vp_at, axis)
#define vp_size(at, axis) VP_ALONG((at).vp_whole, axis)
#define vp_component(at) ((at).vp_lane)
#define vp_step_along(at, axis) VP_ALONG(VP_LONG, axis)
#define vp_radius(at, axis) max(VP_ALONG(VP_BEFORE, axis), VP_ALONG(VP_AFTER, axis))

VP_INLINE bool vp_inside(vp_site at, int dx, int dy, int dz)
{
    return ((uint)(at.vp_at.x + dx) < (uint)at.vp_whole.x) &
           ((uint)(at.vp_at.y + dy) < (uint)at.vp_whole.y) &
           ((uint)(at.vp_at.z + dz) < (uint)at.vp_whole.z);
}

/* The coordinate that an offset shows. The borders are in vp_border's order. */
VP_INLINE int vp_shown(vp_site at, int axis, int offset)
{
    int reached = clamp(offset, -VP_ALONG(VP_BEFORE, axis), VP_ALONG(VP_AFTER, axis));
    if (reached != offset && VP_ALONG(VP_LONG, axis)) atomic_or(at.vp_flags, 1);
    int index = vp_index(at, axis) + reached, size = vp_size(at, axis);
#if VP_BORDER > 1
    if ((uint)index >= (uint)size) {
        int period = VP_BORDER == 4 ? size : max(1, 2 * size - 2 * (VP_BORDER == 3));
        int phase = (index % period + period) % period;
        index = phase < size ? phase : period - phase - (VP_BORDER == 2);
    }
#endif
    return min(max(index, VP_ALONG(at.vp_low, axis)), VP_ALONG(at.vp_high, axis));
}

#define VP_SHOWN(at, dx, dy, dz)                                                                   \
    VP_LOAD_N((at).vp_pixels + vp_shown(at, 1, dy) * (at).vp_walk.y +                              \
                  vp_shown(at, 2, dz) * (at).vp_walk.z,                                            \
              vp_shown(at, 0, dx) * VP_LANES + (at).vp_lane)
#if VP_BORDER == 1
#define vp_neighbour(at, dx, dy, dz)                                                               \
    (vp_inside(at, dx, dy, dz) ? VP_SHOWN(at, dx, dy, dz) : VP_NEUTRAL(at))
#else
#define vp_neighbour(at, dx, dy, dz) VP_SHOWN(at, dx, dy, dz)
#endif
#define vp_in(at, input) VP_JOIN(vp_a_stencil_has_only_input_0_not_, input)(at)
#define vp_a_stencil_has_only_input_0_not_0(at) VP_SHOWN(at, 0, 0, 0)

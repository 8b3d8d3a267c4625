/* Marks Canny's edges, with a work-item for each pixel. ridge.h follows this in the text. */

#define REAL vp_real
#define TYPED(name) name

VP_INLINE int ridge_mark(const REAL span[3], REAL bend, const REAL before[3], const REAL after[3],
                         REAL lower, REAL upper);

__kernel void mark(VP_INPUT(smooth), VP_INPUT(bend), VP_OUTPUT(out), vp_real lower, vp_real upper)
{
    long4 pixel = vp_pixel(out);
    if (!vp_contains(out, pixel)) return;
    const long place[3] = {pixel.x, pixel.y, pixel.z};
    for (int c = 0; c < vp_channels(out); c++) {
        long own = vp_place(smooth, pixel) + c, bent = vp_place(bend, pixel) + c;
        vp_real span[3], before[3], after[3];
        VP_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            bool back = place[axis] > 0, on = place[axis] + 1 < out_box.whole[axis];
            span[axis] = smooth[on ? own + smooth_box.stride[axis] : own] -
                         smooth[back ? own - smooth_box.stride[axis] : own];
            before[axis] = bend[back ? bent - bend_box.stride[axis] : bent];
            after[axis] = bend[on ? bent + bend_box.stride[axis] : bent];
        }
        out[vp_place(out, pixel) + c] = ridge_mark(span, bend[bent], before, after, lower, upper);
    }
}

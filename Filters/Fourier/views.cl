/* A convolution's loads and stores. SOURCE and TARGET name the pixel types of those two views, and
 * COMBINES says whether there is an operand. */

#define FRAME const vp_convolution_frame *frame

/* Added to any real offset, even three times over, it stays negative. */
#define OUTSIDE (-((long)1 << 61))

/* The offset along one axis of the pixel that `index` shows. */
VP_INLINE long offset_along(FRAME, const vp_samples *view, int axis, long index)
{
    if (index < view->low[axis] || index >= view->high[axis]) {
        index = vp_border_index(frame->border, index, frame->size[axis]);
        if (index < 0) return OUTSIDE;
    }
    return (index - view->low[axis]) * view->stride[axis];
}

VP_INLINE long offset_in_time(const vp_samples *view, long time, int channel)
{
    return (time - view->low[3]) * view->stride[3] + channel;
}

VP_INLINE vp_real load_source(__global const uchar *source, long offset, vp_real outside)
{
    vp_real value = VP_CONVERT(VP_WORK, SOURCE)(
        ((__global const VP_JOIN(vp_, SOURCE) *)source)[max(offset, (long)0)]);
    return offset < 0 ? outside : value;
}

VP_INLINE long target_offset(FRAME, long4 pixel, int channel)
{
    long4 steps = (pixel - VP_FOUR(frame->target.low)) * VP_FOUR(frame->target.stride);
    return steps.x + steps.y + steps.z + steps.w + channel;
}

typedef struct operands {
    vp_real estimate, observed;
} operands;

VP_INLINE operands operands_at(FRAME, __global const vp_real *operand, long offset)
{
    operands own = {0, 0};
    if (COMBINES) own.estimate = operand[offset], own.observed = operand[offset + frame->observed];
    return own;
}

VP_INLINE void store_with(FRAME, __global uchar *target, long offset, operands own, long4 pixel,
                          vp_real sum)
{
    __global VP_JOIN(vp_, TARGET) *to = (__global VP_JOIN(vp_, TARGET) *)target + offset;
    if (COMBINES) {
        if (frame->combination == VP_STORE_PRODUCT)
            sum *= own.estimate;
        else
            sum = sum < VP_LEAST_DIVISOR(vp_real) ? 0 : own.observed / sum;
        if (frame->carries) to[frame->channels] = VP_CONVERT(TARGET, VP_WORK)(own.observed);
    }
    if (frame->clears_margin) {
        const long *first = frame->inner_first, *end = frame->inner_end;
        if (pixel.x < first[0] || pixel.y < first[1] || pixel.z < first[2] || pixel.x >= end[0] ||
            pixel.y >= end[1] || pixel.z >= end[2])
            sum = 0;
    }
    *to = VP_CONVERT(TARGET, VP_WORK)(sum);
}

VP_INLINE void store_sum(FRAME, __global uchar *target, long offset,
                         __global const vp_real *operand, long4 pixel, int channel, vp_real sum)
{
    const vp_samples *view = &frame->operand;
    const long place =
        offset_along(frame, view, 0, pixel.x) + offset_along(frame, view, 1, pixel.y) +
        offset_along(frame, view, 2, pixel.z) + offset_in_time(view, pixel.w, channel);
    store_with(frame, target, offset, operands_at(frame, operand, place), pixel, sum);
}

/* A tile may overhang the region, where it must not read. */
VP_INLINE long window_offset(FRAME, int axis, long index)
{
    return offset_along(frame, &frame->source, axis,
                        min(index + frame->lead[axis], frame->end[axis] - 1));
}

/* The border rule along one axis of a whole kernel's input. */

/* How many samples on from the corner of `box` the pixel lies that `index` shows; -1 for the
 * constant. An index further out than the radius gives some pixel of the box. */
VP_INLINE long shown_offset(vp_box box, int border, int axis, long index)
{
    long shown = vp_border_index(border, index, box.whole[axis]);
    return shown < 0 ? -1
                     : clamp(shown - box.first[axis], 0L, box.size[axis] - 1) * box.stride[axis];
}

/* The border rules, for a hook or a whole OpenCL kernel that applies them itself. This is C11 and
 * OpenCL C at once. */
#ifndef VOXPIPE_KERNEL_BORDER_H
#define VOXPIPE_KERNEL_BORDER_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

/* In the order of the `border` parameter's choices. */
typedef enum vp_border {
    VP_BORDER_NEAREST = 0,
    VP_BORDER_CONSTANT = 1,
    VP_BORDER_REFLECT = 2,
    VP_BORDER_MIRROR = 3,
    VP_BORDER_WRAP = 4
} vp_border;

/* The coordinate that `index` shows on an axis of `size` pixels, or -1 for the constant. */
VP_INLINE vp_i64 vp_border_index(int border, vp_i64 index, vp_i64 size)
{
    if (index >= 0 && index < size) return index;
    if (border == VP_BORDER_CONSTANT) return -1;
    if (border == VP_BORDER_NEAREST || size == 1) return index < 0 ? 0 : size - 1;
    vp_i64 period = border == VP_BORDER_WRAP ? size : 2 * (size - (border == VP_BORDER_MIRROR));
    vp_i64 phase = index < 0 ? index + period : index;
    if (phase < 0 || phase >= period) phase = (phase % period + period) % period;
    return phase < size ? phase : period - phase - (border == VP_BORDER_REFLECT);
}

#endif

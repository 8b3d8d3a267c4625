/* What a raw kernel is told of an input or the output. C11 and OpenCL C at once. */
#ifndef VP_GPU_RAW_BOX_H
#define VP_GPU_RAW_BOX_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

typedef struct vp_box {
    vp_i64 first[4], size[4]; /* the region that was requested, or is to be made */
    vp_i64 whole[4];
    vp_i64 base, stride[4]; /* in samples; `base` is where the image's first pixel would be */
    vp_i64 components;
} vp_box;

#endif

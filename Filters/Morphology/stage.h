/* A stage: one dilation or erosion, in which what lies outside its input never wins. */
#ifndef VP_FILTERS_MORPHOLOGY_STAGE_H
#define VP_FILTERS_MORPHOLOGY_STAGE_H

#include <voxpipe/filter.h>

/* In the order of the `shape` parameter's choices. */
typedef enum vp_shape { VP_SHAPE_BALL, VP_SHAPE_BOX, VP_SHAPE_CROSS } vp_shape;

typedef struct vp_stage_plan {
    vp_shape shape;
    int radius[3];
    bool erodes;
    /* The result has this many radii more than the input on every side: 1, 0 or -1. */
    int growth;
    bool is_turned; /* only on the host: the radius is for an image whose x and y are exchanged */
} vp_stage_plan;

/* Pixel p of the result lies on pixel p + this of the input. */
static inline int vp_stage_shift(const vp_stage_plan *stage, int axis)
{
    return -stage->growth * stage->radius[axis];
}

/* Whether it is a box that is better taken an axis at a time than by its chords. Such a stage has a
 * radius along z alone, or none along z. */
static inline bool vp_stage_is_separated(const vp_stage_plan *stage)
{
    const int *radius = stage->radius;
    return stage->shape == VP_SHAPE_BOX &&
           (radius[0] > 4 || (2.0 * radius[1] + 1) * (2.0 * radius[2] + 1) > 9);
}

/* How far the shape reaches either way along `axis` from the offset (dx, dy, dz), whose own
 * coordinate on that axis is ignored; -1 if it misses that line. */
int vp_stage_reach(const vp_stage_plan *stage, int axis, int dx, int dy, int dz);

vp_status vp_stage_on_device(vp_job *job, const vp_stage_plan *stage, const vp_region *region,
                             const vp_region *needed);
/* The quicker way on a device. It does nothing unless it `suits` the stage and the image's size. */
vp_status vp_stage_by_planes(vp_job *job, const vp_stage_plan *stage, const vp_region *region,
                             bool *suits);
/* On the CPU, for a stage that is separated and for any other. */
vp_status vp_stage_by_lines(vp_job *job, const vp_stage_plan *stage);
vp_status vp_stage_by_chords(vp_job *job, const vp_stage_plan *stage);

#endif

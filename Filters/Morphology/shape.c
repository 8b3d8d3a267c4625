/* The shapes. Each is symmetric about every axis, and has no gap along any. */
#include "stage.h"

static bool contains(const vp_stage_plan *stage, const int offset[3])
{
    double distance = 0;
    int axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        /* ITK's ellipsoid is as wide as the box of pixels around it. */
        double share = offset[axis] / (stage->radius[axis] + 0.5);
        distance += share * share;
        axes += offset[axis] != 0;
    }
    return stage->shape == VP_SHAPE_BOX ||
           (stage->shape == VP_SHAPE_BALL ? distance <= 1 : axes <= 1);
}

int vp_stage_reach(const vp_stage_plan *stage, int axis, int dx, int dy, int dz)
{
    int offset[3] = {dx, dy, dz}, inside = -1, outside = stage->radius[axis] + 1;
    while (outside - inside > 1) {
        offset[axis] = (inside + outside) / 2;
        *(contains(stage, offset) ? &inside : &outside) = offset[axis];
    }
    return inside;
}

/* A registration's inner loops on the CPU, for rows of pixels and blocks of samples. */
#ifndef VP_FILTERS_REGISTRATION_LOOPS_H
#define VP_FILTERS_REGISTRATION_LOOPS_H

#include "Filters/level.h"
#include "sample.h"

/* A histogram that has the window's four columns side by side for each pair of bins, so that a
 * sample is one addition. */
typedef uint32_t vp_reg_windows __attribute__((vector_size(4 * sizeof(uint32_t))));

typedef struct vp_reg_loops {
    /* Leaves out what is not usable, or is 0 in the mask, which may be NULL. */
    void (*clean)(float *to, const float *from, const float *mask, int count);
    /* `from` has a pixel before its first, and two after its last. */
    void (*blend_along)(float *to, const float *from, int count, int step, float outer);
    void (*blend_across)(float *to, const float *const taps[4], int count, float outer);

    void (*look)(float *points, const float *stage, const int32_t size[3], const vp_reg_pose *pose);
    void (*warp)(float *warped, const float *points, const float *stage, const int32_t size[3],
                 const vp_reg_pose *pose, const vp_reg_rule *rule);
    void (*count)(vp_reg_windows *histogram, const float *points, const float *warped,
                  const vp_reg_rule *rule);
    void (*moments)(float *sums, const float *points, const float *warped, const vp_reg_rule *rule);
    void (*slopes)(float *sums, const float *points, const float *warped, const vp_reg_rule *rule,
                   const vp_reg_pose *pose, const float *table);
} vp_reg_loops;

VP_DECLARE_LEVELS(vp_reg_loops, vp_reg_loops);

#endif

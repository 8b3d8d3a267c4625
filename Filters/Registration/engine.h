/* The work of a registration that touches pixels and samples. host.c and device.c each do it, with
 * the arithmetic of sample.h and so to the same bits; all else is shared and sees only totals. */
#ifndef VP_FILTERS_REGISTRATION_ENGINE_H
#define VP_FILTERS_REGISTRATION_ENGINE_H

#include "Filters/Geometry/affine.h"
#include "sample.h"

enum {
    VP_REG_MOST_STAGES = 32, /* each has about half the pixels of the one before, or fewer */
    VP_REG_MOST_POSES = 64
};

/* An image at one resolution, as packed floats. An axis of size 1 has been moved to z. */
typedef struct vp_reg_stage {
    vp_reg_shrinking how;  /* `to` is its size */
    int64_t start, pixels; /* in the pyramid's memory */
    vp_affine to_space, from_space;
    double scale; /* its finest spacing */
} vp_reg_stage;

/* Its first stage is the image, lightly smoothed. */
typedef struct vp_reg_pyramid {
    int input, mask; /* the filter's inputs; the mask is 0 if there is none */
    int order[3];    /* the image's axis for each of the stages' */
    int stage_count;
    vp_reg_stage stages[VP_REG_MOST_STAGES];
    void *memory;
} vp_reg_pyramid;

/* Some poses at which to compare the same samples. */
typedef struct vp_reg_batch {
    const vp_reg_pyramid *pyramid; /* the moving image's */
    const vp_reg_stage *stage;
    vp_reg_rule rule;
    int blocks, pose_count;
    vp_reg_pose poses[VP_REG_MOST_POSES];
} vp_reg_batch;

typedef struct vp_reg_engine vp_reg_engine;

/* `memory` is a plain pointer on the host, and a vp_scratch on a device. */
typedef struct vp_reg_operations {
    vp_status (*allocate)(vp_job *job, size_t bytes, void **memory);
    vp_status (*write)(vp_job *job, void *memory, const void *from, size_t bytes);
    vp_status (*read)(vp_job *job, void *to, void *memory, size_t offset, size_t bytes);
    /* Allocates `own`, after the engine's other memory. */
    vp_status (*prepare)(vp_reg_engine *engine);
    /* Fills a pyramid's memory. */
    vp_status (*build)(vp_reg_engine *engine, const vp_reg_pyramid *pyramid);
    /* Sets the points' values to the stage's. */
    vp_status (*look)(vp_reg_engine *engine, const vp_reg_pyramid *pyramid,
                      const vp_reg_stage *stage, const vp_reg_pose *pose, int blocks);
    /* Samples the moving image for each pose, and if the rule has bins, gives its histogram. */
    vp_status (*warp)(vp_reg_engine *engine, const vp_reg_batch *batch, uint32_t *histograms);
    /* After `warp`, gives each block's sums, pose by pose: one row for the `moments`, or else all.
     * `tables` have the histograms' shape, and hold the cost's step to the next column. */
    vp_status (*sum)(vp_reg_engine *engine, const vp_reg_batch *batch, bool moments,
                     const float *tables, float *sums);
} vp_reg_operations;

struct vp_reg_engine {
    const vp_reg_operations *does;
    vp_job *job;
    int capacity;          /* the most blocks, over all of a batch's poses */
    void *points, *warped; /* blocks of samples */
    void *own[4];          /* for the operations */
};

extern const vp_reg_operations vp_reg_on_host, vp_reg_on_device;
/* pyramid_host.c */
vp_status vp_reg_build_on_host(vp_reg_engine *engine, const vp_reg_pyramid *pyramid);

static inline int vp_reg_cells(const vp_reg_rule *rule)
{
    return rule->bins * (rule->bins + VP_REG_TAILS);
}

#endif

/* Finds the transform that aligns two images, from coarse to fine.
 *
 * The metric is taken over samples of the fixed image, which lie between its pixels and mostly near
 * its edges, and stay put for a whole level. All transforms here take the fixed image's points to
 * the moving image's, both in the fixed one's unit. */
#ifndef VP_FILTERS_REGISTRATION_SOLVER_H
#define VP_FILTERS_REGISTRATION_SOLVER_H

#include "engine.h"

/* In the order of the parameters' choices. */
typedef enum vp_reg_model { VP_REG_RIGID, VP_REG_AFFINE, VP_REG_TRANSLATION } vp_reg_model;
typedef enum vp_reg_metric { VP_REG_MI, VP_REG_NCC, VP_REG_MSE } vp_reg_metric;

enum {
    VP_REG_MOST_UNKNOWNS = 12,
    VP_REG_MOST_SAMPLES = 1000000, /* more could overflow a cell of the histogram */
    VP_REG_MOST_CANDIDATES = 16
};

typedef struct vp_reg_task {
    /* The filter's inputs, by VP_REG_FIXED and VP_REG_MOVING; a mask is 0 if there is none. */
    int inputs[2], masks[2];
    vp_reg_model model;
    vp_reg_metric metric;
    int levels, iterations, samples; /* each at most */
    bool searches;                   /* for a better start than `initial` */
    vp_affine initial;
} vp_reg_task;

typedef struct vp_reg_outcome {
    vp_affine transform;
    double metric, overlap; /* over samples that are spread evenly */
    double information;     /* as in vp_reg_score */
    double smaller_overlap; /* as a share of whichever image is smaller */
    int iterations;
    bool settled;
} vp_reg_outcome;

/* solver.c */
vp_status vp_reg_solve(vp_job *job, const vp_filter *filter, const vp_reg_task *task,
                       vp_reg_outcome *outcome);

/* ---- pyramid.c ---- */

/* How many of the image's axes are longer than a pixel. */
int vp_reg_dimensions(const vp_info *info);
/* Lays the stages out, for an image of 2 or 3 dimensions and under 2^31 pixels. */
vp_status vp_reg_plan_pyramid(const vp_info *info, vp_unit unit, vp_reg_pyramid *pyramid);
/* Unit vectors at right angles that follow a stage's axes. */
void vp_reg_frame(const vp_reg_stage *stage, double axes[3][3]);

/* ---- survey.c: what a small stage tells of an image ---- */

/* The centre of some points, and their standard deviation along each of a frame's axes. */
typedef struct vp_reg_cloud {
    double centre[3], spread[3];
} vp_reg_cloud;

typedef struct vp_reg_image {
    vp_reg_pyramid pyramid;
    const vp_reg_stage *small;
    float *weights, *chosen; /* how densely to sample each of its pixels; and room for as many */
    double share;            /* of them that are not left out */
    vp_reg_cloud cloud;      /* of those */
    double mass_centre[3];
    vp_affine point_to_space; /* a sample's point is in small numbers around 0 */
} vp_reg_image;

/* `share` is 0 if all of the image is left out, and then no more is set. */
vp_status vp_reg_survey(vp_reg_engine *engine, vp_reg_image *image, double axes[3][3]);
/* Copies `weights` to `chosen`. If `evenly`, all but 0 become 1. With a `target`, those become 0
 * that `transform` takes well outside it. False if none is left. */
bool vp_reg_choose(vp_reg_image *image, bool evenly, const vp_reg_stage *target,
                   const vp_affine *transform);
/* Spreads blocks of points as `chosen` says, in memory order. */
void vp_reg_draw(const vp_reg_image *image, int blocks, float *points);
vp_reg_cloud vp_reg_cloud_of(const vp_reg_image *image, int blocks, const float *points,
                             double axes[3][3]);
/* The value that `share` of the values are below. It reorders them. */
float vp_reg_quantile(float *values, size_t count, double share);

/* ---- The solver's state ---- */

typedef struct vp_reg_level {
    const vp_reg_stage *stages[2];
    double scale;          /* the size of its pixel, which is the unit of steps */
    float low[2], high[2]; /* the range of nearly all values */
} vp_reg_level;

typedef struct vp_reg_solver {
    const vp_reg_task *task;
    vp_reg_engine engine;
    vp_reg_image images[2];
    int dimensions;
    double axes[3][3]; /* the fixed image's frame; in 2D, the last is across its plane */

    /* The level whose samples the engine has. */
    const vp_reg_level *level;
    vp_reg_rule rule;
    int blocks;
    vp_reg_cloud samples;

    /* The unknowns: each is a small motion about the samples' centre, which moves them by about a
     * pixel of the level. */
    vp_reg_model model;
    int unknowns;
    vp_affine motions[VP_REG_MOST_UNKNOWNS];

    /* On the host, for what passes to and from the engine. */
    float *points, *tables, *sums;
    uint32_t *histograms;
} vp_reg_solver;

/* ---- motion.c ---- */

void vp_reg_apply(const vp_affine *map, const double point[3], double result[3]);
/* Sets the unknowns, for the present samples. */
void vp_reg_set_model(vp_reg_solver *solver, vp_reg_model model);
/* The transform after a step in the unknowns. */
vp_affine vp_reg_move(const vp_reg_solver *solver, const vp_affine *transform, const double *step);
/* A rotation about the origin by a vector's length, in radians. */
vp_affine vp_reg_rotation(const double vector[3]);
/* Changes the offset so that the map takes one point to the other. */
void vp_reg_anchor(vp_affine *map, const double from[3], const double to[3]);
/* The root mean square of how far apart two transforms put the samples, in the level's pixels. */
double vp_reg_distance(const vp_reg_solver *solver, const vp_affine *a, const vp_affine *b);
/* For the engine: from an image's points, through a transform, to a stage's pixels. */
vp_reg_pose vp_reg_pose_of(const vp_reg_image *image, const vp_affine *transform,
                           const vp_reg_stage *stage);

/* ---- metric.c ---- */

typedef struct vp_reg_score {
    double
        count; /* of the samples that fell in both images; with too few it is 0, as is the rest */
    double metric, cost;
    /* About how much one image tells of the other, in nats for a sample. Times the count, it
     * compares transforms fairly whatever their overlaps. */
    double information;
    double gradient[VP_REG_MOST_UNKNOWNS], hessian[VP_REG_MOST_UNKNOWNS][VP_REG_MOST_UNKNOWNS];
} vp_reg_score;

vp_reg_rule vp_reg_rule_for(vp_reg_metric metric, const vp_reg_level *level, int blocks);
/* The cost's gradient and Hessian are set only if it `differentiates`. */
vp_status vp_reg_evaluate(vp_reg_solver *solver, int count, const vp_affine *transforms,
                          bool differentiates, vp_reg_score *scores);

/* ---- descent.c ---- */

typedef struct vp_reg_candidate {
    vp_affine transform;
    double count, information; /* as in its score */
    int iterations;            /* over all levels */
    bool settled;              /* at the latest */
    int twins;                 /* other starts that have led to it */
} vp_reg_candidate;

/* Improves the candidates side by side, each until its step is under `tolerance` pixels. */
vp_status vp_reg_descend(vp_reg_solver *solver, vp_reg_candidate *candidates, int count,
                         int iterations, double tolerance);

/* ---- search.c ---- */

/* Finds up to VP_REG_MOST_CANDIDATES promising starts, the likeliest beforehand first. Each round,
 * from 0, tries others. */
vp_status vp_reg_search(vp_reg_solver *solver, int round, vp_reg_candidate *candidates, int *count);
/* Keeps up to `kept` of the best that differ from each other, the best first, and returns how many.
 * A later one must be clearly better to pass an earlier one. */
int vp_reg_shortlist(const vp_reg_solver *solver, vp_reg_candidate *candidates, int count,
                     int kept);

/* Whether a shortlist's first is a good match, and no accident. */
bool vp_reg_is_decided(const vp_reg_candidate *candidates, int count);

/* transform_save.c: for `expand`. Adds a part after `solver` that writes its transform to the file
 * that the whole's parameter "save" names. */
vp_filter *vp_reg_add_saver(vp_filter *whole, vp_filter *solver);

#endif

/* Images of one scene that is given by a formula, so that their true alignment is known exactly. */
#ifndef VP_TESTING_REGISTRATION_SCENE_H
#define VP_TESTING_REGISTRATION_SCENE_H

#include "Testing/support.h"

/* From a moving image's points to the scene's: stretches, turns about x, y and z, and a shift. The
 * scene is about 60 mm across, around the origin. */
typedef struct motion {
    double degrees[3], shift_mm[3], stretch[3];
} motion;

typedef enum contrast {
    PLAIN,
    INVERTED,
    FOLDED /* the middle values are the brightest */
} contrast;

/* How the scene is imaged. What is left at 0 has the plainest meaning. */
typedef struct view {
    int size[3];
    double spacing_mm[3], centre_mm[3];
    double degrees[3]; /* of the grid's own turn */
    bool mirrored, in_um;
    contrast contrast;
    vp_type type;
    int components;
    double noise; /* its half-width; the scene's values reach about 200 */
} view;

/* Adds a source of this name, and lends its image. */
vp_image *add_view(vp_pipeline *pipeline, const char *name, const view *how, const motion *moved);
/* The scene's value at a pixel of an image that has not been moved. */
double scene_at_pixel(const vp_info *info, int x, int y, int z);
/* How far, in mm, a step's transform is off at the worst corner of a box around the scene. */
double misalignment_mm(vp_filter *step, const motion *moved, bool is_flat);

#endif

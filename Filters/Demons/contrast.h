/* How `demons` brings two images' values to one scale. */
#ifndef VP_FILTERS_DEMONS_CONTRAST_H
#define VP_FILTERS_DEMONS_CONTRAST_H

#include "engine.h"

/* The values that count; others are clamped to them. `low > high` if none is finite. */
typedef struct vp_demons_window {
    double low, high;
    double core; /* the width without the rarest values */
} vp_demons_window;

/* The whole range, unless a few pixels lie far outside the others. */
vp_demons_window vp_demons_choose_window(const vp_demons_extremes *extremes);

/* The fixed image's value that is expected for the moving one's at each edge of a bin. `core` is
 * the share of the moving image's window that its core takes. The tally must not be empty. */
void vp_demons_fit_table(const vp_demons_tally *tally, double core,
                         float table[VP_DEMONS_BINS + 1]);
/* The share of the fixed image's variance that goes with the moving one's values. */
double vp_demons_explained(const vp_demons_tally *tally);

#endif

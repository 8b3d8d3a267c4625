/* How a backprojection is fitted to an OpenCL device: its region is cut into blocks, and a block's
 * views into batches, whose windows on the detector are packed as backproject.cl describes. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LAYOUT_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_LAYOUT_H

#include "GPU/Raw/layers.h"
#include "backproject.h"
#include "backproject_frame.h"

enum { VP_CT_TABLES = 2 }; /* of landings: the device works on one while the next is sent */

typedef struct vp_ct_layout {
    const vp_backprojection *what;
    vp_region region;
    vp_ct_landing *matrices; /* for each view, without a window */

    /* These choose the program. */
    vp_ct_form form;
    int depth, channels;
    bool is_image;

    vp_layers_format format; /* which may have more channels than are used */
    int64_t block[4];
    int64_t width, height, views; /* of the texels for a batch */
    size_t kept_bytes; /* for a block's sums between batches, if the output will not do */
} vp_ct_layout;

/* Keeps within the device's limits and what is left of its budget. Clear it after a failure too. */
vp_status vp_ct_layout_choose(vp_job *job, const vp_backprojection *what, const vp_region *region,
                              vp_ct_layout *layout);
void vp_ct_layout_clear(vp_ct_layout *layout);

/* Lists the views in which the block meets the detector, and returns their number. */
int64_t vp_ct_layout_landings(const vp_ct_layout *layout, const vp_region *block,
                              vp_ct_landing landings[]);
/* All but `count`, `starts`, `ends` and `component`. */
vp_ct_batch vp_ct_layout_batch(const vp_ct_layout *layout, const vp_region *block);

/* Of the texels for one view. */
size_t vp_ct_layout_view_bytes(const vp_ct_layout *layout);
/* The width, height and layers of the image. */
void vp_ct_layout_image(const vp_ct_layout *layout, int64_t size[3]);

#endif

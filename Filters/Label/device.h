/* Labels an image that one OpenCL device holds whole. */
#ifndef VP_FILTERS_LABEL_DEVICE_H
#define VP_FILTERS_LABEL_DEVICE_H

#include <voxpipe/filter.h>

/* Each component of each time point is a volume, which is numbered on its own. */
typedef struct vp_object_count {
    uint64_t total, most_in_a_volume;
} vp_object_count;

/* For the `generate` hook of a filter whose first input is words, and whose result is u32. */
vp_status vp_label_on_device(vp_job *job, const vp_filter *filter, bool full,
                             vp_object_count *count);

#endif

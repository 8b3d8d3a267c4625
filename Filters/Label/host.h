/* Labels on the host, once Flood/runs.h has united an image's runs. */
#ifndef VP_FILTERS_LABEL_HOST_H
#define VP_FILTERS_LABEL_HOST_H

#include "Filters/Flood/runs.h"
#include "device.h"

/* Replaces each piece's parent with its label. */
vp_status vp_label_pieces(const vp_runs *runs, vp_object_count *count);
/* Then makes the job's region of the u32 result. Several jobs may do so at once. `origin` is the
 * pixel at which the words begin. */
vp_status vp_label_paint(const vp_runs *runs, const int64_t origin[4], vp_job *job);

/* paint.level.h */
typedef struct vp_paint_loops {
    /* Sets a part of the view, past the caches if it `streams`. */
    void (*paint)(const vp_runs *runs, const vp_view *labels, const vp_region *part, bool streams);
} vp_paint_loops;

VP_DECLARE_LEVELS(vp_paint_loops, vp_paint_loops);

#endif

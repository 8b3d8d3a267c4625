/* The two parts of flat_field. */
#ifndef VP_FILTERS_PROJECTION_FLAT_FIELD_H
#define VP_FILTERS_PROJECTION_FLAT_FIELD_H

#include "Core/geometry.h"
#include "flat.h"

#include <voxpipe/filter.h>

/* calibration.c: from the frames of the flat, and of `dark`, to the slices of flat.h. */
extern const vp_filter_class vp_calibration_class;
/* transmission.c: from projections and a `calibration` to the result. */
extern const vp_filter_class vp_transmission_class;

/* The region's columns and rows and those beside them, in all of an input's frames. */
static inline vp_region vp_frames_around(const vp_info *input, const vp_region *region)
{
    const vp_region whole = vp_info_region(input);
    const vp_region grown = {
        {region->index[0] - 1, region->index[1] - 1},
        {region->size[0] + 2, region->size[1] + 2, input->size[2], input->size[3]}};
    vp_region inside = whole;
    vp_region_intersect(&grown, &whole, &inside);
    return inside;
}

#endif

/* The size and spacing parameters that generated sources share. */
#ifndef VP_FILTERS_SOURCE_GRID_H
#define VP_FILTERS_SOURCE_GRID_H

#include <float.h>
#include <voxpipe/filter.h>

#define VP_SIZE_PARAMETER                                                                          \
    {                                                                                              \
        "size", VP_PARAMETER_INTEGER, NULL,                                                        \
            "pixels along x,y or x,y,z or x,y,z,t; one number makes a cube",                       \
            VP_PARAMETER_REQUIRED | VP_PARAMETER_PER_AXIS, 1, INT32_MAX                            \
    }
#define VP_SPACING_PARAMETER                                                                       \
    {                                                                                              \
        "spacing", VP_PARAMETER_LENGTH, "1",                                                       \
            "the distance between pixels; a suffix sets the unit", VP_PARAMETER_ABOVE_MIN, 0,      \
            DBL_MAX                                                                                \
    }

vp_status vp_grid_inform(const vp_filter *filter, vp_info *info);
vp_filter *vp_grid_source(vp_pipeline *pipeline, const char *filter, int64_t x, int64_t y,
                          int64_t z);

#endif

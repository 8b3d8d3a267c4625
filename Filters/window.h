/* What filters over a box of pixels share. */
#ifndef VP_FILTERS_WINDOW_H
#define VP_FILTERS_WINDOW_H

#include "Core/builtin.h"

#include <voxpipe/filter.h>

#define VP_RADIUS_PARAMETER                                                                        \
    {                                                                                              \
        "radius", VP_PARAMETER_RADIUS, "1", "how far the box reaches from its centre",             \
            .max = VP_MAX_RADIUS                                                                   \
    }
#define VP_MARGIN_PARAMETER                                                                        \
    {                                                                                              \
        "margin", VP_PARAMETER_CHOICE, "compute",                                                  \
            "zero gives 0 wherever the window overhangs the image", .choices = "compute|zero"      \
    }

/* The most pixels in a window whose every pixel is visited. */
enum { VP_MAX_WINDOW = 1 << 24 };

static inline double vp_window_pixels(const int radius[3])
{
    return (2.0 * radius[0] + 1) * (2.0 * radius[1] + 1) * (2.0 * radius[2] + 1);
}

static inline vp_status vp_window_check(const int radius[3])
{
    if (vp_window_pixels(radius) <= VP_MAX_WINDOW) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "a window of %dx%dx%d pixels is over the limit of %d in all",
                   2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1, VP_MAX_WINDOW);
}

/* Makes the `radius` parameter the outline's. */
static inline vp_status vp_window_from_radius(const vp_filter *filter, vp_outline *outline)
{
    double radius[3];
    vp_status status = vp_get_axes(filter, "radius", radius);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++) {
        if (radius[axis] > VP_MAX_RADIUS)
            return vp_fail(VP_ERR_ARGUMENT, "radius=%s is %g pixels along %c, over the limit of %d",
                           vp_get_text(filter, "radius"), radius[axis], "xyz"[axis], VP_MAX_RADIUS);
        outline->radius[axis] = (int)radius[axis];
    }
    const vp_info *info = outline->info;
    if (status == VP_OK && vp_window_pixels(outline->radius) == 1 &&
        vp_get_number(filter, "radius") > 0 && info->size[0] > 1)
        vp_warn(filter, "radius=%s rounds to 0 pixels, as the spacing is %g,%g,%g%s",
                vp_get_text(filter, "radius"), info->spacing[0], info->spacing[1], info->spacing[2],
                vp_unit_name(info->unit));
    return status;
}

/* Finishes a constructor. */
static inline vp_filter *vp_window_filter(vp_filter *input, const char *name, const char *parameter,
                                          int size)
{
    vp_filter *filter = vp_builtin_after(input, name);
    vp_set_number(filter, parameter, size);
    return vp_filter_checked(filter);
}

#endif

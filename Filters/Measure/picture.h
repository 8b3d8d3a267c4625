/* The part of `preview` that draws slices side by side. */
#ifndef VP_FILTERS_MEASURE_PICTURE_H
#define VP_FILTERS_MEASURE_PICTURE_H

#include <voxpipe/filter.h>

/* In the order of the parameter's choices. */
typedef enum vp_picture_style {
    VP_PICTURE_AUTO,
    VP_PICTURE_GREY,
    VP_PICTURE_LABELS,
    VP_PICTURE_RGB
} vp_picture_style;

/* Its first input is a slice, and the list `with` has up to two more, of the same type. It reads
 * `lower`, `upper`, `style` and `max_size` from its whole. */
extern const vp_filter_class vp_picture_class;

#endif

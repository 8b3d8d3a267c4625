/* Parameters that name axes or give a number for each, and the origin of a grid that has moved. */
#ifndef VP_FILTERS_GEOMETRY_AXES_H
#define VP_FILTERS_GEOMETRY_AXES_H

#include <voxpipe/filter.h>

#define VP_LIST_HELP                                                                               \
    "A list is x,y,z and time, and axes that it leaves out stay as they are; one value serves "    \
    "for each spatial axis that is longer than 1."

/* Reads a list as VP_LIST_HELP says, for an image of `size`. */
vp_status vp_axes_get_list(const vp_filter *filter, const char *name, const int64_t size[4],
                           int64_t list[4]);
/* For constructors. A NULL list is left at its default. */
void vp_axes_set_list(vp_filter *filter, const char *name, const int64_t list[3]);

/* Reads distinct axes, as "x,z" or "xz". `letters` has those that are allowed, in order; a fifth
 * and later ones are other names for the first. Returns how many, or 0 if the text is faulty. */
int vp_axes_parse(const char *text, const char *letters, int axes[4]);

/* Puts the origin where that pixel is now. */
void vp_axes_move_origin(vp_info *info, int axis, double pixel);

#endif

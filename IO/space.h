/* Between a file's vectors in space and an image's spacing and direction. */
#ifndef VP_IO_SPACE_H
#define VP_IO_SPACE_H

#include "Core/vector.h"

#include <voxpipe/voxpipe.h>

/* The unit vector along an axis. */
void vp_axis_direction(const vp_info *info, int axis, double direction[3]);
/* Sets an axis's spacing and direction from the step between two of its pixels. */
vp_status vp_set_axis(vp_info *info, int axis, const double step[3]);
/* Points the axes from `known` (1 or 2) on at right angles to those before. */
void vp_complete_axes(vp_info *info, int known);
/* Turns a negative spacing into a reversed direction. */
void vp_absorb_signs(vp_info *info);
/* Reverses a coordinate of space: x and y, to go between RAS and LPS. */
void vp_mirror_space(vp_info *info, int coordinate);

/* How many axes a file needs for the image and its geometry: 2, 3 or 4. */
int vp_axes_needed(const vp_info *info);
/* The largest cosine between two axes; 0 without shear. */
double vp_shear(const vp_info *info);

void vp_convert_lengths(vp_info *info, vp_unit unit);
/* The seconds in a unit of time, or 0 if it is not known. "" is a second. */
double vp_seconds_in(const char *unit);

#endif

/* The rows that describe a scan, its volume and its stack, for the parameter tables. */
#ifndef VP_FILTERS_TOMOGRAPHY_SCAN_PARAMETERS_H
#define VP_FILTERS_TOMOGRAPHY_SCAN_PARAMETERS_H

#include "Core/parameter.h"

#include <float.h>

/* For vp_part_inherit(). */
#define VP_CT_SCAN_NAMES "geometry arc angles sod sdd pixel center center_row tilt vectors"
#define VP_CT_VOLUME_NAMES "size spacing"

/* clang-format off */
#define VP_CT_CIRCLE_PARAMETERS                                                                    \
    {"geometry", VP_PARAMETER_CHOICE, NULL, "the beam; parallel by default", 0, 0, 0,              \
     "parallel|cone"},                                                                             \
    {"arc", VP_PARAMETER_NUMBER, NULL,                                                             \
     "the step in degrees times the number of views; by default 180, or 360 for a cone", 0,        \
     -1e6, 1e6},                                                                                   \
    {"angles", VP_PARAMETER_TEXT, NULL, "a text file with each view's angle in degrees"},          \
    {"sod", VP_PARAMETER_LENGTH, NULL, "from a cone's source to the axis, in mm unless suffixed",  \
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},                                     \
    {"sdd", VP_PARAMETER_LENGTH, NULL,                                                             \
     "from a cone's source to the detector, in mm unless suffixed",                                \
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},                                     \
    {"pixel", VP_PARAMETER_LENGTH, NULL,                                                           \
     "the detector's pitch, or x,y, in mm unless suffixed; by default from the image's spacing",   \
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},                                     \
    {"center_row", VP_PARAMETER_NUMBER, NULL,                                                      \
     "the row of the plane z = 0, from 0; by default the middle", 0, -1e9, 1e9},                   \
    {"tilt", VP_PARAMETER_NUMBER, NULL,                                                            \
     "the detector's turn in its own plane, in degrees from +x towards +z", 0, -45, 45}

#define VP_CT_SCAN_PARAMETERS                                                                      \
    VP_CT_CIRCLE_PARAMETERS,                                                                       \
    {"center", VP_PARAMETER_TEXT, NULL,                                                            \
     "the column of the axis, from 0, or auto; by default the middle"},                            \
    {"vectors", VP_PARAMETER_TEXT, NULL,                                                           \
     "a text file with 12 numbers in mm for each view: the source or the rays' direction, the "    \
     "detector's middle, and the steps to the next column and row"}

#define VP_CT_VOLUME_PARAMETERS                                                                    \
    {"size", VP_PARAMETER_INTEGER, NULL,                                                           \
     "the volume's voxels along x,y or x,y,z; by default what the detector sees",                  \
     VP_PARAMETER_PER_AXIS, 1, INT32_MAX},                                                         \
    {"spacing", VP_PARAMETER_LENGTH, NULL,                                                         \
     "between voxels, or x,y,z, in mm unless suffixed; by default the pixel at the axis",          \
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX}

#define VP_CT_STACK_PARAMETERS                                                                     \
    {"views", VP_PARAMETER_INTEGER, NULL, "how many projections", VP_PARAMETER_REQUIRED, 1, 1e7},  \
    {"detector", VP_PARAMETER_INTEGER, NULL,                                                       \
     "its columns,rows; by default as wide and high as the volume", VP_PARAMETER_PER_AXIS, 1,      \
     INT32_MAX}
/* clang-format on */

#endif

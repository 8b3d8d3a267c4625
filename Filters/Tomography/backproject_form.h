/* The forms of a scan: what changes in any view as a voxel moves along z. Each includes those
 * before it. C11 and OpenCL C at once, and macros so that a kernel's #if can test them. */
#ifndef VP_FILTERS_TOMOGRAPHY_BACKPROJECT_FORM_H
#define VP_FILTERS_TOMOGRAPHY_BACKPROJECT_FORM_H

#define VP_CT_FLAT 0    /* only the row, which depends on nothing else: slices are independent */
#define VP_CT_UPRIGHT 1 /* only the row */
#define VP_CT_TILTED 2  /* the column too */
#define VP_CT_OBLIQUE 3 /* the distance from the source too */
typedef int vp_ct_form;

#endif

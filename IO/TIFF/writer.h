/* Writing TIFF files. */
#ifndef VP_IO_TIFF_WRITER_H
#define VP_IO_TIFF_WRITER_H

#include "Core/text.h"
#include "IO/TIFF/header.h"
#include "IO/format.h"

/* The hooks of vp_format. */
vp_status vp_tiff_check(const vp_filter *filter, const vp_write_plan *plan);
vp_status vp_tiff_begin(const vp_write_plan *plan, const vp_file *file, void **writer);
vp_status vp_tiff_write(void *writer, vp_job *job, const vp_view *pixels);
vp_status vp_tiff_end(void *writer);
vp_status vp_tiff_lay_out(void *writer, vp_places *places);
void vp_tiff_free_writer(void *writer);

/* Whether the file could outgrow the 32-bit offsets of classic TIFF. */
bool vp_tiff_needs_big(const vp_info *info);

/* The resolution tags and the description that together give an image's axes and geometry. The
 * densities are 0 if the tags cannot hold them. */
vp_tiff_resolution vp_tiff_imagej_resolution(const vp_info *info);
void vp_tiff_imagej_describe(const vp_info *info, int channels, vp_string *description);
vp_tiff_resolution vp_tiff_ome_resolution(const vp_info *info);
void vp_tiff_ome_describe(const vp_info *info, int channels, vp_string *xml);
/* OME's name for a type; NULL if it lacks it. */
const char *vp_tiff_ome_type(vp_type type);

/* For both: the densities in some unit, and the `voxpipe_*` lines, which need no escapes in XML. */
vp_tiff_resolution vp_tiff_resolution_in(const vp_info *info, vp_unit unit);
void vp_tiff_describe_exactly(const vp_info *info, vp_string *description);

#endif

/* The header of NIfTI-1, NIfTI-2 and their forerunner Analyze 7.5, and the geometry in it. */
#ifndef VP_IO_NIFTI_HEADER_H
#define VP_IO_NIFTI_HEADER_H

#include "IO/format.h"

enum { VP_NIFTI_1_BYTES = 348, VP_NIFTI_2_BYTES = 540, VP_NIFTI_EXTENDER_BYTES = 4 };
enum { VP_NIFTI_DISPLACEMENTS = 1006, VP_NIFTI_VECTORS = 1007 }; /* intents */

/* The members have the standard's names. All numbers are held as doubles. */
typedef struct vp_nifti_header {
    int version; /* 0 for Analyze */
    bool big_endian, detached;
    double dim[8], pixdim[8], datatype, bitpix, vox_offset, scl_slope, scl_inter;
    double xyzt_units, toffset, intent_code, cal_max, cal_min, slice_duration, slice_code;
    double qform_code, sform_code, quatern[3], qoffset[3], srow[12];
    char descrip[81], aux_file[25], intent_name[17];
} vp_nifti_header;

static inline size_t vp_nifti_header_bytes(const vp_nifti_header *header)
{
    return header->version == 2 ? VP_NIFTI_2_BYTES : VP_NIFTI_1_BYTES;
}

/* False if the bytes are not the start of a header. What lies beyond them is taken to be zero. */
bool vp_nifti_decode(const unsigned char *stored, size_t bytes, vp_nifti_header *header);
/* Little-endian, into zeros, and without the texts. */
void vp_nifti_encode(const vp_nifti_header *header, unsigned char stored[VP_NIFTI_2_BYTES]);

typedef struct vp_nifti_type {
    int code;
    vp_type type;
    int samples;
} vp_nifti_type;
/* Ends with code 0. */
extern const vp_nifti_type vp_nifti_types[];

/* The inspection's size must be set. */
vp_status vp_nifti_get_geometry(const vp_nifti_header *header, const vp_file *file,
                                vp_inspection *found);
void vp_nifti_set_geometry(const vp_info *info, vp_nifti_header *header);
/* Whether the axes are too far from square to be a rotation with rounding noise. */
bool vp_nifti_is_sheared(const vp_info *info);

/* The hooks of vp_format for writing. */
const char *vp_nifti_data_extension(const vp_write_plan *plan);
vp_status vp_nifti_check(const vp_filter *filter, const vp_write_plan *plan);
vp_status vp_nifti_begin(const vp_write_plan *plan, const vp_file *file, void **writer);

#endif

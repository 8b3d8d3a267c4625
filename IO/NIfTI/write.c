/* Writing NIfTI: version 1, or version 2 for an image that does not fit into that. */
#include "Core/Files/path.h"
#include "IO/Array/writer.h"
#include "IO/NIfTI/header.h"
#include "IO/space.h"

#include <float.h>
#include <string.h>

/* Other programs look for the pixels only in the letter case of the header's extension. */
const char *vp_nifti_data_extension(const vp_write_plan *plan)
{
    if (!vp_path_ends_with(plan->path, ".hdr")) return NULL;
    return strcmp(strrchr(plan->path, '.'), ".HDR") == 0 ? ".IMG" : ".img";
}

vp_status vp_nifti_check(const vp_filter *filter, const vp_write_plan *plan)
{
    bool zipped = vp_path_ends_with(plan->path, ".gz");
    if (plan->compression == (zipped ? VP_COMPRESSION_NONE : VP_COMPRESSION_DEFLATE))
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the name decides whether NIfTI is compressed; write a %s file instead",
                       zipped ? ".nii" : ".nii.gz");
    vp_status status = vp_array_check_type(plan, "NIfTI");
    if (status == VP_OK && vp_nifti_is_sheared(&plan->info))
        vp_warn(filter,
                "\"%s\": the axes are sheared, which the sform holds but ITK refuses to read from "
                "NIfTI; it reads them from a .nrrd or .mha file",
                plan->path);
    return status;
}

static bool fits_version_1(const vp_nifti_header *header)
{
    bool fits = true;
    for (int i = 1; i < 8; i++)
        fits &= header->dim[i] <= INT16_MAX && header->pixdim[i] >= FLT_MIN &&
                header->pixdim[i] <= FLT_MAX;
    /* A float must place the origin to a hundredth of a pixel. */
    double pixel = fmin(header->pixdim[1], fmin(header->pixdim[2], header->pixdim[3]));
    for (int row = 0; row < 3; row++) {
        double origin = header->srow[4 * row + 3];
        fits &= fabs(origin) <= FLT_MAX && fabs((float)origin - origin) <= 0.01 * pixel;
    }
    return fits;
}

vp_status vp_nifti_begin(const vp_write_plan *plan, const vp_file *file, void **writer)
{
    const vp_info *info = &plan->info;
    vp_nifti_header header = {.detached = plan->data != NULL, .scl_slope = 1};
    for (int axis = 0; axis < 7; axis++)
        header.dim[axis + 1] = axis < 4 ? (double)info->size[axis] : 1;
    header.dim[0] = info->components > 1 ? 5 : vp_axes_needed(info);
    header.dim[5] = info->components;
    header.intent_code = info->components > 1 ? VP_NIFTI_VECTORS : 0;
    const vp_nifti_type *kind = vp_nifti_types;
    while (kind->type != info->type) kind++;
    header.datatype = kind->code;
    header.bitpix = 8 * (double)vp_type_size(info->type);
    vp_nifti_set_geometry(info, &header);
    header.version = fits_version_1(&header) ? 1 : 2;

    size_t bytes = vp_nifti_header_bytes(&header) + (header.detached ? 0 : VP_NIFTI_EXTENDER_BYTES);
    header.vox_offset = header.detached ? 0 : (double)bytes;
    unsigned char stored[VP_NIFTI_2_BYTES + VP_NIFTI_EXTENDER_BYTES] = {0};
    vp_nifti_encode(&header, stored);
    bool zipped = vp_path_ends_with(plan->path, ".gz");
    const vp_array_output output = {stored, bytes, zipped ? VP_WRAPPER_GZIP : VP_WRAPPER_NONE,
                                    .wraps_header = zipped, .planar = true};
    return vp_array_begin(plan, file, &output, writer);
}

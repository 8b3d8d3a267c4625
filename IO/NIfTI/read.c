/* The NIfTI format's table, and reading its header. */
#include "Core/Files/path.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "IO/Array/array.h"
#include "IO/Array/writer.h"
#include "IO/NIfTI/header.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool recognises(const unsigned char *head, size_t bytes)
{
    unsigned char inflated[VP_NIFTI_2_BYTES];
    if (vp_is_gzip(head, bytes)) {
        bytes = vp_gzip_peek(head, bytes, inflated, sizeof inflated);
        head = inflated;
    }
    vp_nifti_header header;
    if (!vp_nifti_decode(head, bytes, &header)) return false;
    return header.version > 0 || bytes < VP_NIFTI_1_BYTES ||
           (header.dim[0] >= 1 && header.dim[0] <= 7);
}

static vp_status load_header(const vp_file *file, vp_nifti_header *header, bool *compressed)
{
    unsigned char stored[VP_NIFTI_2_BYTES];
    size_t bytes = (size_t)vp_least(sizeof stored, (int64_t)file->bytes);
    vp_status status = vp_file_read(file, 0, stored, bytes);
    *compressed = status == VP_OK && vp_is_gzip(stored, bytes);
    if (*compressed) {
        void *decoder = vp_decoder_deflate.start(0, VP_TYPE_NONE);
        if (!decoder) return vp_fail_memory();
        status = vp_decoder_deflate.decode(decoder, file, stored, sizeof stored, &bytes);
        vp_decoder_deflate.free(decoder);
    }
    if (status != VP_OK) return status;
    if (vp_nifti_decode(stored, bytes, header) && bytes >= vp_nifti_header_bytes(header))
        return VP_OK;
    return vp_fail(VP_ERR_FORMAT, "the file is truncated: it ends within its header");
}

/* Sets the size and the components, which are those of the axes from the fifth on. */
static vp_status take_shape(const vp_nifti_header *header, vp_info *info)
{
    if (header->dim[0] < 1 || header->dim[0] > 7)
        return vp_fail(VP_ERR_FORMAT, "the header is damaged: it counts %.0f axes", header->dim[0]);
    double components = 1;
    for (int axis = 0; axis < (int)header->dim[0]; axis++) {
        /* Some programs count axes that they leave at 0. */
        double size = axis >= 3 && header->dim[axis + 1] == 0 ? 1 : header->dim[axis + 1];
        if (size < 1 || size > 0x1p53)
            return vp_fail(VP_ERR_FORMAT, "the header is damaged: axis %d has size %.0f", axis + 1,
                           size);
        if (axis < 4)
            info->size[axis] = (int64_t)size;
        else
            components *= size;
    }
    if (components > VP_MAX_COMPONENTS)
        return vp_fail(VP_ERR_UNSUPPORTED, "it has %.0f components, and the limit is %d",
                       components, VP_MAX_COMPONENTS);
    info->components = (int)components;
    return VP_OK;
}

static vp_status take_samples(const vp_nifti_header *header, vp_info *info, vp_layout *layout)
{
    const vp_nifti_type *kind = vp_nifti_types;
    while (kind->code && kind->code != header->datatype) kind++;
    if (!kind->code)
        return vp_fail(VP_ERR_UNSUPPORTED, "its datatype, number %.0f, is not supported",
                       header->datatype);
    if (kind->samples > 1 && info->components > 1)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "vectors of colours or complex numbers are not supported");
    double bits = 8 * (double)vp_type_size(kind->type) * kind->samples;
    if (header->bitpix != 0 && header->bitpix != bits)
        return vp_fail(VP_ERR_FORMAT,
                       "the header is damaged: its datatype has %.0f bits, but its bitpix is %.0f",
                       bits, header->bitpix);
    *layout = vp_layout_make(kind->type);
    layout->big_endian = header->big_endian;
    if (info->components > 1)
        memcpy(layout->order, (const int[]){0, 1, 2, VP_AXIS_T, VP_AXIS_C}, sizeof layout->order);
    /* Displacements are in RAS like the rest, whereas plain vectors are in no stated space. */
    if (header->intent_code == VP_NIFTI_DISPLACEMENTS && (info->components | 1) == 3)
        layout->negated = 2;
    info->components *= kind->samples;

    if (kind->samples <= 2 && isfinite(header->scl_slope) && header->scl_slope != 0) {
        layout->slope = header->scl_slope;
        layout->intercept = isfinite(header->scl_inter) ? header->scl_inter : 0;
    }
    bool scaled = layout->slope != 1 || layout->intercept != 0 || layout->negated;
    info->type = !scaled ? kind->type : vp_type_fits_float(kind->type) ? VP_F32 : VP_F64;
    return VP_OK;
}

static void take_metadata(const vp_nifti_header *header, vp_metadata *metadata)
{
    const struct {
        const char *key;
        double value;
    } numbers[] = {{"version", header->version},       {"sform_code", header->sform_code},
                   {"qform_code", header->qform_code}, {"intent_code", header->intent_code},
                   {"scl_slope", header->scl_slope},   {"scl_inter", header->scl_inter},
                   {"cal_min", header->cal_min},       {"cal_max", header->cal_max},
                   {"slice_code", header->slice_code}, {"slice_duration", header->slice_duration}};
    for (size_t i = 0; i < VP_COUNT(numbers); i++)
        if (isnormal(numbers[i].value))
            vp_metadata_add(metadata, numbers[i].key, "%s", vp_number_text(numbers[i].value).text);
    vp_metadata_add(metadata, "descrip", "%s", header->descrip);
    vp_metadata_add(metadata, "aux_file", "%s", header->aux_file);
    vp_metadata_add(metadata, "intent_name", "%s", header->intent_name);
}

/* The pixels of "a.hdr" are in "a.img" or "a.img.gz"; the one that has the header's letter case and
 * compression comes first. The caller frees the path. */
static char *find_pixels(const char *path)
{
    static const char *const endings[] = {".img", ".IMG", ".img.gz", ".IMG.GZ"};
    const char *name = vp_path_name(path);
    bool zipped = vp_path_ends_with(name, ".gz");
    const char *dot = memrchr(name, '.', strlen(name) - (zipped ? 3 : 0));
    bool capitals = dot && strncmp(dot, ".HDR", 4) == 0;
    size_t old_bytes = dot ? strlen(dot) : 0, first = (zipped ? 2 : 0) + (capitals ? 1 : 0);
    for (size_t i = 0; i < VP_COUNT(endings); i++) {
        char *found = vp_path_with_ending(path, old_bytes, endings[first ^ i]);
        if (!found || access(found, F_OK) == 0) return found;
        free(found);
    }
    return vp_path_with_ending(path, old_bytes, endings[first]);
}

static vp_status take_offset(const vp_nifti_header *header, bool compressed, vp_layout *layout)
{
    double offset = header->vox_offset;
    if (!(offset >= 0 && offset < 0x1p53) || offset != floor(offset))
        return vp_fail(VP_ERR_FORMAT, "the header is damaged: its vox_offset is %g", offset);
    if (!header->detached)
        offset = fmax(offset, (double)vp_nifti_header_bytes(header) + VP_NIFTI_EXTENDER_BYTES);
    layout->decoder = compressed ? &vp_decoder_deflate : NULL;
    *(compressed ? &layout->skipped_decoded_bytes : &layout->skipped_bytes) = (int64_t)offset;
    return VP_OK;
}

static vp_status inspect(vp_inspection *found, const vp_file *file, void **reader)
{
    vp_nifti_header header = {0};
    vp_layout layout = {0};
    bool compressed = false;
    vp_status status = load_header(file, &header, &compressed);
    if (status == VP_OK) status = take_shape(&header, &found->info);
    if (status == VP_OK) status = take_samples(&header, &found->info, &layout);
    if (status == VP_OK) status = vp_nifti_get_geometry(&header, file, found);
    if (status != VP_OK) return status;
    take_metadata(&header, found->metadata);

    char *pixels = header.detached ? find_pixels(file->path) : NULL;
    if (header.detached && !pixels) return vp_fail_memory();
    status = take_offset(&header, pixels ? vp_path_ends_with(pixels, ".gz") : compressed, &layout);
    if (status == VP_OK) status = vp_array_new(found, &layout, 1, reader);
    if (status == VP_OK)
        status = pixels ? vp_array_add_detached(*reader, found, file, vp_path_name(pixels))
                        : vp_array_add_attached(*reader, file, 0);
    free(pixels);
    return status;
}

const vp_format vp_format_nifti = {
    .name = "NIfTI",
    .extensions = (const char *const[]){".nii", ".nii.gz", ".hdr", NULL},
    .recognises = recognises,
    .inspect = inspect,
    .read = vp_array_read,
    .rest = vp_array_rest,
    .free_reader = vp_array_free,
    .data_extension = vp_nifti_data_extension,
    .keeps_moment = true,
    .check = vp_nifti_check,
    .begin = vp_nifti_begin,
    .write = vp_array_write,
    .end = vp_array_end,
    .lay_out = vp_array_lay_out,
    .free_writer = vp_array_free_writer,
};

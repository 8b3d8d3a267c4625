/* Raw files: samples alone, which `read`'s parameters describe. */
#include "Core/geometry.h"
#include "IO/Array/array.h"
#include "IO/Array/writer.h"

#include <inttypes.h>

static vp_status inspect(vp_inspection *found, const vp_file *file, void **reader)
{
    const vp_filter *filter = found->filter;
    vp_info *info = &found->info;
    double size[4] = {1, 1, 1, 1};
    if (vp_get_numbers(filter, "size", size, 4) == 1) size[1] = size[2] = size[0];
    for (int axis = 0; axis < 4; axis++) info->size[axis] = (int64_t)size[axis];
    info->type = (vp_type)(VP_U8 + (int)vp_get_number(filter, "raw_type"));
    if (vp_has(filter, "components")) info->components = (int)vp_get_number(filter, "components");
    vp_layout layout = vp_layout_make(info->type);
    layout.big_endian = vp_get_number(filter, "endian") == 1;
    if (vp_has(filter, "offset")) layout.skipped_bytes = (int64_t)vp_get_number(filter, "offset");
    vp_status status = vp_array_new(found, &layout, 1, reader);
    if (status != VP_OK) return status;

    vp_region whole = vp_info_region(info);
    uint64_t due = (uint64_t)vp_region_pixels(&whole) * vp_info_pixel_bytes(info);
    if (file->bytes < due + (uint64_t)layout.skipped_bytes)
        return vp_fail(VP_ERR_FORMAT,
                       "it has %" PRIu64 " bytes, but %s pixels of %s from offset %" PRId64
                       " need %" PRIu64,
                       file->bytes, vp_size_text(info->size).text, vp_type_name(info->type),
                       layout.skipped_bytes, due + (uint64_t)layout.skipped_bytes);
    if (file->bytes > due && !vp_has(filter, "offset"))
        return vp_fail(VP_ERR_FORMAT,
                       "it has %" PRIu64 " bytes, but %s pixels of %s need only %" PRIu64
                       "; check size and raw_type, or add offset=%" PRIu64
                       " if the rest is a header, or offset=0 if it follows the pixels",
                       file->bytes, vp_size_text(info->size).text, vp_type_name(info->type), due,
                       file->bytes - due);
    return vp_array_add_attached(*reader, file, 0);
}

static vp_status check(const vp_filter *filter, const vp_write_plan *plan)
{
    if (plan->compression == VP_COMPRESSION_DEFLATE)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "a raw file is never compressed; write a .nrrd or .nii.gz file instead");
    const vp_info *info = &plan->info, plain = vp_info_make(info->type, 1, 1, 1);
    bool lost = info->unit != VP_UNIT_NONE;
    for (int i = 0; i < 4; i++) lost |= info->spacing[i] != 1 || info->origin[i] != 0;
    for (int i = 0; i < 9; i++) lost |= info->direction[i] != plain.direction[i];
    if (lost)
        vp_warn(filter,
                "\"%s\": a raw file keeps no spacing, origin or direction; a .nhdr or .mhd file "
                "would keep them beside it",
                plan->path);
    return VP_OK;
}

static vp_status begin(const vp_write_plan *plan, const vp_file *file, void **writer)
{
    return vp_array_begin(plan, file, &(vp_array_output){0}, writer);
}

const vp_format vp_format_raw = {
    .name = "raw",
    .extensions = (const char *const[]){".raw", NULL},
    .inspect = inspect,
    .read = vp_array_read,
    .free_reader = vp_array_free,
    .check = check,
    .begin = begin,
    .write = vp_array_write,
    .end = vp_array_end,
    .lay_out = vp_array_lay_out,
    .free_writer = vp_array_free_writer,
};

/* Writing MetaImage headers. */
#include "Core/Files/header.h"
#include "Core/Files/path.h"
#include "Core/error.h"
#include "IO/Array/writer.h"
#include "IO/Meta/header.h"
#include "IO/space.h"

#include <inttypes.h>
#include <stdlib.h>

const char *vp_meta_data_extension(const vp_write_plan *plan)
{
    if (!vp_path_ends_with(plan->path, ".mhd")) return NULL;
    return plan->compression == VP_COMPRESSION_DEFLATE ? ".zraw" : ".raw";
}

vp_status vp_meta_check(const vp_filter *filter, const vp_write_plan *plan)
{
    (void)filter;
    vp_status status = vp_array_check_type(plan, "MetaImage");
    return status == VP_OK ? vp_array_check_name(plan, ".mha") : status;
}

static void add_field(vp_string *header, const char *name, const double *numbers, int count)
{
    vp_string_add(header, "%s = ", name);
    vp_header_add_numbers(header, numbers, count, ' ');
    vp_string_add(header, "\n");
}

static void add_geometry(vp_string *header, const vp_info *info, int axes)
{
    double matrix[16] = {[15] = 1};
    for (int axis = 0; axis < axes && axis < 3; axis++)
        for (int row = 0; row < axes && row < 3; row++)
            matrix[axes * axis + row] = info->direction[3 * row + axis];
    add_field(header, "TransformMatrix", matrix, axes * axes);
    add_field(header, "Offset", info->origin, axes);
    add_field(header, "ElementSpacing", info->spacing, axes);
    if (info->unit != VP_UNIT_NONE)
        vp_string_add(header, "DistanceUnits = %s\n", vp_unit_name(info->unit));
}

vp_status vp_meta_begin(const vp_write_plan *plan, const vp_file *file, void **writer)
{
    const vp_info *info = &plan->info;
    int axes = vp_axes_needed(info);
    bool zipped = plan->compression == VP_COMPRESSION_DEFLATE;
    vp_array_output output = {.wrapper = zipped ? VP_WRAPPER_ZLIB : VP_WRAPPER_NONE};
    vp_string header = {0};
    vp_string_add(&header,
                  "ObjectType = Image\nNDims = %d\nBinaryData = True\n"
                  "BinaryDataByteOrderMSB = False\nCompressedData = %s\n",
                  axes, zipped ? "True" : "False");
    if (zipped) {
        vp_string_add(&header, "CompressedDataSize = ");
        output.length_offset = header.length;
        vp_string_add(&header, "%*s\n", VP_ARRAY_LENGTH_DIGITS, "");
    }
    add_geometry(&header, info, axes);
    vp_string_add(&header, "DimSize =");
    for (int axis = 0; axis < axes; axis++) vp_string_add(&header, " %" PRId64, info->size[axis]);
    if (info->components > 1)
        vp_string_add(&header, "\nElementNumberOfChannels = %d", info->components);
    const char *name = plan->data ? vp_path_name(plan->data->path) : "LOCAL";
    vp_string_add(&header, "\nElementType = %s\nElementDataFile = %s%s\n",
                  vp_meta_type_name(info->type), plan->data ? vp_array_name_prefix(name) : "",
                  name);

    output.header = header.text;
    output.header_bytes = header.length;
    vp_status status =
        header.failed ? vp_fail_memory() : vp_array_begin(plan, file, &output, writer);
    free(header.text);
    return status;
}

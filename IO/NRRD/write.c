/* Writing NRRD headers. */
#include "Core/Files/path.h"
#include "Core/error.h"
#include "IO/Array/writer.h"
#include "IO/NRRD/header.h"
#include "IO/space.h"

#include <inttypes.h>
#include <stdlib.h>

const char *vp_nrrd_data_extension(const vp_write_plan *plan)
{
    if (!vp_path_ends_with(plan->path, ".nhdr")) return NULL;
    return plan->compression == VP_COMPRESSION_DEFLATE ? ".raw.gz" : ".raw";
}

vp_status vp_nrrd_check(const vp_filter *filter, const vp_write_plan *plan)
{
    (void)filter;
    vp_status status = vp_array_check_type(plan, "NRRD");
    return status == VP_OK ? vp_array_check_name(plan, ".nrrd") : status;
}

static void add_vector(vp_string *header, const double *numbers, int count)
{
    vp_string_add(header, " (");
    vp_header_add_numbers(header, numbers, count, ',');
    vp_string_add(header, ")");
}

/* ITK needs as many coordinates as axes, so time is a fourth one. */
static void add_space(vp_string *header, const vp_info *info, int axes)
{
    if (axes == 2)
        vp_string_add(header, "space dimension: 2\n");
    else
        vp_string_add(header, "space: left-posterior-superior%s\n", axes == 4 ? "-time" : "");
    vp_string_add(header, "space directions:%s", info->components > 1 ? " none" : "");
    for (int axis = 0; axis < axes; axis++) {
        double step[4] = {[3] = axis == 3 ? info->spacing[3] : 0};
        for (int row = 0; row < 3 && axis < 3; row++)
            step[row] = info->direction[3 * row + axis] * info->spacing[axis];
        add_vector(header, step, axes);
    }
    vp_string_add(header, "\nspace origin:");
    add_vector(header, info->origin, axes);
    if (info->unit != VP_UNIT_NONE) vp_string_add(header, "\nspace units:");
    for (int axis = 0; axis < axes && info->unit != VP_UNIT_NONE; axis++)
        vp_string_add(header, " \"%s\"", axis < 3 ? vp_unit_name(info->unit) : "s");
    vp_string_add(header, "\n");
}

vp_status vp_nrrd_begin(const vp_write_plan *plan, const vp_file *file, void **writer)
{
    const vp_info *info = &plan->info;
    int axes = vp_axes_needed(info);
    bool vectors = info->components > 1, zipped = plan->compression == VP_COMPRESSION_DEFLATE;
    vp_string header = {0};
    vp_string_add(&header,
                  "NRRD0004\ntype: %s\ndimension: %d\nsizes:", vp_nrrd_type_name(info->type),
                  axes + vectors);
    if (vectors) vp_string_add(&header, " %d", info->components);
    for (int axis = 0; axis < axes; axis++) vp_string_add(&header, " %" PRId64, info->size[axis]);
    vp_string_add(&header, "\nkinds:%s", vectors ? " vector" : "");
    for (int axis = 0; axis < axes; axis++) vp_string_add(&header, axis < 3 ? " domain" : " time");
    vp_string_add(&header, "\n");
    add_space(&header, info, axes);
    vp_string_add(&header, "endian: little\nencoding: %s\n", zipped ? "gzip" : "raw");
    if (plan->data) {
        const char *name = vp_path_name(plan->data->path);
        vp_string_add(&header, "data file: %s%s", vp_array_name_prefix(name), name);
    }
    vp_string_add(&header, "\n");

    const vp_array_output output = {header.text, header.length,
                                    zipped ? VP_WRAPPER_GZIP : VP_WRAPPER_NONE};
    vp_status status =
        header.failed ? vp_fail_memory() : vp_array_begin(plan, file, &output, writer);
    free(header.text);
    return status;
}

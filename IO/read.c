/* The `read` filter: a source that takes its image from a file in any known format. */
#include "Core/error.h"
#include "Core/geometry.h"
#include "IO/format.h"

#include <string.h>

/* No descriptor stays open between calls. `stamp` ties `reader` to the file that it describes. */
typedef struct read_state {
    const vp_format *format;
    void *reader;
    struct stat stamp;
} read_state;

static vp_status name_the_file(vp_status status, const char *path)
{
    if (status == VP_OK || status == VP_ERR_CANCELLED) return status;
    return vp_fail(status, "cannot read \"%s\": %s", path, vp_last_error());
}

static vp_status inspect_file(const vp_filter *filter, const char *path, vp_info *info)
{
    read_state *state = vp_filter_state(filter);
    vp_file file;
    vp_status status = vp_file_open(path, &file, &state->stamp);
    if (status != VP_OK) return status;
    *info = vp_info_make(VP_TYPE_NONE, 1, 1, 1);
    state->format = vp_format_of_content(&file);
    status = state->format ? state->format->inspect(filter, &file, info, &state->reader)
                           : vp_last_status();
    vp_file_close(&file);
    if (status == VP_OK && vp_info_check(info) != VP_OK) return VP_ERR_FORMAT;
    return status;
}

static vp_status override_unit(const char *name, vp_info *info)
{
    if (strcmp(name, "none") == 0)
        info->unit = VP_UNIT_NONE;
    else if (!vp_unit_from_name(name, &info->unit))
        return vp_fail(VP_ERR_ARGUMENT,
                       "unit=%s is not one of angstrom, nm, um, mm, cm, m, inch or none", name);
    return VP_OK;
}

static void convert_lengths(vp_info *info, vp_unit unit)
{
    double factor = vp_unit_factor(info->unit, unit);
    for (int axis = 0; axis < 3; axis++) {
        info->spacing[axis] *= factor;
        info->origin[axis] *= factor;
    }
    info->unit = unit;
}

/* The spacing's suffix becomes the image's unit, unless the `unit` parameter has chosen one. */
static vp_status override_spacing(const vp_filter *filter, vp_info *info)
{
    /* An image that has no unit takes the suffix, which tells us what it is. */
    vp_info bare = *info;
    bare.unit = VP_UNIT_NONE;
    vp_status status = vp_get_spacing(filter, "spacing", &bare);
    if (status != VP_OK) return status;
    if (bare.unit != VP_UNIT_NONE && !vp_has(filter, "unit")) convert_lengths(info, bare.unit);
    return vp_get_spacing(filter, "spacing", info);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const char *path = vp_get_text(filter, "path");
    vp_status status = name_the_file(inspect_file(filter, path, outline->info), path);
    if (status == VP_OK && vp_has(filter, "unit"))
        status = override_unit(vp_get_text(filter, "unit"), outline->info);
    if (status == VP_OK && vp_has(filter, "spacing"))
        status = override_spacing(filter, outline->info);
    return status;
}

static vp_status read_file(const read_state *state, const char *path, vp_job *job,
                           const vp_view *pixels)
{
    vp_file file;
    struct stat opened;
    vp_status status = vp_file_open(path, &file, &opened);
    if (status != VP_OK) return status;
    if (vp_file_is_unchanged(&file, &state->stamp))
        status = state->format->read(state->reader, &file, job, pixels);
    /* Asked again, for a file that is rewritten in place while it is being read. */
    if (status != VP_ERR_CANCELLED && !vp_file_is_unchanged(&file, &state->stamp))
        status = vp_fail(VP_ERR_IO, "the file changed during the update");
    vp_file_close(&file);
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    vp_view pixels;
    vp_status status = vp_job_output(job, &pixels);
    if (status != VP_OK) return status;
    const char *path = vp_get_text(filter, "path");
    return name_the_file(read_file(vp_filter_state(filter), path, job, &pixels), path);
}

static bool changed(const vp_filter *filter)
{
    const read_state *state = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "path");
    return !path || !vp_path_is_unchanged(path, &state->stamp);
}

static void clear(vp_filter *filter)
{
    read_state *state = vp_filter_state(filter);
    if (state->reader) state->format->free_reader(state->reader);
    state->reader = NULL;
}

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL, "the file", VP_PARAMETER_REQUIRED},
    {"spacing", VP_PARAMETER_LENGTH, NULL,
     "the pixel spacing, in place of the file's; a suffix sets the unit", VP_PARAMETER_ABOVE_MIN,
     .min = 0, .max = INFINITY},
    {"unit", VP_PARAMETER_TEXT, NULL,
     "the unit that the file's lengths are in: angstrom, nm, um, mm, cm, m, inch or none"},
    {0},
};

const vp_filter_class vp_read_class = {
    VP_FILTER_CLASS,
    .name = "read",
    .summary = "Reads an image from a TIFF or PNG file",
    .help = "The file's content decides the format, not its extension. The result has the file's "
            "pixel type. A file that has changed is read again at the next update.",
    .itk_name = "ImageFileReader",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_SOURCE | VP_FILTER_HOST,
    .state_size = sizeof(read_state),
    .inform = inform,
    .generate = generate,
    .changed = changed,
    .clear = clear,
};

vp_filter *vp_read(vp_pipeline *pipeline, const char *path)
{
    vp_filter *filter = vp_filter_new(pipeline, "read");
    vp_set(filter, "path", path);
    return vp_filter_checked(filter);
}

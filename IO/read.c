/* The `read` filter: a source that takes its image from a file or a series in any known format. */
#include "Core/Files/path.h"
#include "Core/Output/recover.h"
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/plan.h"
#include "Core/text.h"
#include "IO/Series/series.h"
#include "IO/space.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct read_state {
    vp_inputs inputs;
    bool is_series, described;
    vp_listing listing;
    vp_source source;
    vp_metadata metadata;
    vp_warnings warnings;
} read_state;

static vp_status name_the_file(vp_status status, const vp_filter *filter)
{
    return vp_blame_file(status, "cannot read", vp_get_text(filter, "path"));
}

/* The pixels of a NIfTI pair have nothing to be known by, so their name leads to the header. */
static vp_status open_file(vp_source *source, const vp_inspection *found, const char *path)
{
    static const char *const pairs[][2] = {
        {".img", ".hdr"}, {".img", ".HDR"}, {".img.gz", ".hdr.gz"}, {".img.gz", ".hdr"}};
    vp_status status = vp_source_open(source, found, path);
    for (size_t i = 0; i < VP_COUNT(pairs) && status == VP_ERR_FORMAT; i++) {
        if (!vp_path_ends_with(path, pairs[i][0])) continue;
        char *header = vp_path_with_ending(path, strlen(pairs[i][0]), pairs[i][1]);
        if (!header) return vp_fail_memory();
        if (access(header, F_OK) == 0) status = vp_source_open(source, found, header);
        free(header);
    }
    return status;
}

static vp_status inspect(read_state *state, vp_inspection *found, const char *path)
{
    vp_inputs *inputs = &state->inputs;
    inputs->pipeline = found->filter->pipeline;
    inputs->confined = vp_get_number(found->filter, "confine") != 0;
    inputs->folder_bytes = (size_t)(vp_path_name(path) - path);
    if (!inputs->confined) vp_recover_beside(path);
    state->is_series = vp_path_is_series(path);
    if (state->is_series) {
        vp_status status = vp_listing_make(path, inputs, &state->listing);
        inputs->folder_bytes = state->listing.folder_bytes;
        return status == VP_OK ? vp_series_inspect(&state->listing, found, &state->source) : status;
    }
    vp_status status = open_file(&state->source, found, path);
    if (status != VP_OK) return status;
    vp_metadata_add(found->metadata, "format", "%s", state->source.format->name);
    return vp_source_inspect(&state->source, found);
}

static vp_status check_raw_parameters(const vp_filter *filter)
{
    static const char *const names[] = {"size", "raw_type", "components", "offset", "endian"};
    if (vp_has(filter, "size") && vp_has(filter, "raw_type")) return VP_OK;
    for (size_t i = 0; i < VP_COUNT(names); i++)
        if (vp_has(filter, names[i]))
            return vp_fail(VP_ERR_ARGUMENT,
                           "%s is for raw data, which needs both size and raw_type", names[i]);
    return VP_OK;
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

/* The spacing's suffix becomes the image's unit, unless the `unit` parameter has chosen one. */
static vp_status override_spacing(const vp_filter *filter, vp_info *info)
{
    /* An image that has no unit takes the suffix, which tells us what it is. */
    vp_info bare = *info;
    bare.unit = VP_UNIT_NONE;
    vp_status status = vp_get_spacing(filter, "spacing", &bare);
    if (status != VP_OK) return status;
    if (bare.unit != VP_UNIT_NONE && !vp_has(filter, "unit")) vp_convert_lengths(info, bare.unit);
    return vp_get_spacing(filter, "spacing", info);
}

static void warn_of_memory(const vp_filter *filter, size_t decoded_bytes)
{
    size_t budget = vp_pool_limit(&filter->pipeline->context->cpu.pool);
    if (decoded_bytes <= budget) return;
    vp_warn(filter,
            "\"%s\" is stored in pieces of up to %s, which are decoded whole, so the memory budget "
            "of %s will not hold",
            vp_get_text(filter, "path"), vp_bytes_text((double)decoded_bytes).text,
            vp_bytes_text((double)budget).text);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    read_state *state = vp_filter_state(filter);
    state->warnings.filter = filter;
    vp_inspection found = {filter, &state->warnings, &state->inputs, &state->metadata,
                           vp_info_make(VP_TYPE_NONE, 1, 1, 1)};
    vp_status status = check_raw_parameters(filter);
    if (status == VP_OK)
        status = name_the_file(inspect(state, &found, vp_get_text(filter, "path")), filter);
    if (status != VP_OK) return status;
    if (state->metadata.failed) return vp_fail_memory();
    if (vp_has(filter, "series") && state->source.format != &vp_format_dicom)
        return name_the_file(vp_fail(VP_ERR_ARGUMENT, "series= is for DICOM, which this is not"),
                             filter);
    warn_of_memory(filter, found.decoded_bytes);
    filter->reads_any_rows = found.reads_any_rows;
    *outline->info = found.info;
    if (vp_has(filter, "unit")) status = override_unit(vp_get_text(filter, "unit"), outline->info);
    if (status == VP_OK && vp_has(filter, "spacing"))
        status = override_spacing(filter, outline->info);
    state->described = status == VP_OK;
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const read_state *state = vp_filter_state(filter);
    vp_view pixels;
    vp_status status = vp_job_output(job, &pixels);
    if (status != VP_OK) return status;
    return name_the_file(vp_source_read(&state->source, job, &pixels), filter);
}

static void finish(vp_filter *filter)
{
    const vp_source *source = &((const read_state *)vp_filter_state(filter))->source;
    if (source->format && source->format->rests_after_update) vp_source_rest(source);
}

static bool changed(const vp_filter *filter)
{
    const read_state *state = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "path");
    return !path || vp_inputs_changed(&state->inputs) ||
           (state->is_series && vp_listing_changed(path, &state->inputs, &state->listing));
}

static void clear(vp_filter *filter)
{
    read_state *state = vp_filter_state(filter);
    vp_source_free(&state->source);
    vp_metadata_free(&state->metadata);
    vp_listing_free(&state->listing);
    vp_inputs_free(&state->inputs);
}

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL, "a file, or a folder or glob of slices",
     VP_PARAMETER_REQUIRED},
    {"series", VP_PARAMETER_TEXT, NULL, "which DICOM series: its number, UID or description"},
    {"spacing", VP_PARAMETER_LENGTH, NULL,
     "the pixel spacing, in place of the file's; a suffix sets the unit", VP_PARAMETER_ABOVE_MIN,
     .min = 0, .max = INFINITY},
    {"unit", VP_PARAMETER_TEXT, NULL,
     "the unit that the file's lengths are in: angstrom, nm, um, mm, cm, m, inch or none"},
    {"size", VP_PARAMETER_INTEGER, NULL,
     "for raw data: pixels along x,y or x,y,z or x,y,z,t; one number makes a cube",
     VP_PARAMETER_PER_AXIS, 1, 1e15},
    {"raw_type", VP_PARAMETER_CHOICE, NULL, "for raw data: the type of its samples",
     .choices = VP_TYPE_CHOICES},
    {"components", VP_PARAMETER_INTEGER, NULL, "for raw data: the samples in a pixel, if not 1", 0,
     1, VP_MAX_COMPONENTS},
    {"offset", VP_PARAMETER_INTEGER, NULL, "for raw data: the bytes before the first pixel", 0, 0,
     1e15},
    {"endian", VP_PARAMETER_CHOICE, NULL, "for raw data: the byte order, if not little",
     .choices = "little|big"},
    {"confine", VP_PARAMETER_BOOLEAN, "false",
     "for strangers' files: open nothing outside their folder, and follow no symbolic link"},
    {0},
};

const vp_filter_class vp_read_class = {
    VP_FILTER_CLASS,
    .name = "read",
    .summary = "Reads an image from a file or a series of slices",
    .help = "The formats are TIFF, PNG, NIfTI, NRRD, MetaImage, DICOM and raw. The content decides "
            "which, not the extension. The result has the file's "
            "pixel type. A file that has changed is read again at the next update.",
    .itk_name = "ImageFileReader",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_SOURCE | VP_FILTER_HOST,
    .state_size = sizeof(read_state),
    .inform = inform,
    .generate = generate,
    .finish = finish,
    .changed = changed,
    .clear = clear,
};

vp_filter *vp_read(vp_pipeline *pipeline, const char *path)
{
    vp_filter *filter = vp_builtin_new(pipeline, "read");
    vp_set(filter, "path", path);
    return vp_filter_checked(filter);
}

const char *vp_read_metadata(const vp_filter *read, size_t index, const char **value)
{
    bool reads = read && read->descriptor == &vp_read_class;
    const read_state *state = reads ? vp_filter_state(read) : NULL;
    const vp_metadata_entry *entry = state && state->described && index < state->metadata.count
                                         ? &state->metadata.entries[index]
                                         : NULL;
    if (value) *value = entry ? entry->value : NULL;
    return entry ? entry->key : NULL;
}

/* The `write` filter: puts its input into a file or a series, all or nothing, and passes it on. */
#include "Core/error.h"
#include "Core/geometry.h"
#include "IO/format.h"
#include "IO/outputs.h"
#include "IO/path.h"
#include "IO/replace.h"

#include <string.h>
#include <unistd.h>

/* A part is what goes under one name: the image, or a slice or time point of a series. */
typedef struct write_state {
    const vp_format *format;
    vp_info info; /* with the type that goes into the file */
    vp_compression compression;
    bool is_series;
    int64_t part_size[4];

    /* From the first pass until `finish`; the outputs for longer, if they were committed. */
    vp_outputs outputs;
    int64_t rows_done; /* counted through all slices and time points */

    /* Of the present part. */
    vp_write_plan plan;
    char *path, *data_path;
    vp_file file, data;
    void *writer;
} write_state;

static vp_status name_the_file(vp_status status, const vp_filter *filter)
{
    return vp_blame_file(status, "cannot write", vp_get_text(filter, "path"));
}

static int64_t count_rows(const int64_t size[4])
{
    return size[1] * size[2] * size[3];
}

static vp_region part_region(const write_state *state, int64_t part)
{
    vp_region whole = vp_info_region(&state->info);
    return vp_region_tile(&whole, state->part_size, (size_t)part);
}

static void drop_part(write_state *state)
{
    if (state->writer) state->format->free_writer(state->writer);
    free(state->path);
    free(state->data_path);
    state->writer = state->path = state->data_path = NULL;
}

static char *part_path(const vp_filter *filter, int64_t part)
{
    const char *path = vp_get_text(filter, "path");
    vp_pattern pattern;
    return vp_pattern_parse(path, &pattern) ? vp_pattern_path(&pattern, part) : strdup(path);
}

static vp_status plan_part(const vp_filter *filter, int64_t part)
{
    write_state *state = vp_filter_state(filter);
    drop_part(state);
    state->path = part_path(filter, part);
    if (!state->path) return vp_fail_memory();
    vp_region region = part_region(state, part);
    state->plan = (vp_write_plan){
        state->path, state->is_series ? vp_info_crop(&state->info, &region) : state->info,
        state->compression};
    const vp_format *format = state->format;
    const char *ending = format->data_extension ? format->data_extension(&state->plan) : NULL;
    if (!ending) return VP_OK;
    state->data_path = vp_path_with_ending(state->path, strlen(strrchr(state->path, '.')), ending);
    state->data = (vp_file){state->data_path, -1, 0};
    state->plan.data = &state->data;
    return state->data_path ? VP_OK : vp_fail_memory();
}

/* The part's own name is added where it is not the one that the user gave. */
static vp_status name_the_part(vp_status status, const write_state *state)
{
    return state->is_series && state->path ? vp_blame_file(status, "its file", state->path)
                                           : status;
}

static vp_status check_parts(const vp_filter *filter)
{
    write_state *state = vp_filter_state(filter);
    int64_t parts = count_rows(state->info.size) / count_rows(state->part_size);
    vp_status status = VP_OK;
    for (int64_t part = 0; part < parts && status == VP_OK; part++) {
        status = plan_part(filter, part);
        if (status == VP_OK) status = name_the_part(vp_replacement_check(state->path), state);
        if (status == VP_OK && state->data_path)
            status = vp_blame_file(vp_replacement_check(state->data_path), "its data file",
                                   state->data_path);
        if (status == VP_OK && part == 0) status = state->format->check(filter, &state->plan);
    }
    if (status == VP_OK && state->is_series) status = plan_part(filter, parts);
    if (status == VP_OK && state->is_series && access(state->path, F_OK) == 0)
        vp_warn(filter, "\"%s\" is left from a longer series, and would be read with this one",
                state->path);
    drop_part(state);
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    write_state *state = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "path");
    state->info = *vp_filter_input_info(filter, 0);
    if (vp_filter_cast_type(filter) != VP_TYPE_NONE) state->info.type = vp_filter_cast_type(filter);
    state->compression = vp_has(filter, "compression")
                             ? (vp_compression)vp_get_number(filter, "compression")
                             : VP_COMPRESSION_DEFAULT;
    state->is_series = vp_pattern_parse(path, &(vp_pattern){0});
    memcpy(state->part_size, state->info.size, sizeof state->part_size);
    if (state->is_series) state->part_size[state->info.size[3] > 1 ? 3 : 2] = 1;

    state->format = vp_format_of_extension(path);
    return name_the_file(state->format ? check_parts(filter) : vp_last_status(), filter);
}

/* The pixels' file comes first, so that a header never appears without it. */
static vp_status begin_part(const vp_filter *filter, int64_t part)
{
    write_state *state = vp_filter_state(filter);
    vp_status status = plan_part(filter, part);
    if (status == VP_OK && state->data_path)
        status = vp_outputs_add(&state->outputs, state->data_path, &state->data);
    if (status == VP_OK) status = vp_outputs_add(&state->outputs, state->path, &state->file);
    return status == VP_OK ? state->format->begin(&state->plan, &state->file, &state->writer)
                           : status;
}

static vp_status end_part(write_state *state)
{
    vp_status status = state->format->end(state->writer);
    state->format->free_writer(state->writer);
    state->writer = NULL;
    return status == VP_OK ? vp_outputs_close(&state->outputs) : status;
}

/* Writes the view's rows of the part that comes next. */
static vp_status write_part(const vp_filter *filter, vp_job *job, const vp_view *pixels)
{
    write_state *state = vp_filter_state(filter);
    int64_t part_rows = count_rows(state->part_size), part = state->rows_done / part_rows;
    vp_status status = state->writer ? VP_OK : begin_part(filter, part);
    if (status != VP_OK) return status;
    vp_region region = part_region(state, part);
    vp_view own = *pixels;
    vp_region_intersect(&region, &pixels->region, &own.region);
    int64_t *first = own.region.index;
    own.data = vp_view_at(pixels, first[0], first[1], first[2], first[3]);
    for (int axis = 0; axis < 4; axis++) first[axis] -= region.index[axis];
    status = state->format->write(state->writer, job, &own);
    state->rows_done += count_rows(own.region.size);
    return status == VP_OK && state->rows_done % part_rows == 0 ? end_part(state) : status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    write_state *state = vp_filter_state(filter);
    *kind = pass == 0 ? VP_PASS_SCAN : VP_PASS_DONE;
    if (pass == 0) {
        vp_outputs_free(&state->outputs);
        state->rows_done = 0;
        return name_the_file(name_the_part(begin_part(filter, 0), state), filter);
    }
    return name_the_file(
        state->rows_done == count_rows(state->info.size)
            ? vp_outputs_commit(&state->outputs)
            : vp_fail(VP_ERR_UNSUPPORTED, "a file needs the whole image, not a region of it"),
        filter);
}

/* Whether `region` is whole rows that follow, in memory order, those already written. */
static bool comes_next(const write_state *state, const vp_region *region)
{
    const int64_t *size = state->info.size, *first = region->index;
    if (region->size[0] != size[0]) return false;
    if (region->size[1] != size[1] && region->size[2] * region->size[3] > 1) return false;
    if (region->size[2] != size[2] && region->size[3] > 1) return false;
    return first[1] + size[1] * (first[2] + size[2] * first[3]) == state->rows_done;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    write_state *state = vp_filter_state(filter);
    if (!comes_next(state, region))
        return name_the_file(vp_fail(VP_ERR_UNSUPPORTED, "the rows did not come in order"), filter);
    vp_view pixels;
    vp_status status = vp_job_input(job, 0, state->info.type, &pixels);
    if (status != VP_OK) return status;
    int64_t end = state->rows_done + count_rows(region->size);
    while (status == VP_OK && state->rows_done < end) status = write_part(filter, job, &pixels);
    if (status != VP_OK) return name_the_file(name_the_part(status, state), filter);
    /* The last chance to cancel before the old file is replaced. */
    return vp_job_progress(job, 1);
}

static void finish(vp_filter *filter)
{
    write_state *state = vp_filter_state(filter);
    drop_part(state);
    if (!state->outputs.committed) vp_outputs_free(&state->outputs);
}

static bool changed(const vp_filter *filter)
{
    return vp_outputs_changed(&((const write_state *)vp_filter_state(filter))->outputs);
}

static void clear(vp_filter *filter)
{
    vp_outputs_free(&((write_state *)vp_filter_state(filter))->outputs);
}

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL,
     "the file; its extension chooses the format, and %04d in its name makes a series",
     VP_PARAMETER_REQUIRED},
    {"compression", VP_PARAMETER_CHOICE, NULL, "by default deflate for .png and .nii.gz, else none",
     .choices = VP_COMPRESSION_CHOICES},
    {0},
};

const vp_filter_class vp_write_class = {
    VP_FILTER_CLASS,
    .name = "write",
    .summary = "Writes the image to a file or a series, and passes it on",
    .help = "The formats are TIFF (.tif), PNG (.png), NIfTI (.nii, .nii.gz, .hdr), NRRD (.nrrd, "
            ".nhdr), MetaImage (.mha, .mhd) and raw (.raw). The files appear only when all are "
            "complete, so a failure leaves existing ones as they were. `type` converts what is "
            "written, not what is passed on.",
    .itk_name = "ImageFileWriter",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_HOST | VP_FILTER_WRITER,
    .state_size = sizeof(write_state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
    .changed = changed,
    .clear = clear,
};

vp_filter *vp_write(vp_filter *input, const char *path)
{
    vp_filter *filter = vp_filter_after(input, "write");
    vp_set(filter, "path", path);
    return vp_filter_checked(filter);
}

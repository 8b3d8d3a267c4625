/* The `write` filter: puts its input into a file or a series, all or nothing, and passes it on. */
#include "Core/Files/path.h"
#include "Core/Output/claims.h"
#include "Core/Output/outputs.h"
#include "Core/Output/recover.h"
#include "Core/Output/replace.h"
#include "Core/Output/shared.h"
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/ranks.h"
#include "IO/data_file.h"
#include "IO/format.h"
#include "IO/workers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_OPEN_PARTS = 64 };

/* What goes under one name: the image, or a slice or time point of a series. */
typedef struct part {
    vp_write_plan plan;
    char *path, *data_path;
    vp_file file, data;
    void *writer;
    vp_view pixels; /* those to write next, in the part's own coordinates */
} part;

typedef struct write_state {
    vp_outputs outputs; /* first, for the vp_writer_ hooks */
    const vp_format *format;
    vp_info info; /* with the type that goes into the file */
    vp_compression compression;
    bool is_series;
    int64_t part_size[4];

    /* From the first pass until `finish`. */
    int64_t rows_done, last_row; /* counted through all slices and time points */
    vp_shared_outputs shared;    /* among ranks, the files that this one writes to */
    vp_places places;            /* and the places of the pixels, unless it is a series */
    part parts[MOST_OPEN_PARTS]; /* only the first stays open between calls */
} write_state;

static vp_status name_the_file(vp_status status, const vp_filter *filter)
{
    return vp_blame_file(status, "cannot write", vp_get_text(filter, "path"));
}

static int64_t count_rows(const int64_t size[4])
{
    return size[1] * size[2] * size[3];
}

static int64_t count_parts(const write_state *state)
{
    return count_rows(state->info.size) / count_rows(state->part_size);
}

static vp_region part_region(const write_state *state, int64_t number)
{
    vp_region whole = vp_info_region(&state->info);
    return vp_region_tile(&whole, state->part_size, (size_t)number);
}

static void drop_part(const write_state *state, part *own)
{
    if (own->writer) state->format->free_writer(own->writer);
    free(own->path);
    free(own->data_path);
    *own = (part){0};
}

static vp_status plan_part(const vp_filter *filter, int64_t number, part *own)
{
    const write_state *state = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "path");
    drop_part(state, own);
    if (number > 0 && vp_pipeline_cancelled(filter->pipeline)) return vp_fail_cancelled();
    vp_pattern pattern;
    own->path = vp_pattern_parse(path, &pattern) ? vp_pattern_path(&pattern, number) : strdup(path);
    if (!own->path) return vp_fail_memory();
    vp_region region = part_region(state, number);
    own->plan = (vp_write_plan){
        own->path, state->is_series ? vp_info_crop(&state->info, &region) : state->info,
        state->compression};
    const vp_format *format = state->format;
    const char *ending = format->data_extension ? format->data_extension(&own->plan) : NULL;
    if (!ending) return VP_OK;
    vp_status status = vp_data_file_choose(format, own->path, ending, &own->data_path);
    own->data = (vp_file){own->data_path, -1, 0};
    own->plan.data = &own->data;
    return status;
}

/* The part's own name is added where it is not the one that the user gave. */
static vp_status name_the_part(vp_status status, const write_state *state, const part *own)
{
    return state->is_series && own->path ? vp_blame_file(status, "its file", own->path) : status;
}

static vp_status check_parts(const vp_filter *filter)
{
    const write_state *state = vp_filter_state(filter);
    int64_t count = count_parts(state);
    part own = {0};
    vp_status status = VP_OK;
    for (int64_t number = 0; number < count && status == VP_OK; number++) {
        status = plan_part(filter, number, &own);
        if (status == VP_OK) status = name_the_part(vp_replacement_check(own.path), state, &own);
        if (status == VP_OK && own.data_path)
            status = vp_data_file_check(state->format, own.path, own.data_path, filter->pipeline);
        if (status == VP_OK && number == 0) status = state->format->check(filter, &own.plan);
    }
    const int64_t *size = state->info.size;
    if (status == VP_OK && count > 1 && size[2] == 1 && !state->format->keeps_moment)
        vp_warn(filter,
                "\"%s\": these files do not say that they are time points, so they will be read as "
                "slices; write one file, or a series of TIFF, PNG or NIfTI",
                vp_get_text(filter, "path"));
    if (status == VP_OK && state->is_series) status = plan_part(filter, count, &own);
    if (status == VP_OK && state->is_series && access(own.path, F_OK) == 0)
        vp_warn(filter, "\"%s\" is left from a longer series, and would be read with this one",
                own.path);
    drop_part(state, &own);
    return status;
}

static vp_status claim(vp_claims *claims, const vp_filter *filter)
{
    const write_state *state = vp_filter_state(filter);
    part own = {0};
    vp_status status = VP_OK;
    for (int64_t number = 0; number < count_parts(state) && status == VP_OK; number++) {
        status = name_the_file(plan_part(filter, number, &own), filter);
        if (status == VP_OK) status = vp_claims_add(claims, filter, own.path);
        if (status == VP_OK && own.data_path) status = vp_claims_add(claims, filter, own.data_path);
    }
    drop_part(state, &own);
    return status;
}

/* Each rank must know where its pixels go, without seeing the others'. */
static vp_status check_for_ranks(const vp_filter *filter)
{
    const write_state *state = vp_filter_state(filter);
    if (!filter->pipeline->company || count_parts(state) > 1 ||
        (state->format->lay_out && state->compression != VP_COMPRESSION_DEFLATE &&
         !vp_path_ends_with(vp_get_text(filter, "path"), ".gz")))
        return VP_OK;
    return vp_fail(
        VP_ERR_UNSUPPORTED, "ranks cannot share a PNG or a compressed file; %s",
        filter->whole
            ? "write the image instead, and run this step on that file in a single process"
            : "write an uncompressed .tif, .nii, .nrrd or .mha, or a series of several files, with "
              "%04d in its name, which may be compressed");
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

    vp_recover_beside(path);
    state->format = vp_format_of_extension(path);
    vp_status status = state->format ? check_parts(filter) : vp_last_status();
    if (status == VP_OK) status = check_for_ranks(filter);
    filter->claim = claim;
    return status == VP_OK ? vp_claims_check(filter) : name_the_file(status, filter);
}

static vp_status add_file(write_state *state, const char *path, vp_file *file)
{
    return state->shared.paths ? vp_shared_open(&state->shared, path, O_RDWR, file)
                               : vp_outputs_add(&state->outputs, path, file);
}

static vp_status close_files(write_state *state)
{
    return state->shared.paths ? vp_shared_close(&state->shared)
                               : vp_outputs_close(&state->outputs);
}

/* The pixels' file comes first, so that a header never appears without it. */
static vp_status add_files(const vp_filter *filter, int64_t number, part *own)
{
    write_state *state = vp_filter_state(filter);
    vp_status status = plan_part(filter, number, own);
    if (status == VP_OK && own->data_path) status = add_file(state, own->data_path, &own->data);
    return status == VP_OK ? add_file(state, own->path, &own->file) : status;
}

static vp_status begin_part(const vp_filter *filter, int64_t number, part *own)
{
    const write_state *state = vp_filter_state(filter);
    vp_status status = add_files(filter, number, own);
    if (status == VP_OK) status = state->format->begin(&own->plan, &own->file, &own->writer);
    return name_the_part(status, state, own);
}

/* For rank 0: the files of a series start empty, and a single one lacks only its pixels. */
static vp_status stage_for_ranks(const vp_filter *filter)
{
    write_state *state = vp_filter_state(filter);
    const int64_t count = count_parts(state);
    part *own = state->parts;
    vp_status status = VP_OK;
    for (int64_t number = 0; number < count && status == VP_OK; number++) {
        status = count > 1 ? name_the_part(add_files(filter, number, own), state, own)
                           : begin_part(filter, number, own);
        if (status == VP_OK && count == 1)
            status = state->format->lay_out(own->writer, &state->places);
        drop_part(state, own);
        if (status == VP_OK) status = close_files(state);
    }
    return status;
}

static vp_status begin_among_ranks(const vp_filter *filter)
{
    write_state *state = vp_filter_state(filter);
    const vp_pipeline *pipeline = filter->pipeline;
    const vp_ranks *ranks = &pipeline->company->ranks;
    const vp_region whole = vp_info_region(&state->info),
                    own = vp_portion_of(&state->info, ranks->rank, ranks->count);
    state->rows_done = vp_region_offset(&whole, own.index) / whole.size[0];
    state->last_row = state->rows_done + count_rows(own.size);
    state->places = (vp_places){0};
    state->outputs.is_shared = true;
    vp_status status = ranks->rank == 0 ? stage_for_ranks(filter) : VP_OK;
    if (status == VP_OK) status = vp_shared_begin(&state->shared, &state->outputs);
    if (status == VP_OK)
        status = vp_ranks_most(pipeline, &state->places, sizeof state->places / sizeof(uint64_t));
    if (status != VP_OK || state->rows_done == state->last_row) return status;
    const int64_t count = count_parts(state),
                  first = state->rows_done / count_rows(state->part_size);
    vp_shared_skip(&state->shared, state->shared.count / (size_t)count * (size_t)first);
    if (count > 1) return begin_part(filter, first, state->parts);
    /* An NFS client that may read would write back whole pages, over its neighbours' pixels. */
    return vp_shared_open(&state->shared, vp_get_text(filter, "path"), O_WRONLY,
                          &state->parts[0].file);
}

static vp_status write_portion(write_state *state, vp_job *job, const vp_view *pixels)
{
    vp_status status =
        vp_places_write(&state->places, &state->info, &state->parts[0].file, job, pixels);
    state->rows_done += count_rows(pixels->region.size);
    return status == VP_OK && state->rows_done == state->last_row ? close_files(state) : status;
}

/* Gives the part that comes next its rows of the view. */
static vp_status load_part(const vp_filter *filter, const vp_view *pixels, part *own)
{
    write_state *state = vp_filter_state(filter);
    int64_t number = state->rows_done / count_rows(state->part_size);
    vp_status status = own->writer ? VP_OK : begin_part(filter, number, own);
    vp_region region = part_region(state, number);
    own->pixels = *pixels;
    vp_region_intersect(&region, &pixels->region, &own->pixels.region);
    int64_t *first = own->pixels.region.index;
    own->pixels.data = vp_view_at(pixels, first[0], first[1], first[2], first[3]);
    for (int axis = 0; axis < 4; axis++) first[axis] -= region.index[axis];
    state->rows_done += count_rows(own->pixels.region.size);
    return status;
}

static vp_status write_part(const write_state *state, part *own, vp_job *job)
{
    vp_status status = state->format->write(own->writer, job, &own->pixels);
    const vp_region *rows = &own->pixels.region;
    bool ends = true;
    for (int axis = 1; axis < 4; axis++)
        ends &= rows->index[axis] + rows->size[axis] == state->part_size[axis];
    if (status == VP_OK && ends) status = state->format->end(own->writer);
    status = name_the_part(status, state, own);
    if (ends) drop_part(state, own);
    return status;
}

static vp_status write_shared_part(void *user, size_t item, int worker)
{
    (void)worker;
    write_state *state = user;
    return write_part(state, &state->parts[item], NULL);
}

/* Writes the next part's rows of the view or, on all threads, several small and whole parts. */
static vp_status write_parts(const vp_filter *filter, vp_job *job, const vp_view *pixels,
                             int64_t rows_left)
{
    write_state *state = vp_filter_state(filter);
    int64_t rows = count_rows(state->part_size);
    size_t bytes = (size_t)(rows * state->part_size[0]) * vp_info_pixel_bytes(&state->info);
    int64_t count = bytes > VP_MOST_SHARED_BYTES ? 1 : vp_most(1, rows_left / rows);
    count = vp_least(count, vp_least(MOST_OPEN_PARTS, 4 * (int64_t)vp_job_workers(job)));
    vp_status status = VP_OK;
    for (int64_t i = 0; i < count && status == VP_OK; i++)
        status = load_part(filter, pixels, &state->parts[i]);
    if (status == VP_OK)
        status = count > 1 ? vp_job_parallel(job, (size_t)count, write_shared_part, state)
                           : write_part(state, state->parts, job);
    return status == VP_OK && !state->parts[0].writer ? close_files(state) : status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    write_state *state = vp_filter_state(filter);
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    if (pass == 0) {
        vp_outputs_free(&state->outputs);
        state->outputs = (vp_outputs){filter->pipeline, vp_get_number(filter, "sync") != 0};
        state->rows_done = 0;
        state->last_row = count_rows(state->info.size);
        vp_recover_beside(vp_get_text(filter, "path"));
        vp_status status = vp_claims_check(filter);
        if (status != VP_OK) return status;
        return name_the_file(filter->pipeline->company ? begin_among_ranks(filter)
                                                       : begin_part(filter, 0, state->parts),
                             filter);
    }
    return name_the_file(
        state->rows_done == state->last_row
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
    if (state->shared.paths && count_parts(state) == 1)
        return name_the_file(write_portion(state, job, &pixels), filter);
    int64_t rows = count_rows(region->size), end = state->rows_done + rows;
    for (;;) {
        /* At the end, this is the last chance to cancel before the old files are replaced. */
        status = vp_job_progress(job, 1 - (double)(end - state->rows_done) / (double)rows);
        if (status != VP_OK || state->rows_done == end) return status;
        status = write_parts(filter, job, &pixels, end - state->rows_done);
        if (status != VP_OK) return name_the_file(status, filter);
    }
}

static void finish(vp_filter *filter)
{
    write_state *state = vp_filter_state(filter);
    for (int i = 0; i < MOST_OPEN_PARTS; i++) drop_part(state, &state->parts[i]);
    vp_shared_free(&state->shared);
    vp_writer_finish(filter);
}

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL,
     "the file; its extension chooses the format, and %04d in its name makes a series",
     VP_PARAMETER_REQUIRED},
    {"compression", VP_PARAMETER_CHOICE, NULL, "by default deflate for .png and .nii.gz, else none",
     .choices = VP_COMPRESSION_CHOICES},
    {"sync", VP_PARAMETER_BOOLEAN, "false",
     "wait for the disk, so that a power cut too leaves the old files or the new"},
    {0},
};

const vp_filter_class vp_write_class = {
    VP_FILTER_CLASS,
    .name = "write",
    .summary = "Writes the image to a file or a series, and passes it on",
    .help = "The formats are TIFF (.tif), OME-TIFF (.ome.tif), PNG (.png), NIfTI (.nii, .nii.gz, "
            ".hdr), NRRD (.nrrd, .nhdr), MetaImage (.mha, .mhd) and raw (.raw). The files appear "
            "only when all are complete, so a failure leaves existing ones as they were. `type` "
            "converts what is written, not what is passed on. It does not rescale: an integer type "
            "rounds values and clips them to its range without a warning, so type=u8 writes 300 as "
            "255.",
    .itk_name = "ImageFileWriter",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_HOST | VP_FILTER_WRITER,
    .state_size = sizeof(write_state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
    .changed = vp_writer_changed,
    .clear = vp_writer_clear,
};

vp_filter *vp_write(vp_filter *input, const char *path)
{
    vp_filter *filter = vp_builtin_after(input, "write");
    vp_set(filter, "path", path);
    return vp_filter_checked(filter);
}

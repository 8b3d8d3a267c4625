/* The `write` filter: puts its input into a file, all or nothing, and passes it on. */
#include "Core/error.h"
#include "Core/geometry.h"
#include "IO/format.h"
#include "IO/replace.h"

typedef struct write_state {
    const vp_format *format;
    vp_write_plan plan;

    /* From the first pass until `finish`. */
    vp_replacement replacement;
    void *writer;
    int64_t rows_done; /* counted through all slices and time points */

    bool written;
    struct stat stamp; /* of the written file */
} write_state;

static vp_status name_the_file(vp_status status, const write_state *state)
{
    if (status == VP_OK || status == VP_ERR_CANCELLED) return status;
    return vp_fail(status, "cannot write \"%s\": %s", state->plan.path, vp_last_error());
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    write_state *state = vp_filter_state(filter);
    vp_write_plan *plan = &state->plan;
    *plan = (vp_write_plan){vp_get_text(filter, "path"), *vp_filter_input_info(filter, 0),
                            VP_COMPRESSION_DEFAULT};
    if (vp_filter_cast_type(filter) != VP_TYPE_NONE) plan->info.type = vp_filter_cast_type(filter);
    if (vp_has(filter, "compression"))
        plan->compression = (vp_compression)vp_get_number(filter, "compression");

    state->format = vp_format_of_extension(plan->path);
    if (!state->format) return name_the_file(vp_last_status(), state);
    vp_status status = vp_replacement_check(plan->path);
    if (status == VP_OK) status = state->format->check(filter, plan);
    return name_the_file(status, state);
}

static vp_status begin_file(write_state *state)
{
    state->rows_done = 0;
    vp_status status = vp_replacement_begin(&state->replacement, state->plan.path);
    if (status != VP_OK) return status;
    return state->format->begin(&state->plan, &state->replacement.file, &state->writer);
}

static vp_status commit_file(write_state *state)
{
    const int64_t *size = state->plan.info.size;
    if (state->rows_done != size[1] * size[2] * size[3])
        return vp_fail(VP_ERR_UNSUPPORTED, "a file needs the whole image, not a region of it");
    vp_status status = state->format->end(state->writer);
    if (status == VP_OK) status = vp_replacement_commit(&state->replacement, &state->stamp);
    if (status == VP_OK) state->written = true;
    return status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    write_state *state = vp_filter_state(filter);
    state->plan.path = vp_get_text(filter, "path");
    *kind = pass == 0 ? VP_PASS_SCAN : VP_PASS_DONE;
    return name_the_file(pass == 0 ? begin_file(state) : commit_file(state), state);
}

/* Whether `region` is whole rows that follow, in memory order, those already written. */
static bool comes_next(const write_state *state, const vp_region *region)
{
    const int64_t *size = state->plan.info.size, *first = region->index;
    if (region->size[0] != size[0]) return false;
    if (region->size[1] != size[1] && region->size[2] * region->size[3] > 1) return false;
    if (region->size[2] != size[2] && region->size[3] > 1) return false;
    return first[1] + size[1] * (first[2] + size[2] * first[3]) == state->rows_done;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    write_state *state = vp_filter_state(filter);
    if (!comes_next(state, region))
        return name_the_file(vp_fail(VP_ERR_UNSUPPORTED, "the rows did not come in order"), state);
    vp_view pixels;
    vp_status status = vp_job_input(job, 0, state->plan.info.type, &pixels);
    if (status != VP_OK) return status;
    status = state->format->write(state->writer, job, &pixels);
    if (status != VP_OK) return name_the_file(status, state);
    state->rows_done += region->size[1] * region->size[2] * region->size[3];
    /* The last chance to cancel before the old file is replaced. */
    return vp_job_progress(job, 1);
}

static void finish(vp_filter *filter)
{
    write_state *state = vp_filter_state(filter);
    if (state->writer) state->format->free_writer(state->writer);
    state->writer = NULL;
    vp_replacement_end(&state->replacement);
}

static bool changed(const vp_filter *filter)
{
    const write_state *state = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "path");
    return state->written && !(path && vp_path_is_unchanged(path, &state->stamp));
}

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL, "the file; its extension chooses the format",
     VP_PARAMETER_REQUIRED},
    {"compression", VP_PARAMETER_CHOICE, NULL, "by default none for TIFF and deflate for PNG",
     .choices = VP_COMPRESSION_CHOICES},
    {0},
};

const vp_filter_class vp_write_class = {
    VP_FILTER_CLASS,
    .name = "write",
    .summary = "Writes the image to a TIFF or PNG file, and passes it on",
    .help = "The file appears only when it is complete, so a failure leaves an existing one as it "
            "was. TIFF holds every image. PNG holds 2D images of u8 or u16 with up to four "
            "components. `type` converts what is written, not what is passed on.",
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
};

vp_filter *vp_write(vp_filter *input, const char *path)
{
    vp_filter *filter = vp_filter_after(input, "write");
    vp_set(filter, "path", path);
    return vp_filter_checked(filter);
}

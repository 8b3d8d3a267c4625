/* What Reduce and Scan share. */
#include "GPU/Skeletons/fold.h"
#include "skeleton_text.h"

#include <stdlib.h>
#include <string.h>

/* The chunks that one group of a reduction may take. */
enum { MOST_ROUNDS = 8 };

/* For each work-item, so that a group's chunk is 16 KiB or less. */
static int elements_each(const vp_c_type *type)
{
    int each = 16;
    while (each * type->bytes > VP_MOST_ELEMENT_BYTES) each /= 2;
    return each;
}

vp_status vp_fold_inform(vp_filter *filter, int *lanes)
{
    vp_status status = vp_check_combiner(vp_function_of(filter, 0));
    if (status == VP_OK)
        status = vp_element_lanes(vp_fold_type(filter), vp_filter_input_info(filter, 0), lanes);
    return status != VP_OK ? status : vp_check_containers(filter);
}

void vp_fold_finish(vp_filter *filter)
{
    vp_fold_state *state = vp_filter_state(filter);
    free(state->runs);
    *state = (vp_fold_state){0};
}

void vp_glue_fold(vp_glue *glue, const vp_filter *map, bool scans, vp_feed *feed)
{
    vp_job *job = glue->job;
    const vp_user_function *function = vp_function_of(job->filter, 0),
                           *from = map ? vp_function_of(map, 0) : function;
    const vp_c_type *type = vp_fold_type(job->filter);
    vp_glue_function(glue, "VP_COMBINE", job->filter, 0);
    if (map) {
        vp_glue_map(glue, map, job->filter->input_count - VP_MAP_PORTS, feed);
    } else {
        vp_view view = {.type = type->sample};
        if (feed && glue->status == VP_OK)
            glue->status = vp_job_read(job, 0, job->device, &view, &(vp_region){0});
        if (feed)
            *feed = (vp_feed){{view},
                              vp_info_region(vp_filter_input_info(job->filter, 0)),
                              type->form == VP_C_SCALAR ? view.components : 1};
        vp_glue_load(glue, "VP_LOAD_A", function, type, view.type);
        vp_string_add(&glue->text, "#define VP_MAPPED(vp_i) VP_LOAD_A(vp_a, vp_i)\n");
    }
    vp_glue_type(glue, "VP_T", function, type);
    vp_glue_convert(glue, "VP_TO_T", function, type, from, &from->is->result);
    if (scans) vp_glue_store(glue, "VP_STORE", function, type);
    vp_string_add(&glue->text, "#define VP_EACH %d\n#define VP_ROUNDS %d\n", elements_each(type),
                  scans ? 1 : MOST_ROUNDS);
    vp_glue_template(glue, vp_fold_text);
}

vp_stretch vp_stretch_of(const vp_feed *feed, const vp_region *run)
{
    vp_stretch stretch = {feed, .start = vp_region_offset(&feed->whole, run->index) * feed->lanes,
                          .count = vp_region_pixels(run) * feed->lanes};
    for (int i = 0; i < 2; i++) {
        stretch.buffers[i] = vp_view_scratch(&feed->views[i]);
        stretch.at[i] = vp_walk_of(&feed->views[i], run).steps[0];
    }
    return stretch;
}

static vp_status launch(vp_glue *glue, const vp_stretch *from, const vp_stretch *totals,
                        int64_t rounds, vp_scratch *out, int64_t out_at)
{
    static const int64_t nothing[4] = {1, 1, 1, 1};
    vp_scratch *spare = totals->buffers[0];
    vp_argument arguments[] = {
        VP_BIND_SCRATCH("vp_a", from->buffers[0] ? from->buffers[0] : spare),
        VP_BIND_INTEGER("vp_a_at", from->at[0]),
        VP_BIND_SCRATCH("vp_b", from->buffers[1] ? from->buffers[1] : spare),
        VP_BIND_INTEGER("vp_b_at", from->at[1]),
        VP_BIND_INTEGER("vp_start", from->start),
        VP_BIND_DATA("vp_whole", from->feed ? from->feed->whole.size : nothing, sizeof nothing),
        VP_BIND_INTEGER("vp_count", from->count),
        VP_BIND_INTEGER("vp_is_first", from->feed != NULL),
        VP_BIND_SCRATCH("vp_totals", spare),
        VP_BIND_SCRATCH("vp_out", out),
        VP_BIND_INTEGER("vp_out_at", out_at),
        {0}};
    if (!out) {
        arguments[VP_COUNT(arguments) - 3] = (vp_argument)VP_BIND_INTEGER("vp_rounds", rounds);
        arguments[VP_COUNT(arguments) - 2] = (vp_argument){0};
    }
    return vp_glue_launch(glue, out ? "vp_spread" : "vp_fold", arguments,
                          (int64_t[]){totals->count * VP_GROUP, 1, 1}, 1);
}

static int64_t chunk_of(const vp_glue *glue)
{
    return (int64_t)VP_GROUP * elements_each(vp_fold_type(glue->job->filter));
}

static vp_status make_totals(vp_glue *glue, const vp_stretch *from, int64_t rounds,
                             vp_stretch *totals)
{
    *totals = (vp_stretch){.count = vp_divide_up(from->count, rounds * chunk_of(glue))};
    return vp_scratch_new(glue->job,
                          (size_t)(totals->count * vp_fold_type(glue->job->filter)->bytes),
                          &totals->buffers[0]);
}

vp_status vp_fold_chunks(vp_glue *glue, const vp_stretch *from, vp_stretch *totals)
{
    const vp_stretch elements = *from;
    /* As few as leave one chunk of totals. A second chunk is not worth another launch. */
    int64_t chunks = vp_divide_up(from->count, chunk_of(glue));
    int64_t rounds = chunks == 2 ? 2 : vp_least(MOST_ROUNDS, vp_divide_up(chunks, chunk_of(glue)));
    vp_status status = make_totals(glue, &elements, rounds, totals);
    return status != VP_OK ? status : launch(glue, &elements, totals, rounds, NULL, 0);
}

vp_status vp_fold_spread(vp_glue *glue, const vp_stretch *from, vp_scratch *out, int64_t out_at,
                         vp_stretch *totals)
{
    vp_status status = make_totals(glue, from, 1, totals);
    if (status == VP_OK && totals->count > 1) status = launch(glue, from, totals, 1, NULL, 0);
    if (status == VP_OK && totals->count > 1)
        status = vp_fold_spread(glue, totals, totals->buffers[0], 0, &(vp_stretch){0});
    return status != VP_OK ? status : launch(glue, from, totals, 1, out, out_at);
}

vp_status vp_fold_record(vp_job *job, const vp_stretch *run, const vp_stretch *totals)
{
    vp_fold_state *state = vp_filter_state(job->filter);
    size_t bytes = (size_t)vp_fold_type(job->filter)->bytes;
    vp_run_total total = {run->start, run->count};
    vp_status status = vp_scratch_read(job, total.value, totals->buffers[0],
                                       (size_t)(totals->count - 1) * bytes, bytes);
    pthread_mutex_t *lock = &job->filter->pipeline->lock;
    pthread_mutex_lock(lock);
    if (status == VP_OK && state->count == state->capacity) {
        vp_run_total *grown = realloc(state->runs, (2 * state->capacity + 8) * sizeof *grown);
        if (grown)
            *state = (vp_fold_state){grown, state->count, 2 * state->capacity + 8};
        else
            status = vp_fail_memory();
    }
    if (status == VP_OK) state->runs[state->count++] = total;
    pthread_mutex_unlock(lock);
    return status;
}

static int by_start(const void *a, const void *b)
{
    int64_t first = ((const vp_run_total *)a)->start, second = ((const vp_run_total *)b)->start;
    return (first > second) - (first < second);
}

void vp_fold_sort(vp_filter *filter)
{
    vp_fold_state *state = vp_filter_state(filter);
    if (state->count > 1) qsort(state->runs, state->count, sizeof *state->runs, by_start);
}

vp_status vp_fold_fetch(vp_job *job, vp_stretch *totals)
{
    const vp_fold_state *state = vp_filter_state(job->filter);
    size_t bytes = (size_t)vp_fold_type(job->filter)->bytes;
    char *packed = malloc(state->count * bytes);
    if (!packed) return vp_fail_memory();
    for (size_t i = 0; i < state->count; i++)
        memcpy(packed + i * bytes, state->runs[i].value, bytes);
    *totals = (vp_stretch){.count = (int64_t)state->count};
    vp_status status = vp_scratch_new(job, state->count * bytes, &totals->buffers[0]);
    if (status == VP_OK)
        status = vp_scratch_write(job, totals->buffers[0], 0, packed, state->count * bytes);
    free(packed);
    return status;
}

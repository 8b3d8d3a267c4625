/* Reduce. */
#include "Core/Cpu/rows.h"
#include "GPU/Skeletons/fold.h"

#include <stdlib.h>
#include <string.h>

static vp_status add_map_ports(vp_filter *filter)
{
    static const vp_parameter element = {"an input of its map", VP_PARAMETER_INPUT},
                              container = {"an image of its map", VP_PARAMETER_INPUT,
                                           .flags = VP_PARAMETER_OWN_GRID};
    vp_input_port *ports =
        realloc(filter->inputs, (size_t)(filter->input_count + VP_MAP_PORTS) * sizeof *ports);
    if (!ports) return vp_fail_memory();
    filter->inputs = ports;
    for (int i = 0; i < VP_MAP_PORTS; i++)
        ports[filter->input_count++] =
            (vp_input_port){i < VP_ELEMENT_PORTS ? &element : &container, .is_private = true};
    return VP_OK;
}

static bool can_absorb(const vp_filter *filter, const vp_filter *map)
{
    return map && vp_is_map(map) && !map->result && vp_get_number(map, "keep") == 0 &&
           !vp_has(map, "type") && !vp_has(map, "device") &&
           map->input_count - vp_function_of(map, 0)->elements <= VP_CONTAINER_PORTS &&
           vp_element_converts(vp_fold_type(filter), &vp_function_of(map, 0)->is->result);
}

static void connect(vp_filter *filter)
{
    const vp_filter *map = filter->inputs[0].source;
    bool absorbs = filter->inputs[0].is_bypassed = can_absorb(filter, map);
    vp_input_port *ports = filter->inputs + filter->input_count - VP_MAP_PORTS;
    for (int i = 0; i < VP_MAP_PORTS; i++) ports[i].source = NULL;
    for (int i = 0; absorbs && i < map->input_count; i++) {
        int elements = vp_function_of(map, 0)->elements;
        ports[i < elements ? i : VP_ELEMENT_PORTS + i - elements].source = map->inputs[i].source;
    }
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    filter->sums_up = true;
    *outline->info = vp_info_make(VP_F32, 1, 1, 1);
    vp_status status = vp_fold_inform(filter, &(int){0});
    return status != VP_OK ? status
                           : vp_element_describe(filter, vp_fold_type(filter), 1, outline->info);
}

static vp_status fold(vp_glue *glue, const vp_stretch *run, vp_stretch *total)
{
    vp_status status = vp_fold_chunks(glue, run, total);
    while (status == VP_OK && total->count > 1) status = vp_fold_chunks(glue, total, total);
    return status;
}

static vp_status fold_region(vp_job *job)
{
    const vp_input_port *input = &job->filter->inputs[0];
    vp_glue glue = {job};
    vp_feed feed;
    vp_glue_fold(&glue, input->is_bypassed ? input->source : NULL, false, &feed);
    vp_status status = glue.status;
    int64_t shape[4];
    vp_feed_runs(job, &feed, NULL, shape);
    for (size_t i = 0; i < vp_region_tile_count(&job->region, shape) && status == VP_OK; i++) {
        vp_region part = vp_region_tile(&job->region, shape, i);
        vp_stretch run = vp_stretch_of(&feed, &part), total;
        status = fold(&glue, &run, &total);
        if (status == VP_OK) status = vp_fold_record(job, &run, &total);
    }
    return vp_glue_end(&glue, status);
}

/* Leaves the total of all the runs in place of the first one's. */
static vp_status fold_runs(vp_job *job)
{
    const vp_fold_state *state = vp_filter_state(job->filter);
    vp_glue glue = {job};
    vp_stretch total = {0};
    vp_glue_fold(&glue, NULL, false, NULL);
    vp_status status = vp_fold_fetch(job, &total);
    if (status == VP_OK) status = fold(&glue, &total, &total);
    if (status == VP_OK)
        status = vp_scratch_read(job, state->runs->value, total.buffers[0], 0,
                                 (size_t)vp_fold_type(job->filter)->bytes);
    return vp_glue_end(&glue, status);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    if (job->kind == VP_PASS_MEASURE) return fold_region(job);
    const vp_fold_state *state = vp_filter_state(filter);
    const vp_c_type *type = vp_fold_type(filter);
    vp_view out = {0};
    vp_status status = state->count > 1 ? fold_runs(job) : VP_OK;
    if (status == VP_OK) status = vp_job_output(job, &out);
    if (status != VP_OK) return status;
    memcpy(out.data, state->runs->value, (size_t)out.stride_bytes[0]);
    if (type->form != VP_C_SCALAR) return VP_OK;
    double value = 0;
    vp_rows_baseline.convert[VP_F64][type->sample](&value, out.data, 1);
    /* One pixel has only one job. */
    return vp_filter_set_result(job->filter, "value", value);
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_LAST;
    vp_fold_sort(filter);
    return VP_OK;
}

vp_filter *vp_reduce(vp_filter *input, const char *source)
{
    static const vp_filter_class model = {VP_FILTER_CLASS,
                                          "reduce",
                                          .tolerance = VP_SUM_TOLERANCE,
                                          .state_size = sizeof(vp_fold_state),
                                          .inform = inform,
                                          .generate = generate,
                                          .next_pass = next_pass,
                                          .finish = vp_fold_finish};
    vp_filter *filter =
        vp_skeleton_after(input, &model, &(vp_role){source, 2, "T f(T earlier, T later)"}, 1);
    if (!filter) return NULL;
    filter->connect = connect;
    if (add_map_ports(filter) != VP_OK) filter->lost_fault = true;
    return vp_filter_checked(filter);
}

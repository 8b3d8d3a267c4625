/* MapOverlap, Stencil and a sequence of stencils. */
#include "Core/Cpu/rows.h"
#include "GPU/Skeletons/skeleton.h"
#include "skeleton_text.h"

#include <string.h>

enum { MOST_STAGES = VP_MOST_FUNCTIONS - 1, MOST_COORDINATE = 1 << 28 };

typedef struct stencil_state {
    int before[4], after[4];
    int stages;  /* the function after them, if there is one, is the stopping test */
    vp_info now; /* the present pass's input */
    bool copies; /* it has settled, and the present pass only delivers that */
    bool tried;  /* an execution has shown that the functions keep within the extents */
    atomic_bool moved;
    _Atomic int64_t delivered; /* pixels of the result, in this execution */
} stencil_state;

/* MapOverlap has all but the first. */
static const vp_parameter parameters[] = {
    {"iterations", VP_PARAMETER_INTEGER, "1", "how many there are at most", 0, 1, 1e8},
    {"radius", VP_PARAMETER_RADIUS, "1", "how far the function reads", 0, 0, VP_MAX_RADIUS},
    {"before", VP_PARAMETER_RADIUS, NULL, "the same, towards lower coordinates", 0, 0,
     VP_MAX_RADIUS},
    {"after", VP_PARAMETER_RADIUS, NULL, "the same, towards higher ones", 0, 0, VP_MAX_RADIUS},
    VP_BORDER_PARAMETERS,
    {0},
};

static int iterations_of(const vp_filter *filter)
{
    return filter->descriptor->next_pass ? (int)vp_get_number(filter, "iterations") : 1;
}

/* What vp_neighbour() gives: the pixel, if the function returns one like it, or else a sample. */
static vp_c_type neighbour_type(const vp_user_function *function, vp_type sample, int components)
{
    vp_c_type type = function->is->result;
    if (type.form == VP_C_STRUCT && vp_type_size(sample) * (size_t)components == (size_t)type.bytes)
        return type;
    if (type.form != VP_C_VECTOR || type.count != components)
        type = (vp_c_type){.form = VP_C_SCALAR, .count = 1};
    type.sample = sample == VP_F16 ? VP_F32 : sample;
    return type;
}

static vp_status apply(vp_filter *filter, const vp_user_function *function, vp_info *info)
{
    if (strcmp(vp_element_of(function, 0)->name, "vp_site") != 0)
        return vp_fail(VP_ERR_ARGUMENT, "the first parameter of '%s' must be a vp_site",
                       function->is->name);
    bool by_sample = neighbour_type(function, info->type, info->components).form == VP_C_SCALAR;
    return vp_element_describe(filter, &function->is->result, by_sample ? info->components : 1,
                               info);
}

static vp_status check_test(const vp_user_function *test, const vp_user_function *last,
                            const vp_info *input)
{
    vp_c_type before = neighbour_type(last, input->type, input->components);
    if (vp_element_converts(vp_element_of(test, 0), &before) &&
        vp_element_converts(vp_element_of(test, 1), &last->is->result))
        return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "'%s' must take an element before and after '%s'",
                   test->is->name, last->is->name);
}

static vp_status describe_result(vp_filter *filter, int stages, vp_info *info)
{
    vp_status status = VP_OK;
    int components = 0;
    for (int round = 0; round < 2 && round < iterations_of(filter); round++) {
        for (int stage = 0; stage < stages && status == VP_OK; stage++) {
            if (stage + 1 == stages && vp_skeleton_of(filter)->count > stages)
                status =
                    check_test(vp_function_of(filter, stages), vp_function_of(filter, stage), info);
            if (status == VP_OK) status = apply(filter, vp_function_of(filter, stage), info);
            if (status == VP_OK) status = vp_info_check(info);
        }
        if (status == VP_OK && round > 0 && info->components != components)
            return vp_fail(VP_ERR_ARGUMENT, "each iteration would add components");
        components = info->components;
    }
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    stencil_state *state = vp_filter_state(filter);
    const vp_skeleton *skeleton = vp_skeleton_of(filter);
    double before[3], after[3];
    vp_status status = vp_get_axes(filter, vp_has(filter, "before") ? "before" : "radius", before);
    if (status == VP_OK)
        status = vp_get_axes(filter, vp_has(filter, "after") ? "after" : "radius", after);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 3; axis++) {
        state->before[axis] = (int)fmin(before[axis], VP_MAX_RADIUS + 1);
        state->after[axis] = (int)fmin(after[axis], VP_MAX_RADIUS + 1);
        outline->radius[axis] = (int)vp_most(state->before[axis], state->after[axis]);
    }
    for (int axis = 0; axis < 4; axis++)
        if (outline->info->size[axis] * (axis ? 1 : outline->info->components) > MOST_COORDINATE)
            return vp_fail(VP_ERR_UNSUPPORTED, "it takes at most %d samples along an axis",
                           MOST_COORDINATE);
    state->stages = skeleton->count - (skeleton->functions[skeleton->count - 1].elements == 2);
    outline->passes = iterations_of(filter) * state->stages;
    outline->cost = 50.0 * outline->passes;
    status = describe_result(filter, state->stages, outline->info);
    return status != VP_OK ? status : vp_check_containers(filter);
}

/* The other borders show pixels from the opposite side. */
static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    const stencil_state *state = vp_filter_state(filter);
    if (input > 0 || filter->border > VP_BORDER_CONSTANT) return;
    vp_region reached = *region;
    for (int axis = 0; axis < 3; axis++) {
        reached.index[axis] -= state->before[axis];
        reached.size[axis] += state->before[axis] + state->after[axis];
    }
    vp_region_intersect(needed, &reached, needed);
}

static void write_program(vp_glue *glue, int stage, bool tests, const vp_view *in)
{
    const vp_filter *filter = glue->job->filter;
    const stencil_state *state = vp_filter_state(filter);
    const vp_user_function *function = vp_function_of(filter, stage);
    const vp_c_type *result = &function->is->result,
                    type = neighbour_type(function, in->type, in->components);
    const int64_t *size = filter->info.size;
    const int *before = state->before, *after = state->after;
    vp_string_add(
        &glue->text,
        "#define VP_BEFORE ((int4)(%d, %d, %d, 0))\n#define VP_AFTER ((int4)(%d, %d, %d, 0))\n"
        "#define VP_LONG ((int4)(%d, %d, %d, 0))\n#define VP_BORDER %d\n#define VP_LANES "
        "%d\n#define VP_NEUTRAL_SAMPLE %s\n#define VP_NEUTRAL(at) %s\n",
        before[0], before[1], before[2], after[0], after[1], after[2], size[0] > 1, size[1] > 1,
        size[2] > 1, filter->border, type.form == VP_C_SCALAR ? in->components : 1,
        vp_c_name(type.sample),
        type.form == VP_C_STRUCT ? "((VP_N){0})" : "((VP_N)((at).vp_neutral))");
    vp_glue_type(glue, "VP_N", function, &type);
    vp_glue_load(glue, "VP_LOAD_N", function, &type, in->type);
    vp_glue_template(glue, vp_site_text);
    vp_glue_function(glue, "VP_APPLY", filter, stage);
    vp_glue_type(glue, "VP_R", function, result);
    vp_glue_store(glue, "VP_STORE", function, result);
    if (tests) {
        const vp_user_function *test = vp_function_of(filter, state->stages);
        vp_glue_function(glue, "VP_SETTLED", filter, state->stages);
        vp_glue_convert(glue, "VP_TO_BEFORE", test, vp_element_of(test, 0), function, &type);
        vp_glue_convert(glue, "VP_TO_AFTER", test, vp_element_of(test, 1), function, result);
    }
    vp_glue_template(glue, vp_stencil_text);
}

static vp_status launch(vp_glue *glue, const vp_c_type *type, const vp_view *in,
                        const vp_region *needed, vp_scratch *flags)
{
    vp_job *job = glue->job;
    vp_view out = {0};
    vp_status status = vp_job_own_output(job, job->device, &out);
    if (status != VP_OK) return status;
    int32_t corner[4], extent[4], low[4], high[4], whole[4];
    for (int axis = 0; axis < 4; axis++) {
        corner[axis] = (int32_t)job->region.index[axis];
        extent[axis] = (int32_t)job->region.size[axis];
        low[axis] = (int32_t)needed->index[axis];
        high[axis] = (int32_t)(vp_range_of(needed, axis).to - 1);
        whole[axis] = (int32_t)job->filter->info.size[axis];
    }
    double value = vp_get_number(job->filter, "border_value");
    if (type->form == VP_C_STRUCT && value != 0)
        return vp_fail(VP_ERR_ARGUMENT, "a struct can be padded only with zeros");
    uint64_t neutral = 0;
    vp_rows_baseline.convert[type->sample][VP_F64](&neutral, &value, 1);
    vp_walk from = vp_walk_of(in, &(vp_region){0}), to = vp_walk_of(&out, &job->region);
    const vp_argument arguments[] = {VP_BIND_SCRATCH("vp_a", in->data),
                                     VP_BIND_DATA("vp_a_walk", &from, sizeof from),
                                     VP_BIND_SCRATCH("vp_out", out.data),
                                     VP_BIND_DATA("vp_out_walk", &to, sizeof to),
                                     VP_BIND_DATA("vp_corner", corner, sizeof corner),
                                     VP_BIND_DATA("vp_extent", extent, sizeof extent),
                                     VP_BIND_DATA("vp_low", low, sizeof low),
                                     VP_BIND_DATA("vp_high", high, sizeof high),
                                     VP_BIND_DATA("vp_whole", whole, sizeof whole),
                                     VP_BIND_DATA("vp_neutral", &neutral, sizeof neutral),
                                     VP_BIND_SCRATCH("vp_flags", flags),
                                     {0}};
    int64_t samples = (int64_t)extent[0] * (type->form == VP_C_SCALAR ? in->components : 1),
            rows = vp_divide_up(extent[1], 4);
    return vp_glue_launch(glue, "vp_stencil", arguments,
                          (int64_t[]){samples, rows, (int64_t)extent[2] * extent[3]},
                          rows > 1 ? 4 : 1);
}

static vp_status run_stage(vp_job *job, const vp_filter *filter)
{
    stencil_state *state = vp_filter_state(filter);
    int stage = job->pass % state->stages;
    bool tests = stage + 1 == state->stages && vp_skeleton_of(filter)->count > state->stages;
    bool looks = tests || (!state->tried && job->pass < state->stages);
    vp_view in = {0};
    vp_region needed;
    vp_scratch *flags = NULL;
    int32_t found[2] = {0};
    vp_status status = vp_job_read(job, 0, job->device, &in, &needed);
    if (status != VP_OK || state->copies)
        return status != VP_OK ? status : vp_job_deliver(job, &in);
    vp_glue glue = {job};
    vp_c_type type = neighbour_type(vp_function_of(filter, stage), in.type, in.components);
    write_program(&glue, stage, tests, &in);
    status = vp_scratch_new(job, sizeof found, &flags);
    if (status == VP_OK && looks) status = vp_scratch_write(job, flags, 0, found, sizeof found);
    if (status == VP_OK) status = launch(&glue, &type, &in, &needed, flags);
    if (status == VP_OK && looks) status = vp_scratch_read(job, found, flags, 0, sizeof found);
    if (found[1]) state->moved = true;
    if (status == VP_OK && found[0])
        status = vp_fail(
            VP_ERR_ARGUMENT, "'%s' reads beyond its extent of %d,%d,%d before and %d,%d,%d after",
            vp_function_of(filter, stage)->is->name, state->before[0], state->before[1],
            state->before[2], state->after[0], state->after[1], state->after[2]);
    return vp_glue_end(&glue, status);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    stencil_state *state = vp_filter_state(filter);
    vp_status status = run_stage(job, filter);
    if (status == VP_OK && job->kind == VP_PASS_LAST) state->delivered += vp_region_pixels(region);
    return status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    stencil_state *state = vp_filter_state(filter);
    if (pass == 0) state->now = *vp_filter_input_info(filter, 0);
    state->copies = pass > 0 && pass % state->stages == 0 &&
                    vp_skeleton_of(filter)->count > state->stages && !state->moved;
    state->moved = false;
    vp_status status = apply(filter, vp_function_of(filter, pass % state->stages), &state->now);
    filter->step_type = state->now.type;
    filter->step_components = state->now.components;
    *kind = state->copies || pass + 1 == filter->outline.passes ? VP_PASS_LAST : VP_PASS_STEP;
    int done = (pass + !state->copies) / state->stages;
    return status != VP_OK ? status : vp_filter_set_result(filter, "iterations", done);
}

static void finish(vp_filter *filter)
{
    stencil_state *state = vp_filter_state(filter);
    vp_region whole = vp_info_region(&filter->info);
    state->tried |= atomic_exchange(&state->delivered, 0) >= vp_region_pixels(&whole);
}

static const char SHAPE[] = "R f(vp_site at)";

vp_filter *vp_map_overlap(vp_filter *input, int radius, const char *source)
{
    static const vp_filter_class model = {VP_FILTER_CLASS,
                                          "map_overlap",
                                          .parameters = parameters + 1,
                                          .state_size = sizeof(stencil_state),
                                          .inform = inform,
                                          .request = request,
                                          .generate = generate,
                                          .finish = finish};
    vp_filter *filter = vp_skeleton_after(input, &model, &(vp_role){source, 1, SHAPE}, 1);
    vp_set_number(filter, "radius", radius);
    return vp_filter_checked(filter);
}

vp_filter *vp_stencil_sequence(vp_filter *input, int radius, int iterations,
                               const char *const sources[], const char *settled)
{
    static const vp_filter_class model = {
        VP_FILTER_CLASS,          "stencil",
        .parameters = parameters, .state_size = sizeof(stencil_state),
        .inform = inform,         .request = request,
        .generate = generate,     .next_pass = next_pass,
        .finish = finish};
    vp_role roles[VP_MOST_FUNCTIONS + 1];
    int count = 0;
    /* With none, the first is refused for being NULL. */
    for (; count <= MOST_STAGES && (count == 0 || (sources && sources[0] && sources[count]));
         count++)
        roles[count] = (vp_role){sources ? sources[count] : NULL, 1, SHAPE};
    if (settled || count > MOST_STAGES)
        roles[count++] = (vp_role){settled, 2, "bool f(T before, T after)"};
    vp_filter *filter = vp_skeleton_after(input, &model, roles, count);
    vp_set_number(filter, "radius", radius);
    vp_set_number(filter, "iterations", iterations);
    return vp_filter_checked(filter);
}

vp_filter *vp_stencil(vp_filter *input, int radius, int iterations, const char *source)
{
    return vp_stencil_sequence(input, radius, iterations, (const char *[]){source, NULL}, NULL);
}

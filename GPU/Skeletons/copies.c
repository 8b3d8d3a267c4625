/* A map that changes each device's own copy of an image, and the combining of those copies. */
#include "GPU/Skeletons/skeleton.h"

#include <string.h>

/* By the device's place in its team, so each job has its own. */
typedef struct copies_state {
    vp_image *copies[VP_MAX_DEVICES];
} copies_state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_user_function *change = vp_function_of(filter, 0),
                           *combine = vp_function_of(filter, 1);
    const vp_c_parameter *copy = &change->is->parameters[1];
    const vp_info *initial = vp_filter_input_info(filter, 1);
    vp_status status = vp_element_lanes(vp_element_of(change, 0), outline->info, &(int){0});
    filter->sums_up = true;
    *outline->info = *initial;
    if (status == VP_OK && (!copy->is_pointer || copy->is_const || !copy->is_global))
        return vp_fail(VP_ERR_ARGUMENT,
                       "the second parameter of '%s' must be a __global pointer to the copy",
                       change->is->name);
    if (status == VP_OK) status = vp_check_combiner(combine);
    for (int i = 0; i < 2 && status == VP_OK; i++) {
        const vp_c_type *type = i ? &combine->is->result : &copy->type;
        status = vp_element_lanes(type, initial, &(int){0});
        if (status == VP_OK && type->form != VP_C_STRUCT &&
            (type->sample != initial->type || (!i && type->count == 3)))
            status = vp_fail(VP_ERR_ARGUMENT, "the copies are of %s, which %s is not laid out as",
                             vp_type_name(initial->type), type->name);
    }
    for (int i = 2; i < combine->is->count && status == VP_OK; i++)
        if (combine->is->parameters[i].is_pointer)
            status = vp_fail(VP_ERR_ARGUMENT, "'%s' can take no image", combine->is->name);
    return status != VP_OK ? status : vp_check_containers(filter);
}

static vp_status own_copy(vp_job *job, vp_view *view)
{
    copies_state *state = vp_filter_state(job->filter);
    vp_device *device = job->device;
    int place = 0;
    while (job->step->team->devices[place] != device) place++;
    const vp_info *info = vp_filter_input_info(job->filter, 1);
    bool is_new = !state->copies[place];
    if (is_new) state->copies[place] = vp_image_make(device->context, info);
    const vp_piece piece = {state->copies[place], vp_info_region(info)};
    if (!piece.image) return VP_ERR_MEMORY;
    vp_view initial = {0};
    vp_status status =
        vp_job_borrow(job, &piece, device, &piece.region, is_new ? VP_OVERWRITE : VP_WRITE, view);
    if (status == VP_OK && is_new) status = vp_job_read(job, 1, device, &initial, &(vp_region){0});
    return status == VP_OK && is_new
               ? device->ops->move(device, VP_WITHIN_DEVICE, view, &initial, &piece.region)
               : status;
}

static vp_status change_copy(vp_job *job)
{
    const vp_user_function *function = vp_function_of(job->filter, 0);
    const vp_c_type *element = vp_element_of(function, 0);
    vp_feed feed = {.whole = vp_info_region(vp_filter_input_info(job->filter, 0))};
    vp_view copy = {0};
    vp_status status = own_copy(job, &copy);
    if (status == VP_OK) status = vp_job_read(job, 0, job->device, &feed.views[0], &(vp_region){0});
    if (status != VP_OK) return status;
    feed.lanes = element->form == VP_C_SCALAR ? feed.views[0].components : 1;
    vp_glue glue = {job};
    vp_glue_function(&glue, "VP_APPLY", job->filter, 0);
    vp_glue_type(&glue, "VP_T", function, vp_element_of(function, 1));
    vp_glue_load(&glue, "VP_LOAD_A", function, element, feed.views[0].type);
    vp_string_add(
        &glue.text,
        "#define VP_MAPPED(vp_i) VP_APPLY(VP_LOAD_A(vp_a, vp_i), (__global VP_T *)vp_out)\n");
    return vp_glue_end(&glue, vp_map_launch(&glue, &feed, NULL, vp_view_scratch(&copy)));
}

/* Replaces *so_far with its combination with `next`. */
static vp_status combine_two(vp_job *job, vp_view *so_far, const vp_view *next)
{
    const vp_user_function *function = vp_function_of(job->filter, 1);
    const vp_c_type *type = &function->is->result;
    vp_feed feed = {{*so_far, *next},
                    vp_info_region(&job->filter->info),
                    type->form == VP_C_SCALAR ? next->components : 1};
    vp_glue glue = {job, vp_job_temporary(job, job->device, &job->region, next->type,
                                          next->components, so_far)};
    vp_glue_function(&glue, "VP_APPLY", job->filter, 1);
    vp_glue_type(&glue, "VP_R", function, type);
    vp_glue_load(&glue, "VP_LOAD_A", function, type, next->type);
    vp_glue_store(&glue, "VP_STORE", function, type);
    vp_string_add(
        &glue.text,
        "#define VP_MAPPED(vp_i) VP_APPLY(VP_LOAD_A(vp_a, vp_i), VP_LOAD_A(vp_b, vp_i))\n");
    return vp_glue_end(&glue, vp_map_launch(&glue, &feed, so_far, NULL));
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    if (job->kind == VP_PASS_MEASURE) return change_copy(job);
    const copies_state *state = vp_filter_state(filter);
    vp_view so_far = {0}, next;
    vp_status status = VP_OK;
    for (int place = 0; place < VP_MAX_DEVICES && status == VP_OK; place++) {
        const vp_piece piece = {state->copies[place], vp_info_region(&filter->info)};
        if (!piece.image) continue;
        status = vp_job_borrow(job, &piece, job->device, region, VP_READ, &next);
        if (status == VP_OK && so_far.data)
            status = combine_two(job, &so_far, &next);
        else
            so_far = next;
    }
    return status != VP_OK ? status : vp_job_deliver(job, &so_far);
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)filter, (void)totals;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_LAST;
    return VP_OK;
}

static void finish(vp_filter *filter)
{
    copies_state *state = vp_filter_state(filter);
    for (int place = 0; place < VP_MAX_DEVICES; place++) vp_image_release(state->copies[place]);
    *state = (copies_state){0};
}

vp_filter *vp_map_into(vp_filter *input, vp_filter *initial, const char *source,
                       const char *combine)
{
    static const vp_parameter parameters[] = {{"initial", VP_PARAMETER_INPUT, NULL,
                                               "what each copy starts as",
                                               VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID},
                                              {0}};
    static const vp_filter_class model = {VP_FILTER_CLASS,
                                          "map_into",
                                          .tolerance = VP_SUM_TOLERANCE,
                                          .parameters = parameters,
                                          .state_size = sizeof(copies_state),
                                          .inform = inform,
                                          .generate = generate,
                                          .next_pass = next_pass,
                                          .finish = finish};
    const vp_role roles[] = {{source, 2, "void f(A element, __global T *copy)"},
                             {combine, 2, "T f(T earlier, T later)"}};
    vp_filter *filter = vp_skeleton_after(input, &model, roles, 2);
    vp_set_input(filter, "initial", initial);
    return vp_filter_checked(filter);
}

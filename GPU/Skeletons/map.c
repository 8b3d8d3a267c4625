/* Map, over an image or a range of indices, and Zip. */
#include "GPU/Skeletons/skeleton.h"
#include "skeleton_text.h"

#include <string.h>

enum { ELEMENTS_AN_ITEM = 4 };

/* The place of element VP_I. */
#define X_AND_Y "VP_I % vp_whole.x, VP_I / vp_whole.x % vp_whole.y"
#define Z "VP_I / vp_whole.x / vp_whole.y % vp_whole.z"

static vp_status inform_range(vp_filter *filter, vp_info *info)
{
    const vp_c_type *index = vp_element_of(vp_function_of(filter, 0), 0);
    if ((index->form != VP_C_SCALAR && index->form != VP_C_VECTOR) || index->sample >= VP_F16 ||
        index->count > 3)
        return vp_fail(VP_ERR_ARGUMENT,
                       "an index is a whole number such as long, or an int2 or int3, not %s",
                       index->name);
    double size[4] = {1, 1, 1, 1};
    vp_get_numbers(filter, "size", size, 4);
    for (int axis = 0; axis < 4; axis++) info->size[axis] = (int64_t)size[axis];
    double most = index->form == VP_C_SCALAR ? size[0] * size[1] * size[2] * size[3]
                                             : fmax(size[0], fmax(size[1], size[2]));
    double least = 0, last = 0;
    vp_element_range(index, &least, &last);
    if (most - 1 > last && vp_type_size(index->sample) < 8)
        return vp_fail(VP_ERR_ARGUMENT, "%s is too narrow for an index up to %.0f", index->name,
                       most - 1);
    return VP_OK;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_user_function *function = vp_function_of(filter, 0);
    int lanes[2] = {1, 1};
    vp_status status = vp_filter_is_source(filter) ? inform_range(filter, outline->info) : VP_OK;
    for (int i = 0; i < function->elements && !vp_filter_is_source(filter) && status == VP_OK; i++)
        status = vp_element_lanes(vp_element_of(function, i), vp_filter_input_info(filter, i),
                                  &lanes[i]);
    if (status == VP_OK && function->elements == 2 && lanes[0] != lanes[1])
        return vp_fail(VP_ERR_ARGUMENT, "the inputs have %d and %d elements in a pixel", lanes[0],
                       lanes[1]);
    if (status == VP_OK)
        status = vp_element_describe(filter, &function->is->result, lanes[0], outline->info);
    return status != VP_OK ? status : vp_check_containers(filter);
}

bool vp_is_map(const vp_filter *filter)
{
    return filter->descriptor->inform == inform;
}

void vp_glue_map(vp_glue *glue, const vp_filter *map, int port, vp_feed *feed)
{
    static const char *const indices[] = {"VP_I", X_AND_Y, X_AND_Y ", " Z};
    const vp_user_function *function = vp_function_of(map, 0);
    const vp_c_type *first = vp_element_of(function, 0);
    *feed = (vp_feed){.whole = vp_info_region(&map->info), .lanes = 1};
    vp_glue_function(glue, "VP_APPLY", map, 0);
    if (vp_filter_is_source(map)) {
        vp_glue_type(glue, "VP_A", function, first);
        vp_string_add(&glue->text,
                      "#define VP_PLACE(VP_I) (VP_A)(%s)\n#define VP_MAPPED(vp_i) "
                      "VP_APPLY(VP_PLACE((vp_start + (vp_i))))\n",
                      indices[first->count - 1]);
        return;
    }
    for (int i = 0; i < function->elements && glue->status == VP_OK; i++) {
        glue->status =
            vp_job_read(glue->job, port + i, glue->job->device, &feed->views[i], &(vp_region){0});
        if (glue->status == VP_OK)
            vp_glue_load(glue, i ? "VP_LOAD_B" : "VP_LOAD_A", function, vp_element_of(function, i),
                         feed->views[i].type);
    }
    if (first->form == VP_C_SCALAR) feed->lanes = feed->views[0].components;
    vp_string_add(&glue->text, "#define VP_MAPPED(vp_i) VP_APPLY(VP_LOAD_A(vp_a, vp_i)%s)\n",
                  function->elements == 2 ? ", VP_LOAD_B(vp_b, vp_i)" : "");
}

void vp_feed_runs(const vp_job *job, const vp_feed *feed, const vp_view *out, int64_t shape[4])
{
    const vp_view *views[3] = {&feed->views[0], &feed->views[1], out};
    vp_region run = {.size = {job->region.size[0], 1, 1, 1}};
    for (int axis = 1; axis < 4; axis++) {
        vp_region longer = run;
        longer.size[axis] = job->region.size[axis];
        bool holds = vp_region_is_run(&longer, &feed->whole);
        for (int i = 0; i < 3; i++)
            holds &= !views[i] || !views[i]->data || vp_region_is_run(&longer, &views[i]->region);
        if (!holds) break;
        run = longer;
    }
    memcpy(shape, run.size, sizeof run.size);
}

vp_status vp_map_launch(vp_glue *glue, const vp_feed *feed, const vp_view *out, vp_scratch *target)
{
    if (glue->status != VP_OK) return glue->status;
    const vp_region *region = &glue->job->region;
    int64_t size[4];
    vp_feed_runs(glue->job, feed, out, size);
    if (memcmp(size, region->size, sizeof size) == 0)
        memcpy(size, (int64_t[]){vp_region_pixels(region), 1, 1, 1}, sizeof size);
    else
        memcpy(size, region->size, sizeof size);
    /* An index is the offset in an image of bytes. Any address but NULL will do for that. */
    vp_view indices = vp_view_packed(glue, &feed->whole, VP_U8, 1);
    vp_walk a = vp_walk_of(&feed->views[0], region), b = vp_walk_of(&feed->views[1], region);
    vp_walk to = vp_walk_of(out, region), index = vp_walk_of(&indices, region);
    if (out) target = vp_view_scratch(out);
    const vp_argument arguments[] = {
        VP_BIND_SCRATCH("vp_a", feed->views[0].data ? feed->views[0].data : target),
        VP_BIND_DATA("vp_a_walk", &a, sizeof a),
        VP_BIND_SCRATCH("vp_b", feed->views[1].data ? feed->views[1].data : target),
        VP_BIND_DATA("vp_b_walk", &b, sizeof b),
        VP_BIND_SCRATCH("vp_out", target),
        VP_BIND_DATA("vp_out_walk", &to, sizeof to),
        VP_BIND_DATA("vp_index_walk", &index, sizeof index),
        VP_BIND_DATA("vp_whole", feed->whole.size, sizeof feed->whole.size),
        VP_BIND_INTEGER("vp_width", size[0] * feed->lanes),
        VP_BIND_INTEGER("vp_depth", size[2]),
        {0}};
    vp_glue_template(glue, vp_map_text);
    int64_t each = out ? ELEMENTS_AN_ITEM : 1;
    int64_t groups = vp_divide_up(size[0] * feed->lanes, VP_GROUP * each);
    return vp_glue_launch(glue, "vp_map", arguments,
                          (int64_t[]){groups * VP_GROUP, size[1], size[2] * size[3]}, 1);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_user_function *function = vp_function_of(filter, 0);
    vp_glue glue = {job};
    vp_feed feed;
    vp_view out = {0};
    vp_glue_map(&glue, filter, 0, &feed);
    vp_glue_type(&glue, "VP_R", function, &function->is->result);
    vp_glue_store(&glue, "VP_STORE", function, &function->is->result);
    if (glue.status == VP_OK) glue.status = vp_job_own_output(job, job->device, &out);
    return vp_glue_end(&glue, vp_map_launch(&glue, &feed, &out, NULL));
}

vp_filter *vp_map(vp_filter *input, const char *source)
{
    static const vp_filter_class model = {VP_FILTER_CLASS, "map", .inform = inform,
                                          .generate = generate};
    return vp_filter_checked(
        vp_skeleton_after(input, &model, &(vp_role){source, 1, "R f(A element)"}, 1));
}

vp_filter *vp_map_index(vp_pipeline *pipeline, int64_t x, int64_t y, int64_t z, const char *source)
{
    static const vp_parameter parameters[] = {{"size", VP_PARAMETER_INTEGER, NULL, "the elements",
                                               VP_PARAMETER_REQUIRED | VP_PARAMETER_PER_AXIS, 1,
                                               0x1p53},
                                              {0}};
    static const vp_filter_class model = {VP_FILTER_CLASS,          "map_index",
                                          .parameters = parameters, .flags = VP_FILTER_SOURCE,
                                          .inform = inform,         .generate = generate};
    vp_filter *filter =
        vp_skeleton_new(pipeline, &model, &(vp_role){source, 1, "R f(long index)"}, 1);
    vp_set_numbers(filter, "size", (double[]){(double)x, (double)y, (double)z}, 3);
    return vp_filter_checked(filter);
}

vp_filter *vp_zip(vp_filter *input, vp_filter *with, const char *source)
{
    static const vp_parameter parameters[] = {
        {"with", VP_PARAMETER_INPUT, NULL, "the other elements", VP_PARAMETER_REQUIRED}, {0}};
    static const vp_filter_class model = {VP_FILTER_CLASS, "zip", .parameters = parameters,
                                          .inform = inform, .generate = generate};
    vp_filter *filter =
        vp_skeleton_after(input, &model, &(vp_role){source, 2, "R f(A element, B other)"}, 1);
    vp_set_input(filter, "with", with);
    return vp_filter_checked(filter);
}

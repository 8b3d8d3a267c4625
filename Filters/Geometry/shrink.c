/* The hooks that make one pixel of each box of the input, and their launches on a device. */
#include "shrink.h"

#include "Core/checked.h"
#include "Core/job.h"
#include "Filters/Measure/keys.h"
#include "shrink_text.h"

#include <string.h>
#include <voxpipe/opencl.h>

enum { SHRINK_GROUP = 256, KEEP_LANES = 8, KEPT_SAMPLES = 4, BOX_ROWS = 4 }; /* as in shrink.cl */

void vp_shrink_outline(const vp_filter *filter, vp_outline *outline)
{
    const vp_shrink *shrink = vp_filter_state(filter);
    if (shrink->op < VP_SHRINK_SUM)
        outline->info->type = vp_filter_input_info(filter, 0)->type;
    else if (vp_filter_cast_type(filter))
        outline->info->type = vp_filter_cast_type(filter);
    outline->cost = (shrink->op == VP_SHRINK_MEDIAN ? 50 : 6) * (double)vp_shrink_pixels(shrink);
}

vp_region vp_shrink_boxes(const vp_shrink *shrink, const vp_region *region, const vp_region *limits)
{
    vp_region boxes;
    for (int axis = 0; axis < 4; axis++) {
        boxes.index[axis] = region->index[axis] * shrink->box[axis];
        boxes.size[axis] = vp_least(region->size[axis] * shrink->box[axis],
                                    vp_range_of(limits, axis).to - boxes.index[axis]);
    }
    return boxes;
}

void vp_shrink_request(const vp_filter *filter, int input, const vp_region *region,
                       vp_region *needed)
{
    vp_region whole = vp_info_region(vp_filter_input_info(filter, input));
    *needed = vp_shrink_boxes(vp_filter_state(filter), region, &whole);
}

/* A minimum reverses the keys, and then takes the NaNs round to the top again. */
void vp_shrink_ranking(vp_shrink_op op, vp_type type, uint64_t *flip, uint64_t *shift)
{
    *flip = op == VP_SHRINK_MIN ? UINT64_MAX : 0;
    *shift = op == VP_SHRINK_MIN ? vp_key_last_number(type) - vp_key_top(type) : 0;
}

static const char *kernel_for(const vp_shrink *shrink)
{
    const int64_t *box = shrink->box;
    if (shrink->op == VP_SHRINK_MEDIAN) return "median_of_lines";
    if (shrink->op != VP_SHRINK_SUM) return shrink->in_lanes ? "keep_in_lanes" : "keep_lines";
    if (shrink->in_lanes) return "add_in_lanes";
    return (box[0] > 1) + (box[1] > 1) + (box[2] > 1) + (box[3] > 1) > 1 ? "add_boxes"
                                                                         : "add_lines";
}

static vp_status shrink_on_device(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const vp_shrink *shrink = vp_filter_state(filter);
    const vp_info *input = vp_filter_input_info(filter, 0);
    uint64_t flip, shift, limit = vp_key_last_number(input->type);
    vp_shrink_ranking(shrink->op, input->type, &flip, &shift);
    vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                               VP_BIND_OUTPUT("out"),
                               VP_BIND_DATA("box", shrink->box, sizeof shrink->box),
                               VP_BIND_DATA("flip", &flip, sizeof flip),
                               VP_BIND_DATA("shift", &shift, sizeof shift),
                               {0}};
    if (shrink->op >= VP_SHRINK_SUM) {
        vp_status status = vp_job_need_doubles(job);
        if (status != VP_OK) return status;
        arguments[3] = shrink->op == VP_SHRINK_SUM
                           ? (vp_argument)VP_BIND_NUMBER("divisor", shrink->divisor)
                           : (vp_argument)VP_BIND_DATA("limit", &limit, sizeof limit);
        arguments[4] = (vp_argument){0};
    }
    const int64_t *size = region->size;
    const size_t lanes = !shrink->in_lanes             ? 1
                         : shrink->op == VP_SHRINK_SUM ? VP_SHRINK_LANES
                                                       : KEEP_LANES,
                 width = (size_t)(size[0] * input->components);
    vp_opencl_launch launch = {VP_OPENCL_LAUNCH(vp_shrink_text),
                               kernel_for(shrink),
                               arguments,
                               {width * lanes, (size_t)size[1], (size_t)(size[2] * size[3])}};
    if (strcmp(kernel_for(shrink), "keep_lines") == 0)
        launch.items[0] = (size_t)vp_divide_up((int64_t)width, KEPT_SAMPLES);
    if (strcmp(kernel_for(shrink), "add_boxes") == 0)
        launch.items[1] = (size_t)vp_divide_up(size[1], BOX_ROWS);
    /* What is collapsed along x is narrow, so its work-groups are tall. */
    if (shrink->in_lanes || width == 1) {
        launch.group[0] = lanes;
        launch.group[1] = shrink->in_lanes ? SHRINK_GROUP / lanes : 64;
    }
    return vp_run_opencl(job, &launch);
}

vp_status vp_shrink_generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    return vp_job_is_opencl(job) ? shrink_on_device(job, filter, region)
                                 : vp_shrink_on_host(job, vp_filter_state(filter), region);
}

/* A box out of the image. */
#include "axes.h"

#include "Core/builtin.h"

#include <inttypes.h>

static const vp_parameter parameters[] = {
    {"index", VP_PARAMETER_INTEGER, "0", "the first pixel, counted from 0", VP_PARAMETER_PER_AXIS,
     0, 0x1p53},
    {"size", VP_PARAMETER_INTEGER, NULL, "in pixels; by default, all the rest",
     VP_PARAMETER_PER_AXIS, 1, 0x1p53},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *input = vp_filter_input_info(filter, 0);
    vp_info *info = outline->info;
    int64_t *index = outline->offset;
    vp_status status = vp_axes_get_list(filter, "index", input->size, index);
    for (int axis = 0; axis < 4; axis++) info->size[axis] -= index[axis];
    if (status == VP_OK) status = vp_axes_get_list(filter, "size", input->size, info->size);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 4; axis++) {
        int64_t last = index[axis] + (info->size[axis] > 0 ? info->size[axis] - 1 : 0);
        if (last >= input->size[axis])
            return vp_fail(VP_ERR_ARGUMENT,
                           "the box reaches pixel %" PRId64
                           " along %c, but the image's last is %" PRId64,
                           last, "xyzt"[axis], input -> size[axis] - 1);
    }
    for (int axis = 0; axis < 4; axis++) vp_axes_move_origin(info, axis, (double)index[axis]);
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_point(job, NULL);
}

const vp_filter_class vp_crop_class = {
    VP_FILTER_CLASS,
    .name = "crop",
    .summary = "Cuts a box out of the image",
    .help =
        "Pixels keep their physical places. Only what the box needs is read and computed by the "
        "steps before. " VP_LIST_HELP,
    .itk_name = "RegionOfInterest",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_crop(vp_filter *input, const int64_t index[3], const int64_t size[3])
{
    vp_filter *filter = vp_builtin_after(input, "crop");
    vp_axes_set_list(filter, "index", index);
    vp_axes_set_list(filter, "size", size);
    return vp_filter_checked(filter);
}

/* How far two images differ. */
#include "Filters/Measure/direct.h"
#include "compare.kernels.h"

#include "Core/builtin.h"
#include <voxpipe/opencl.h>

static const vp_parameter parameters[] = {
    {"with", VP_PARAMETER_INPUT, NULL, "the other image, on the input's grid",
     VP_PARAMETER_REQUIRED},
    {0},
};

static bool are_bytes(const vp_filter *filter)
{
    return vp_filter_input_info(filter, 0)->type == VP_U8 &&
           vp_filter_input_info(filter, 1)->type == VP_U8;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->cost = 40;
    return VP_OK;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    if (pass == 0) return VP_OK;
    double total[VP_COMPARE_SLOTS];
    for (int slot = 0; slot < VP_COMPARE_SLOTS; slot++)
        total[slot] = vp_total(totals, slot, VP_ALL, VP_ALL);
    const vp_info *info = vp_filter_input_info(filter, 0);
    double count = info->components, sizes = total[VP_SIZES];
    for (int axis = 0; axis < 4; axis++) count *= (double)info->size[axis];

    vp_status status = vp_filter_set_result(filter, "max_abs", total[VP_LARGEST_GAP]);
    if (status == VP_OK)
        status = vp_filter_set_result(filter, "rmse", sqrt(total[VP_GAP_SQUARES] / count));
    if (status == VP_OK) status = vp_filter_set_result(filter, "differing", total[VP_DIFFERING]);
    if (status == VP_OK && are_bytes(filter))
        status =
            vp_filter_set_result(filter, "dice", sizes > 0 ? 2 * total[VP_IN_BOTH] / sizes : 1);
    return status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_info *a = vp_filter_input_info(filter, 0), *b = vp_filter_input_info(filter, 1);
    vp_cell_function *direct = VP_FOR_JOB(vp_direct_loops, job)->compare[a->type];
    if (direct && !vp_job_is_opencl(job) && a->type == b->type &&
        a->components <= VP_DIRECT_COMPONENTS && b->components == a->components)
        return vp_reduce_directly(job, direct, 0, VP_LARGEST_GAP, 1);
    vp_launch launch = {VP_LAUNCH(compare)};
    if (are_bytes(filter)) launch.kernel = &vp_kernel_compare_bytes;
    return vp_run_reduce(job, &launch, VP_LARGEST_GAP, 1);
}

const vp_filter_class vp_compare_class = {
    VP_FILTER_CLASS,
    .name = "compare",
    .summary = "Measures max_abs, rmse and differing against another image",
    .example = "with=@b",
    .help =
        "differing counts samples. If both images are u8, dice is the overlap of their non-zero "
        "pixels, and 1 if both are empty. A NaN equals any other NaN and is infinitely far from "
        "a number; an infinity equals itself. The input is passed on.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_compare(vp_filter *input, vp_filter *with)
{
    vp_filter *filter = vp_builtin_after(input, "compare");
    vp_set_input(filter, "with", with);
    return vp_filter_checked(filter);
}

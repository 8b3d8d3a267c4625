/* A plugin with two filters: one is a kernel, and the other a hook in plain C.
 *
 *     voxpipe run --plugin libexample_plugin.so read in.png ! solarise 100 ! step_x ! write out.tif
 */
#include "plugin.kernels.h"

static vp_status solarise(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(
        job, &(vp_launch){VP_LAUNCH(solarise), .args = {vp_get_number(filter, "level")}});
}

static const vp_parameter solarise_parameters[] = {
    {"level", VP_PARAMETER_NUMBER, "128", "the brightest value of the result"},
    {0},
};

static const vp_filter_class solarise_class = {
    VP_FILTER_CLASS,
    .name = "solarise",
    .summary = "Folds the values above a level back down",
    .parameters = solarise_parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .generate = solarise,
};

static vp_status inform_step(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->radius[0] = 1;
    outline->info->type = VP_F32;
    return VP_OK;
}

static vp_status step(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    vp_view in, out;
    vp_status status = vp_job_input(job, 0, VP_F32, &in);
    if (status == VP_OK) status = vp_job_output(job, &out);
    if (status != VP_OK) return status;
    const int64_t *first = region->index, *size = region->size;
    for (int64_t row = 0; row < size[1] * size[2] * size[3]; row++) {
        int64_t y = first[1] + row % size[1], z = first[2] + row / size[1] % size[2];
        int64_t t = first[3] + row / size[1] / size[2];
        for (int64_t x = first[0]; x < first[0] + size[0]; x++) {
            /* The input has the radius around the region, but nothing outside the image. */
            const float *here = vp_view_at(&in, x, y, z, t);
            const float *left = vp_view_at(&in, x > 0 ? x - 1 : 0, y, z, t);
            float *result = vp_view_at(&out, x, y, z, t);
            for (int c = 0; c < in.components; c++) result[c] = here[c] - left[c];
        }
    }
    return VP_OK;
}

static const vp_filter_class step_class = {
    VP_FILTER_CLASS,
    .name = "step_x",
    .summary = "Each pixel less the one to its left",
    .flags = VP_FILTER_HOST,
    .inform = inform_step,
    .generate = step,
};

VP_PLUGIN(&solarise_class, &step_class);

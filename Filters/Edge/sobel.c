/* The length of Sobel's gradient. */
#include "sobel.kernels.h"

#include "Core/builtin.h"

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    /* By whether there are several slices, and by how many of x and y are longer than 1. Along a
     * shorter axis the window holds one pixel three times, so its weights are shared out. */
    static const double weights[2][3][3] = {
        {{0}, {0.5, 0.25}, {2, 1}},
        {{0.25, 0.125, 0.0625}, {1, 0.5, 0.25}, {6, 3, 1}},
    };
    const int64_t *size = outline->info->size;
    bool deep = size[2] > 1;
    vp_launch *launch = vp_filter_state(filter);
    *launch = (vp_launch){VP_LAUNCH(sobel_2d)};
    if (deep) launch->kernel = &vp_kernel_sobel_3d;
    for (int i = 0; i < 3; i++) {
        launch->args[i] = weights[deep][(size[0] > 1) + (size[1] > 1)][i];
        launch->args[3 + i] = size[i] > 1;
    }
    outline->radius[0] = outline->radius[1] = 1;
    outline->radius[2] = deep;
    outline->cost = deep ? 90 : 30;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_stencil(job, vp_filter_state(filter));
}

const vp_filter_class vp_sobel_class = {
    VP_FILTER_CLASS,
    .name = "sobel",
    .summary = "The length of Sobel's gradient",
    .help = "Differences across two pixels are summed with the weights 1, 2, 1 in 2D, and in 3D "
            "with 6 for the middle, 3 for the sides and 1 for the corners. The spacing plays no "
            "part. At an edge, the pixel outside is the nearest one inside. A NaN or an infinity "
            "makes the results around it NaN or infinite.",
    .itk_name = "SobelEdgeDetection",
    .itk_difference = "A volume of one slice gets the 2D weights, as axes of size 1 are skipped.",
    .state_size = sizeof(vp_launch),
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_sobel(vp_filter *input)
{
    return vp_builtin_after(input, "sobel");
}

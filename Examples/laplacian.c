/* A Laplacian by the neighbour helpers. Its kernel file is compiled for the CPU and for OpenCL.
 *
 *     laplacian INPUT OUTPUT */
#include "laplacian.kernels.h"

#include <stdio.h>
#include <stdlib.h>

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->radius[0] = outline->radius[1] = outline->radius[2] = 1;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const double *spacing = vp_filter_input_info(filter, 0)->spacing;
    vp_launch launch = {VP_LAUNCH(laplacian)};
    for (int axis = 0; axis < 3; axis++) launch.args[axis] = 1 / (spacing[axis] * spacing[axis]);
    return vp_run_stencil(job, &launch);
}

static const vp_filter_class laplacian = {
    VP_FILTER_CLASS,  .name = "my_laplacian", .summary = "The sum of the second derivatives",
    .inform = inform, .generate = generate,
};

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: laplacian INPUT OUTPUT\n", stderr);
        return 2;
    }
    vp_context_add_filter(NULL, &laplacian);
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *result = vp_filter_after(vp_read(p, argv[1]), "my_laplacian");
    vp_status status = vp_update(vp_write(result, argv[2]));
    if (status == VP_OK)
        printf("ran on %s\n", vp_filter_devices(result));
    else
        fprintf(stderr, "%s\n", vp_pipeline_error(p));
    vp_pipeline_free(p);
    return status == VP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A GPU filter whose kernel is given as text. One text serves every pixel type and component count.
 *
 *     gpu_add FIRST SECOND OUTPUT */
#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/filter.h>

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    const char *text = "VP_PIXEL_KERNEL(sum, at) { return vp_in(at, 0) + vp_in(at, 1); }";
    return vp_run_point(job, &(vp_launch){VP_LAUNCH_SOURCE(text)});
}

static const vp_parameter parameters[] = {
    {"with", VP_PARAMETER_INPUT, NULL, "the other image", VP_PARAMETER_REQUIRED},
    {0},
};

static const vp_filter_class gpu_add = {
    VP_FILTER_CLASS,
    .name = "gpu_add",
    .summary = "Adds two images, saturating in the first one's type",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_OPENCL | VP_FILTER_POINT,
    .generate = generate,
};

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: gpu_add FIRST SECOND OUTPUT\n", stderr);
        return 2;
    }
    vp_context_add_filter(NULL, &gpu_add);
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *sum = vp_filter_after(vp_read(p, argv[1]), "gpu_add");
    vp_set_input(sum, "with", vp_read(p, argv[2]));
    vp_status status = vp_update(vp_write(sum, argv[3]));
    if (status == VP_OK)
        printf("ran on %s\n", vp_filter_devices(sum));
    else
        fprintf(stderr, "%s\n", vp_pipeline_error(p));
    vp_pipeline_free(p);
    return status == VP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

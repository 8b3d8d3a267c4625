/* A filter that is made of others: an image less the mean around each pixel.
 *
 *     parts INPUT OUTPUT RADIUS */
#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/filter.h>

static const vp_parameter parameters[] = {
    {"radius", VP_PARAMETER_RADIUS, "1", "how far the mean reaches", 0, 0, VP_MAX_RADIUS},
    VP_BORDER_PARAMETERS,
    {0},
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *input = vp_filter_input(filter, 0);
    vp_filter *mean = vp_part_real(vp_filter_after(input, "mean"));
    vp_part_inherit(mean, "radius border border_value");
    vp_filter *difference = vp_filter_after(input, "subtract");
    vp_set_input(difference, "with", mean);
    return difference;
}

static const vp_filter_class detail = {
    VP_FILTER_CLASS,          .name = "detail", .summary = "Takes away the local mean",
    .parameters = parameters, .expand = expand,
};

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: parts INPUT OUTPUT RADIUS\n", stderr);
        return 2;
    }
    vp_context_add_filter(NULL, &detail);
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *result = vp_filter_after(vp_read(p, argv[1]), "detail");
    vp_set(result, "radius", argv[3]);
    vp_status status = vp_update(vp_write(result, argv[2]));
    if (status == VP_OK)
        printf("ran on %s\n", vp_filter_devices(result));
    else
        fprintf(stderr, "%s\n", vp_pipeline_error(p));
    vp_pipeline_free(p);
    return status == VP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

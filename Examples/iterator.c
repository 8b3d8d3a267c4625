/* Convolution by the neighbourhood iterator: embosses each slice.
 *
 *     iterator INPUT OUTPUT [BORDER] */
#include "iterator.kernels.h"

#include <stdio.h>
#include <stdlib.h>

static const double weights[9] = {-2, -1, 0, -1, 1, 1, 0, 1, 2};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->radius[0] = outline->radius[1] = 1;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_stencil(job, &(vp_launch){VP_LAUNCH(weigh), .table = weights, .table_count = 9});
}

/* The engine applies the border rule, so the kernel need not know of edges. */
static const vp_parameter parameters[] = {VP_BORDER_PARAMETERS, {0}};

static const vp_filter_class emboss = {
    VP_FILTER_CLASS,          .name = "emboss", .summary = "Lights the image from one corner",
    .parameters = parameters, .inform = inform, .generate = generate,
};

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fputs("usage: iterator INPUT OUTPUT [BORDER]\n", stderr);
        return 2;
    }
    vp_context_add_filter(NULL, &emboss);
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *result = vp_filter_after(vp_read(p, argv[1]), "emboss");
    vp_set(result, "border", argv[3]); /* NULL is the default */
    vp_status status = vp_update(vp_write(result, argv[2]));
    if (status != VP_OK) fprintf(stderr, "%s\n", vp_pipeline_error(p));
    vp_pipeline_free(p);
    return status == VP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

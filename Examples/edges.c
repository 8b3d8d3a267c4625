/* Finds the edges in an image file, then changes a setting and updates again.
 *
 *     edges [INPUT [OUTPUT]] */
#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/voxpipe.h>

/* A failure in any earlier call is passed on to here, so this is the only check. */
static bool update(vp_pipeline *p, vp_filter *last)
{
    if (vp_update(last) != VP_OK) {
        fprintf(stderr, "%s\n", vp_pipeline_error(p));
        return false;
    }
    const vp_filter *filter;
    printf("executions:");
    for (size_t i = 0; (filter = vp_pipeline_filter(p, i)); i++)
        printf(" %s %d", vp_filter_kind(filter), (int)vp_filter_counter(filter, "executions"));
    printf("\n");
    return true;
}

int main(int argc, char **argv)
{
    const char *input = argc > 1 ? argv[1] : "head.tif";
    const char *output = argc > 2 ? argv[2] : "edges.tif";

    vp_pipeline *p = vp_pipeline_new(NULL); /* NULL: the default vp_context */
    vp_filter *smooth = vp_gaussian(vp_read(p, input), 2.0);
    vp_filter *edges = vp_gradient_magnitude(smooth);
    vp_filter *mask = vp_threshold(edges, 40, INFINITY);
    vp_filter *out = vp_write(mask, output);
    vp_set_device(mask, "cpu"); /* optional: mix devices by hand */
    vp_keep(edges);             /* keep this result between updates */
    bool ok = update(p, out);

    vp_set_number(mask, "lower", 60); /* or vp_set(mask, "lower", "60") */
    ok = ok && update(p, out);        /* runs threshold and write only */

    vp_pipeline_free(p);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A pipeline of CPU and GPU filters. Pixels move only where the device changes.
 *
 *     mixed INPUT OUTPUT */
#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/voxpipe.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: mixed INPUT OUTPUT\n", stderr);
        return 2;
    }
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *clean = vp_median(vp_read(p, argv[1]), 1);
    vp_filter *smooth = vp_mean(clean, 1);
    vp_filter *edges = vp_gradient_magnitude(smooth);
    vp_filter *mask = vp_threshold(edges, 20, INFINITY);
    vp_set_device(clean, "cpu");
    vp_set_device(smooth, "opencl"); /* a GPU, or else PoCL */
    vp_set_device(edges, "opencl");
    vp_set_device(mask, "cpu");

    vp_status status = vp_update(vp_write(mask, argv[2]));
    if (status == VP_OK) {
        const vp_filter *steps[] = {clean, smooth, edges, mask};
        for (int i = 0; i < 4; i++)
            printf("%s on %s\n", vp_filter_kind(steps[i]), vp_filter_devices(steps[i]));
        printf("uploads %d, downloads %d\n", (int)vp_context_counter(NULL, "uploads"),
               (int)vp_context_counter(NULL, "downloads"));
    } else {
        fprintf(stderr, "%s\n", vp_pipeline_error(p));
    }
    vp_pipeline_free(p);
    return status == VP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

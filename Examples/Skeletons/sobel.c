/* Sobel's edge strength, as a map that overlaps. */
#include "example.h"

/* clang-format off */
static const char SOBEL[] = SOURCE(
    float sobel(vp_site at) {
        float2 slope = 0;
        VP_EACH_NEIGHBOUR(o, at) slope += (float2)(o.dx, o.dy) * (o.dx && o.dy ? 1 : 2) * (float)vp_neighbour_at(at, o);
        return length(slope);
    });
/* clang-format on */

int main(int argc, char **argv)
{
    expect_arguments(argc, 2, 2, "sobel PICTURE.png EDGES.tif");
    vp_pipeline *p = vp_pipeline_new(NULL);
    updated(p, vp_write(vp_map_overlap(vp_read(p, argv[1]), 1, SOBEL), argv[2]));
    vp_pipeline_free(p);
    return 0;
}

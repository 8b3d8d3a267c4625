/* Canny's edges of a grey picture: a sequence of stencils, and one that runs until it settles. */
#include "example.h"

/* clang-format off */
static const char SMOOTH[] = SOURCE(
    float smooth(vp_site at) {
        float sum = 0;
        VP_EACH_NEIGHBOUR(o, at) sum += (2 - o.dx * o.dx) * (2 - o.dy * o.dy) * (float)vp_neighbour_at(at, o);
        return sum / 16;
    });
static const char SLOPE[] = SOURCE(
    float2 slope(vp_site at) { return (float2)(vp_right(at) - vp_left(at), vp_down(at) - vp_up(at)) / 2; });
/* Keeps a slope's size where it is greatest across the edge. */
static const char THIN[] = SOURCE(
    float2 thin(vp_site at) {
        float2 own = vp_in(at, 0);
        float size = length(own);
        int2 step = convert_int2_sat_rte(own * (1.3f / size));
        bool crest = size > length(vp_neighbour(at, step.x, step.y, 0)) &&
                     size >= length(vp_neighbour(at, -step.x, -step.y, 0));
        return (float2)(crest ? size : 0, 0);
    });
/* 255 is an edge, and 1 becomes one if it touches one. */
static const char GRADE[] = SOURCE(
    uchar grade(float2 size, float lower, float upper) { return size.x >= upper ? 255 : size.x >= lower; });
static const char GROW[] = SOURCE(
    uchar grow(vp_site at) {
        bool touches = false;
        VP_EACH_NEIGHBOUR(o, at) touches |= vp_neighbour_at(at, o) == 255;
        return vp_in(at, 0) && touches ? 255 : vp_in(at, 0);
    });
/* clang-format on */

int main(int argc, char **argv)
{
    expect_arguments(argc, 4, 4, "canny GREY.png EDGES.png LOWER UPPER");
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *crests = vp_stencil_sequence(vp_read(p, argv[1]), 1, 1,
                                            (const char *[]){SMOOTH, SLOPE, THIN, NULL}, NULL);
    vp_filter *graded = vp_map(crests, GRADE);
    vp_set(graded, "lower", argv[3]);
    vp_set(graded, "upper", argv[4]);
    vp_filter *grown = vp_stencil_sequence(graded, 1, 100000, (const char *[]){GROW, NULL},
                                           "bool same(uchar a, uchar b) { return a == b; }");
    vp_filter *edges = vp_threshold(grown, 255, 255);
    vp_set_number(edges, "inside", 255);
    updated(p, vp_write(edges, argv[2]));
    vp_pipeline_free(p);
    return 0;
}

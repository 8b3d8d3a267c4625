/* A Gaussian blur as two maps that overlap, one along x and one along y. Their weights are a
 * container, which another skeleton makes. */
#include "example.h"

enum { RADIUS = 8 };
static const double SIGMA = 2;

/* clang-format off */
static const char WEIGHT[] = SOURCE(
    float weight(int i, int middle, float sigma) { return exp(-0.5f * pown((i - middle) / sigma, 2)); });
static const char BLUR[] = SOURCE(
    float blur(vp_site at, __global const float *weights) {
        float sum = 0, total = 0;
        VP_EACH_NEIGHBOUR(o, at) sum += weights[o.index] * vp_neighbour_at(at, o), total += weights[o.index];
        return sum / total;
    });
/* clang-format on */

int main(int argc, char **argv)
{
    expect_arguments(argc, 2, 2, "gaussian_blur PICTURE.png BLURRED.tif");
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *image = vp_read(p, argv[1]),
              *weights = vp_map_index(p, 2 * RADIUS + 1, 1, 1, WEIGHT);
    vp_set_number(weights, "middle", RADIUS);
    vp_set_number(weights, "sigma", SIGMA);
    for (int axis = 0; axis < 2; axis++) {
        image = vp_map_overlap(image, 0, BLUR);
        vp_set_numbers(image, "radius",
                       (double[]){axis == 0 ? RADIUS : 0, axis == 1 ? RADIUS : 0, 0}, 3);
        vp_set_input(image, "weights", weights);
    }
    updated(p, vp_write(image, argv[2]));
    vp_pipeline_free(p);
    return 0;
}

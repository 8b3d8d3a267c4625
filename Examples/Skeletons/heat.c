/* Heat spreads through a plate whose left edge is held at 100 and its right at 0, until nothing
 * changes any more. The other edges are insulated, so the temperature ends up falling evenly. */
#include "example.h"

/* clang-format off */
static const char SPREAD[] = SOURCE(
    float spread(vp_site at, float rate) {
        if (vp_index(at, 0) == 0) return 100;
        if (vp_index(at, 0) == vp_size(at, 0) - 1) return 0;
        float own = vp_in(at, 0);
        return own + rate * (vp_left(at) + vp_right(at) + vp_up(at) + vp_down(at) - 4 * own);
    });
/* clang-format on */

int main(void)
{
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *plate = vp_stencil_sequence(
        vp_constant(p, 21, 40, 1, 0), 1, 100000, (const char *[]){SPREAD, NULL},
        "bool still(float before, float after) { return fabs(after - before) < 1e-4f; }");
    vp_set_number(plate, "rate", 0.2);
    updated(p, plate);
    for (int x = 0; x <= 20; x += 5) {
        double temperature = NAN;
        vp_image_get_pixel(vp_output(plate), x, 20, 0, 0, 0, &temperature);
        printf("%.0f ", temperature);
    }
    printf("after %.0f iterations\n", vp_result_number(plate, "iterations"));
    vp_pipeline_free(p);
    return 0;
}

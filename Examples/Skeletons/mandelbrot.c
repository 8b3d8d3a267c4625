/* The Mandelbrot set, as a map over a range of places. Its inside is white. */
#include "example.h"

/* clang-format off */
static const char ESCAPE[] = SOURCE(
    uchar escape(int2 place, float step) {
        float2 c = (float2)(-2.25f, -1.25f) + convert_float2(place) * step, z = 0;
        int count = 0;
        for (; count < 255 && dot(z, z) <= 4; count++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        return count;
    });
/* clang-format on */

int main(int argc, char **argv)
{
    expect_arguments(argc, 1, 1, "mandelbrot PICTURE.png");
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *picture = vp_map_index(p, 600, 500, 1, ESCAPE);
    vp_set_number(picture, "step", 0.005);
    updated(p, vp_write(picture, argv[1]));
    vp_pipeline_free(p);
    return 0;
}

/* Makes a fluorescence stack for nuclei.pipeline to count, and prints the whole nuclei that it
 * should find. Some of them touch, and some have a dark nucleolus. There are also three nuclei that
 * the border cuts, three bright specks, uneven light and noise.
 *
 *     nuclei_stack [OUTPUT] */
#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/voxpipe.h>

enum { WIDTH = 200, HEIGHT = 160, DEPTH = 36 };
static const double SPACING_UM[3] = {0.4, 0.4, 1.2};

typedef enum kind { NUCLEUS, WITH_NUCLEOLUS, CUT, SPECK } kind;

typedef struct ball {
    double centre[3], radius; /* in um */
    kind is;
} ball;

static const ball balls[] = {
    /* Three in a row, two side by side, and two pairs one above the other. */
    {{14, 32, 21}, 5.2, NUCLEUS},
    {{23, 33, 22}, 4.8, WITH_NUCLEOLUS},
    {{29, 26, 21}, 5.0, NUCLEUS},
    {{56, 12, 22}, 5.4, WITH_NUCLEOLUS},
    {{64, 17, 21}, 4.6, NUCLEUS},
    {{58, 32, 22}, 5.0, NUCLEUS},
    {{61, 32, 31}, 5.2, NUCLEUS},
    {{40, 48, 21}, 5.5, WITH_NUCLEOLUS},
    {{40, 52, 12}, 5.0, NUCLEUS},
    /* Alone. */
    {{16, 12, 21}, 4.5, NUCLEUS},
    {{40, 11, 23}, 5.0, NUCLEUS},
    {{18, 52, 22}, 5.3, NUCLEUS},
    {{62, 51, 20}, 4.7, NUCLEUS},
    {{41, 31, 8}, 4.9, NUCLEUS},
    {{39, 31, 34}, 4.6, NUCLEUS},
    /* Not printed. */
    {{1, 20, 21}, 5.0, CUT},
    {{78, 34, 20}, 5.2, CUT},
    {{18, 32, 41}, 5.0, CUT},
    {{44, 32, 21.6}, 1.1, SPECK},
    {{72, 56, 21.6}, 1.1, SPECK},
    {{6, 44, 21.6}, 1.1, SPECK},
};
enum { BALLS = sizeof balls / sizeof *balls };

static double light_at(double x, double y, double z)
{
    const double background = 200 + 10 * x + 4 * y;
    for (const ball *each = balls; each < balls + BALLS; each++) {
        const double dx = x - each->centre[0], dy = y - each->centre[1], dz = z - each->centre[2];
        const double squared = dx * dx + dy * dy + dz * dz;
        if (squared > each->radius * each->radius) continue;
        if (each->is == WITH_NUCLEOLUS && squared < 1.8 * 1.8) return background;
        return background + (each->is == SPECK ? 900 : 600);
    }
    return background;
}

int main(int argc, char **argv)
{
    vp_info info = vp_info_make(VP_F32, WIDTH, HEIGHT, DEPTH);
    info.unit = VP_UNIT_UM;
    for (int axis = 0; axis < 3; axis++) info.spacing[axis] = SPACING_UM[axis];
    vp_image *image = vp_image_new(&info);
    float *pixel = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    for (int z = 0; pixel && z < DEPTH; z++)
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                *pixel++ = (float)light_at(x * SPACING_UM[0], y * SPACING_UM[1], z * SPACING_UM[2]);
    if (pixel) vp_image_unmap(image);

    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *noisy = vp_noise(vp_input(p, image), 60);
    vp_filter *out = vp_write(vp_cast(noisy, VP_U16), argc > 1 ? argv[1] : "nuclei.tif");
    const bool ok = pixel && vp_update(out) == VP_OK;
    if (!ok) fprintf(stderr, "%s\n", vp_last_error());
    vp_pipeline_free(p);
    vp_image_release(image);

    for (const ball *each = balls; ok && each < balls + BALLS; each++)
        if (each->is == NUCLEUS || each->is == WITH_NUCLEOLUS)
            printf("{\"x\": %g, \"y\": %g, \"z\": %g, \"radius\": %g}\n", each->centre[0],
                   each->centre[1], each->centre[2], each->radius);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

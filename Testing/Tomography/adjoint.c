/* The two projectors are each other's transposes, and agree on every device and vector level. */
#include "Filters/Iterative/projector.h"
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <stdlib.h>

#define CONE "geometry=cone sod=90 sdd=135 "

/* clang-format off */
static const struct {
    const char *scan;
    int kind, size[3];
    double spacing[3];
} scans[] = {
    {"views=8", VP_RAYS_LEVEL, {21, 21, 70}, {1, 1, 1}},
    {"views=12 detector=30,9 center=11.3 center_row=1", VP_RAYS_LEVEL, {40, 17, 5}, {0.7, 1.3, 2.5}},
    {"views=9 detector=150 " CONE "pixel=0.4", VP_RAYS_LEVEL, {270, 33, 1}, {0.1, 0.8, 1}},
    {"views=7 center_row=4.4", VP_RAYS_UPRIGHT, {20, 18, 9}, {1, 1, 1}},
    {"views=8 " CONE, VP_RAYS_UPRIGHT, {36, 20, 67}, {1, 1, 1}},
    {"views=7 pixel=0.6,0.3 " CONE, VP_RAYS_UPRIGHT, {12, 15, 18}, {1.5, 1, 2}},
    {"views=7 pixel=4,5 center=1 " CONE, VP_RAYS_UPRIGHT, {24, 20, 40}, {1, 1, 0.8}},
    {"views=5 detector=20,3 " CONE, VP_RAYS_UPRIGHT, {17, 13, 2}, {1, 1, 1}},
    {"views=6 vectors=helix.txt geometry=cone", VP_RAYS_UPRIGHT, {16, 14, 20}, {1, 1, 1}},
    {"views=8 tilt=3", VP_RAYS_ANY, {20, 19, 66}, {1, 1, 1}},
    {"views=9 tilt=-14 pixel=1.3,1.1 " CONE, VP_RAYS_ANY, {37, 30, 35}, {1, 1, 1}},
    {"views=9 tilt=0.01 center=5 " CONE, VP_RAYS_ANY, {18, 21, 19}, {1, 1, 1}},
    {"views=7 tilt=-40 pixel=0.8 " CONE, VP_RAYS_ANY, {14, 18, 9}, {1.2, 0.7, 1.6}},
    {"views=5 pixel=2,1 " CONE, VP_RAYS_ANY, {9, 8, 150}, {3, 3, 0.1}},
    {"views=6 vectors=sphere.txt detector=15,13", VP_RAYS_ANY, {13, 11, 14}, {1, 0.8, 1.1}},
    {"views=6 vectors=sources.txt geometry=cone", VP_RAYS_ANY, {13, 11, 14}, {1, 0.8, 1.1}},
};
/* clang-format on */

static void write_vectors(void)
{
    FILE *helix = fopen("helix.txt", "w"), *sphere = fopen("sphere.txt", "w"),
         *sources = fopen("sources.txt", "w");
    ck_assert(helix && sphere && sources);
    for (int view = 0; view < 6; view++) {
        const double c = cos(1.1 * view), s = sin(1.1 * view), level = cos(0.31 * view),
                     up = sin(0.31 * view);
        /* Its rows run downwards, and its columns a little upwards. */
        fprintf(helix, "%g %g %d  %g %g %d  %g %g 0.1  0 0 -1.4\n", 50 * s, -50 * c, 2 * view - 5,
                -30 * s, 30 * c, 2 * view - 5, 1.5 * c, 1.5 * s);
        /* From level rays to upright ones, on a detector that is skewed and not square to them. */
        for (int is_cone = 0; is_cone < 2; is_cone++) {
            const double far = is_cone ? -25 : 1;
            fprintf(is_cone ? sources : sphere, "%g %g %g  %g %g %g  %g %g 0.2  %g %g %g\n",
                    -far * s * level, far * c * level, far * up, 1 - 9 * s * level, 9 * c * level,
                    9 * up, c, s, s * up + 0.1, -c * up, level);
        }
    }
    fclose(helix);
    fclose(sphere);
    fclose(sources);
}

/* Positive, so that the inner products do not cancel, but mostly small, so that they are uneven. */
static vp_image *random_image(const vp_info *info, unsigned seed)
{
    vp_image *image = vp_image_new(info);
    float *values = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    for (int64_t i = 0; i < info->size[0] * info->size[1] * info->size[2]; i++)
        values[i] = powf((float)rand_r(&seed) / (float)RAND_MAX, 8);
    assert_ok(vp_image_unmap(image));
    return image;
}

static double inner_product(vp_image *a, vp_image *b)
{
    const int64_t *size = vp_image_info(a)->size;
    const float *first = vp_image_map(a, NULL, VP_READ, NULL),
                *second = vp_image_map(b, NULL, VP_READ, NULL);
    double sum = 0;
    for (int64_t i = 0; i < size[0] * size[1] * size[2]; i++) sum += (double)first[i] * second[i];
    vp_image_unmap(a);
    vp_image_unmap(b);
    return sum;
}

static bool same_bits(vp_image *a, vp_image *b)
{
    const int64_t *size = vp_image_info(a)->size;
    const bool same =
        memcmp(vp_image_map(a, NULL, VP_READ, NULL), vp_image_map(b, NULL, VP_READ, NULL),
               (size_t)(size[0] * size[1] * size[2]) * sizeof(float)) == 0;
    vp_image_unmap(a);
    vp_image_unmap(b);
    return same;
}

static vp_image *applied(const vp_projector *projector, bool adjoint, vp_image *operand,
                         const char *devices)
{
    vp_filter *step = vp_projector_step(vp_input(pipeline, operand), projector, adjoint);
    assert_ok(vp_set_device(step, devices));
    assert_ok(vp_update(step));
    return vp_output(step);
}

START_TEST(the_adjoint_is_the_transpose)
{
    static const struct {
        const char *devices, *simd;
    } ways[] = {{"cpu", "baseline"},
                {"cpu", "avx2"},
                {"cpu", NULL},
                {"opencl", NULL},
                {"cpu,opencl,cpu", NULL}};
    const int row = _i / 2, row_axis = 1 + _i % 2;
    write_vectors();
    vp_info volume = vp_info_make(VP_F32, 1, 1, 1), stack = volume;
    for (int axis = 0; axis < 3; axis++) {
        volume.size[axis] = scans[row].size[axis];
        volume.spacing[axis] = scans[row].spacing[axis];
        volume.origin[axis] = (1 - scans[row].size[axis]) * scans[row].spacing[axis] / 2;
    }
    char text[200];
    snprintf(text, sizeof text, "forward_project %s", scans[row].scan);
    vp_ct_scan scan;
    assert_ok(vp_ct_stack(steps(text), &volume, &stack, &scan));
    stack.size[row_axis] = scan.rows;
    stack.size[3 - row_axis] = scan.count;
    vp_projector projector;
    assert_ok(vp_projector_init(&projector, &scan, &volume, &stack, row_axis));
    ck_assert_int_eq(projector.bundle.kind, scans[row].kind);

    vp_image *x = random_image(&volume, 1), *y = random_image(&stack, 2), *first[2] = {0};
    for (int way = 0; way < ROWS(ways); way++) {
        assert_ok(vp_context_set(context, "simd", ways[way].simd));
        vp_image *ax = applied(&projector, false, x, ways[way].devices),
                 *aty = applied(&projector, true, y, ways[way].devices);
        const double left = inner_product(ax, y), right = inner_product(x, aty);
        ck_assert_msg(left > 1 && fabs(left - right) < 1e-7 * left, "way %d: %.9g and %.9g", way,
                      left, right);
        if (way == 0) first[0] = ax, first[1] = aty;
        ck_assert_msg(same_bits(ax, first[0]), "way %d projects otherwise", way);
        ck_assert_msg(same_bits(aty, first[1]), "way %d backprojects otherwise", way);
    }
    vp_image_release(x);
    vp_image_release(y);
    vp_projector_clear(&projector);
    vp_ct_scan_clear(&scan);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, the_adjoint_is_the_transpose, 0, 2 * ROWS(scans));
}

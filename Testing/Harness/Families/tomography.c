/* The cases for phantom_projections, ramp_filter and fbp. VkFFT writes programs for each length of
 * a row of doubles, so only one goes through OpenCL. */
#include "Testing/Harness/families.h"

#include <string.h>

reference expect_phantom_projections, expect_ramp_filter, expect_fbp;
void write_scan_files(int views, double pixel);

#define CONE "geometry=cone sod=200 sdd=300 "
/* Both files describe what CONE does, with the views in the same order. */
#define ANGLES CONE "angles=circle_angles.txt "
#define VECTORS "geometry=cone vectors=circle_vectors.txt "

static const variant sources[] = {
    {"views=5 detector=19,7 pixel=0.9"},
    {"views=3 detector=33,1 pixel=0.7,2 arc=-100 center=12.25"},
    {CONE "views=4 detector=9,12 pixel=1.7 center_row=3 tilt=-12"},
    {ANGLES "views=6 detector=17,3 pixel=1.5"},
    {VECTORS "views=6 detector=5,6"},
    {0},
};

static const variant ramps[] = {
    {""},
    {"window=shepp_logan arc=-360 pixel=0.01"},
    {"window=cosine tilt=4"},
    {"window=hann arc=360 center=2.3"},
    {CONE "center_row=-20 pixel=3,2"},
    {CONE "arc=-250 pixel=4"},
    {CONE "center=0.75 pixel=4"},
    {ANGLES "pixel=1.5"},
    {VECTORS},
    {0},
};

/* Testing/Tomography/fbp.c has the offset and tilted detectors, for which it does more. */
static const variant reconstructions[] = {
    {"size=9,7,3 spacing=0.8 window=hann arc=-180 center=1.5 interpolation=exact"},
    {"size=5,6,4 spacing=1 center_row=1 tilt=0 precision=float"},
    {CONE "size=7,9,2 spacing=0.9 arc=250 pixel=2"},
    {ANGLES "size=6,5,3 spacing=1 pixel=1.5"},
    {VECTORS "size=5,5,2 spacing=1"},
    {0},
};

static void adapt_source(test_case *recipe)
{
    recipe->size[3] = 1;
    for (int axis = 0; axis < 3; axis++) recipe->size[axis] = 8 + recipe->size[axis] % 20;
    write_scan_files(6, 1.5);
}

static void adapt_scan(test_case *recipe)
{
    int *size = recipe->size;
    size[0] = recipe->cpu_only ? size[0] % 100 : 12;
    size[1] = 1 + (size[1] - 1) % (recipe->cpu_only ? 20 : 3);
    size[2] = 1 + (size[2] - 1) % 12;
    if (!recipe->cpu_only) size[3] = 1;
    /* An arc needs several views, and an offset several columns. */
    if (strstr(recipe->settings, "250")) size[2] += 12;
    if (strstr(recipe->settings, "center=") && size[0] < 12) size[0] += 12;
    if (!recipe->cpu_only && size[1] * size[2] * recipe->components > 512) recipe->components = 1;
    /* Within a tolerance, results may round to different integers. */
    if (recipe->types.cast != VP_F64) recipe->types.cast = VP_TYPE_NONE;
    if (!recipe->cpu_only && content_is_extreme(recipe->content, recipe->types.input))
        recipe->content = CONTENT_NOISE;
    recipe->same_bits = recipe->cpu_only && strcmp(recipe->filter, "ramp_filter") == 0;
}

static void adapt_volume(test_case *recipe)
{
    recipe->size[2] += recipe->size[2] % 12 == 1; /* not a sinogram */
    recipe->share = 1e-4;
    adapt_scan(recipe);
}

static void prepare(scene *stage)
{
    write_scan_files((int)stage->grid.size[2], 1.5);
}

/* clang-format off */
static const family families[] = {
    {"phantom_projections", expect_phantom_projections, sources, {{.cast = VP_F32}}, .adapt = adapt_source},
    {"ramp_filter", expect_ramp_filter, ramps, {{VP_F32}}, .prepare = prepare, .adapt = adapt_scan},
    {"fbp", expect_fbp, reconstructions, {{VP_F32}}, .prepare = prepare, .adapt = adapt_volume},
    {0},
};

static const test_case large[] = {
    {"phantom_projections", CONE "views=9 detector=300,40 pixel=0.4", {.cast = VP_F32}, {70, 60, 9}},
    {"ramp_filter", CONE "arc=250 pixel=0.2", {VP_F32}, {611, 5, 14}, .cpu_only = true, .same_bits = true},
    /* A device has one program for all rows of floats up to 2048 columns. */
    {"ramp_filter", CONE "pixel=1.5", {VP_F32}, {7, 9, 11, 2}, 3},
    {"ramp_filter", "window=hann", {VP_F32}, {64, 3, 13}},
    {"ramp_filter", "window=cosine", {VP_F32}, {200, 3, 5}},
    {"ramp_filter", "", {VP_F32}, {611, 1, 3}},
    {"ramp_filter", "window=shepp_logan", {VP_F32}, {2048, 1, 2}},
    {0},
};
/* clang-format on */

const group tomography_group = {families, large};

/* The cases for backproject. */
#include "Testing/Harness/families.h"

#include "Testing/Harness/suite.h"

reference expect_backproject;
void prepare_backproject(scene *stage);

#define CONE "geometry=cone sod=60 sdd=90 "
#define WIDE_CONE "geometry=cone sod=90 sdd=180 pixel=2 "
#define VECTORS "vectors=views.txt "

/* Larger voxels cover more pixels, which the CPU fetches in other ways. */
static const variant scans[] = {
    {"size=9,7,3 spacing=1"},
    {"size=21,6,1 spacing=0.8 arc=-200 center=1.25"},
    {"size=5,9,5 spacing=3.7,4.1,0.4 center_row=0.3"},
    {"size=7,7,4 spacing=1 tilt=3"},
    {"size=8,5,2 spacing=1 angles=listed.txt"},
    {CONE "size=9,7,3 spacing=0.6"},
    {CONE "size=17,5,1 spacing=0.7 arc=210"},
    {CONE "size=6,7,5 spacing=2.5 pixel=0.8,1.1"},
    {CONE "size=7,9,4 spacing=0.7 tilt=-30 center_row=1"},
    {VECTORS "geometry=parallel size=7,6,5 spacing=1"},
    {VECTORS "geometry=cone size=6,9,3 spacing=1.1"},
    {"size=9,5,3 spacing=0.9 precision=half"},
    {CONE "size=5,9,3 spacing=0.7 precision=half"},
    {"size=9,7,3 spacing=0.5 interpolation=hardware"},
    {CONE "size=9,7,3 spacing=0.4 interpolation=hardware"},
    {0},
};

/* Within a tolerance, results may round to different integers, and a voxel may or may not reach a
 * NaN. Testing/Tomography/backproject.c has the NaNs. */
static void adapt(test_case *recipe)
{
    const bool is_half = strstr(recipe->settings, "precision=half");
    const bool is_hardware = strstr(recipe->settings, "interpolation=hardware");
    /* A place is a float, so it is coarser on a larger detector. */
    if (!is_hardware)
        recipe->share = (is_half ? 2e-3 : 2e-5) + 3e-7 * (recipe->size[0] + recipe->size[1]);
    if (is_half || recipe->types.cast != VP_F64) recipe->types.cast = VP_TYPE_NONE;
    if (recipe->content > CONTENT_WIDE ||
        ((is_half || is_hardware) && recipe->content == CONTENT_WIDE))
        recipe->content = CONTENT_NOISE;
    /* A device has a program for each type of result. */
    if (is_half && !testing_all()) recipe->cpu_only = true;
}

static const family families[] = {
    {"backproject",
     expect_backproject,
     scans,
     {{VP_F32}},
     .prepare = prepare_backproject,
     .adapt = adapt},
    {0},
};

/* clang-format off */
static const test_case large[] = {
    {"backproject", "size=83,70,19 spacing=1", {VP_F32}, {90, 19, 18}, .share = 1e-4},
    {"backproject", WIDE_CONE "size=70,37,35 spacing=1", {VP_F32}, {70, 44, 7}, .share = 1e-4},
    {"backproject", WIDE_CONE "size=30,21,40 spacing=2 tilt=2", {VP_F16}, {60, 90, 5}, .cpu_only = true},
    {"backproject", VECTORS "geometry=cone size=67,33,18 spacing=1", {VP_F32}, {70, 30, 6}, .share = 1e-4},
    {0},
};
/* clang-format on */

const group backprojection_group = {families, large};

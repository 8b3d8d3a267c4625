/* The cases for the filters in Filters/Iterative/. They name the detector or the volume in full,
 * whose defaults Testing/Tomography checks. */
#include "Testing/Harness/families.h"
#include "Testing/Harness/suite.h"

reference expect_forward_project, expect_cgls, expect_sirt;
void prepare_iterative(scene *stage);

#define CONE "geometry=cone sod=300 sdd=450 "
#define ANGLES "angles=uneven.txt "
#define VECTORS "geometry=cone vectors=helix.txt "

static const variant scans[] = {
    {"views=5 detector=12,7 pixel=1,1"},
    {"views=3 detector=9,1 pixel=1.3,1 arc=-100 center=3.25"},
    {"views=3 detector=14,18 pixel=0.9,0.43 center_row=6.2 place=own " ANGLES},
    {"views=5 detector=10,6 place=centered " VECTORS, SMALL_ONLY},
    {"views=7 detector=11,5 pixel=2,3.1 place=centered " CONE, SMALL_ONLY},
    {"views=5 detector=13,9 pixel=2.1,1.2 tilt=17 place=centered " CONE, SMALL_ONLY},
    {0},
};

static const variant volumes[] = {
    {"iterations=2 size=6,5,3 spacing=1.1,0.9,1 pixel=1.07,1 center=1.31 arc=171", SMALL_ONLY},
    {"iterations=1 size=5,7,4 spacing=0.83,0.83,0.71 pixel=1.13,1.21 center_row=0.3 arc=351 " CONE,
     SMALL_ONLY},
    {"iterations=1 size=4,4,5 spacing=1.3,1.2,1.1 pixel=0.93,0.87 tilt=-8 " ANGLES, SMALL_ONLY},
    {"iterations=1 size=5,4,6 spacing=1.01,1.2,0.9 " VECTORS, SMALL_ONLY},
    {0},
};

/* Each of a solver's many updates is cut up anew, which makes the ways with devices slow. */
static void thin_out(test_case *recipe)
{
    recipe->cpu_only |= !testing_all() && recipe->seed % 4 != 0;
    /* The references take a stack, and the filters would take a 2D image as a sinogram. */
    if (recipe->size[2] > 1) return;
    recipe->size[2] = recipe->size[1];
    recipe->size[1] = 1;
}

/* clang-format off */
static const family families[] = {
    {"forward_project", expect_forward_project, scans, {{VP_F32}}, .prepare = prepare_iterative},
    {"cgls", expect_cgls, volumes, {{VP_F32}}, .prepare = prepare_iterative, .adapt = thin_out},
    {"sirt", expect_sirt, volumes, {{VP_F32}}, .prepare = prepare_iterative, .adapt = thin_out},
    {0},
};

/* Several bands, tiles and blocks, for each kind of ray. */
static const test_case large[] = {
    {"forward_project", "views=9 detector=37,75 pixel=1,1", {VP_F32}, {35, 34, 71}},
    {"forward_project", "views=9 detector=37,70 pixel=1.5,1.7 " CONE, {VP_F32}, {35, 34, 71}},
    {"forward_project", "views=3 detector=37,70 pixel=1,1 tilt=5", {VP_F32}, {35, 34, 71}},
    {"cgls", "iterations=2 size=37,34,69 spacing=1 pixel=1,1", {VP_F32}, {36, 71, 5}, .cpu_only = true},
    {0},
};

static const test_case tall[] = {
    {"forward_project", "views=12 detector=60,400 pixel=0.2,1.5 " CONE, {VP_F32}, {7, 6, 400}},
    {0},
};
/* clang-format on */

const group iterative_group = {families, large, tall, NULL};

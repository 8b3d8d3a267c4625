/* The cases for find_center, which works on the CPU. Testing/Tomography/center.c has the hard
 * scans. */
#include "Testing/Harness/families.h"

#include <string.h>

reference expect_center;
void prepare_center(scene *stage);

static const variant scans[] = {
    {""},
    {"arc=-360 center_row=0 tilt=0"},
    {"angles=center_angles.txt"},
    {"geometry=cone sod=90 sdd=120 pixel=1.5"},
    {0},
};

static void adapt_to_scan(test_case *recipe)
{
    recipe->cpu_only = true;
    memcpy(recipe->size, (int[]){40, 1 + recipe->size[1] % 2, 24, 1 + recipe->size[3] / 3},
           sizeof recipe->size);
    recipe->components = recipe->components == 2 ? 2 : 1;
    recipe->content = CONTENT_NOISE;
}

/* clang-format off */
static const family families[] = {
    {"find_center", expect_center, scans, {{VP_F32}}, RESULT_INPUT, .prepare = prepare_center,
     .adapt = adapt_to_scan},
    {0},
};
/* clang-format on */

const group center_group = {families};

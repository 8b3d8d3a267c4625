/* The cases for the filters in Filters/Demons/. The reference for demons covers one level with
 * contrast=same; with more, the ways must only agree. Testing/Demons/ checks what those recover.
 */
#include "Testing/Harness/families.h"

reference expect_demons, expect_jacobian;
void prepare_demons(scene *stage);

#define PLAIN "levels=1 contrast=same tolerance=0 "

static const variant solvers[] = {
    {PLAIN "iterations=3 sigma=0.8px update_sigma=2px", WITH_SECOND | SMALL_ONLY},
    {PLAIN "iterations=2 sigma=1 update_sigma=0 method=classic", WITH_SECOND | SMALL_ONLY},
    {PLAIN "iterations=2 sigma=1.5,0,1px update_sigma=1px initial=stretch.tfm",
     WITH_SECOND | SMALL_ONLY},
    {"iterations=1,1", WITH_SECOND | SMALL_ONLY},
    {0},
};

static void adapt_to_demons(test_case *recipe)
{
    recipe->components = 1;
    if (recipe->content != CONTENT_EDGES) recipe->content = CONTENT_NOISE;
}

static void adapt_to_field(test_case *recipe)
{
    recipe->components = recipe->size[2] == 1 && recipe->components % 2 ? 2 : 3;
}

static const variant plain[] = {{""}, {0}};

/* clang-format off */
static const family families[] = {
    {"demons", expect_demons, solvers, {{VP_F32, .second = VP_F32}}, .second = "fixed",
     .prepare = prepare_demons, .adapt = adapt_to_demons},
    {"jacobian", expect_jacobian, plain, {{VP_F32}}, .adapt = adapt_to_field},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"demons",
     PLAIN "iterations=2 sigma=7,0.5,0.5px update_sigma=1px",
     {VP_F32, .second = VP_F32},
     {270, 9, 8},
     .skewed = true},
    {"demons",
     "iterations=6,2,1",
     {VP_F32, .second = VP_F32},
     {50, 37, 14},
     .skewed = true,
     .content = CONTENT_SPECIAL},
    {"demons",
     "iterations=2,1 contrast=edges",
     {VP_F32, .second = VP_F32},
     {530, 40},
     .content = CONTENT_EDGES},
    {"jacobian", "", {VP_F32}, {300, 21, 6}, 3, .skewed = true},
    {0},
};

const group demons_group = {families, large};

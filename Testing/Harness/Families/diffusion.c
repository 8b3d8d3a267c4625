/* The cases for the filters in Filters/Diffusion/. */
#include "Testing/Harness/families.h"

reference expect_diffusion;

static const variant diffusions[] = {
    {"", SMALL_ONLY},
    {"iterations=0"},
    {"iterations=1"},
    {"iterations=2 conductance=0.5 method=gradient", SMALL_ONLY},
    {"iterations=3 conductance=1 time_step=0.02", SMALL_ONLY},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"anisotropic_diffusion", expect_diffusion, diffusions, {{VP_F32}, {VP_F64}}},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"anisotropic_diffusion", "iterations=2", {VP_F32}, {530, 37, 12}, .content = CONTENT_EDGES},
    {"anisotropic_diffusion",
     "iterations=2 conductance=1",
     {VP_F32},
     {1100, 40, 1, 2},
     2,
     .skewed = true,
     CONTENT_EDGES},
    {"anisotropic_diffusion", "iterations=3", {VP_F64}, {35, 33, 40}, .skewed = true},
    {"anisotropic_diffusion", "iterations=30", {VP_U8, VP_U8}, {70, 50}, .content = CONTENT_EDGES},
    {0},
};

static const test_case tall[] = {
    {"anisotropic_diffusion", "iterations=1", {VP_F32}, {40, 33, 240}},
    {0},
};

static const test_case awkward[] = {
    {"anisotropic_diffusion", "iterations=4", {VP_F32}, {9, 7, 2}},
    {"anisotropic_diffusion", "iterations=4", {VP_F32}, {9, 7, 3}},
    {0},
};

const group diffusion_group = {families, large, tall, awkward};

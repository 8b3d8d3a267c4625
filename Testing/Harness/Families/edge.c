/* The cases for the filters in Filters/Edge/. */
#include "Testing/Harness/families.h"

reference expect_gradient_magnitude, expect_laplacian;

static const variant plain[] = {{""}, {0}};

/* clang-format off */
static const family families[] = {
    {"gradient_magnitude", expect_gradient_magnitude, plain, {{VP_F32}, {VP_F64}}},
    {"laplacian", expect_laplacian, plain, {{VP_F32}}},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"gradient_magnitude", "", {VP_F32}, {1100, 75, 30}, .skewed = true},
    {"gradient_magnitude", "", {VP_I16, VP_U16}, {2100, 170}, 2},
    {"gradient_magnitude", "", {VP_F32}, {2, 70001}},
    {"gradient_magnitude", "", {VP_F32}, {2, 1, 70001}},
    {"laplacian", "", {VP_F32}, {1100, 75, 9}, .skewed = true},
    {"gradient_magnitude", "", {VP_F64}, {1031, 67, 47}},
    {0},
};

const group edge_group = {families, large};

/* The cases for the filters in Filters/Fourier/. */
#include "Testing/Harness/families.h"

reference expect_convolve;

static const variant kernels[] = {
    {"", WITH_SECOND, {3, 3, 1}},
    {"method=direct", WITH_SECOND, {3, 3, 3}},
    {"", WITH_SECOND, {1, 1, 1}},
    {"", WITH_SECOND, {2, 2, 2}},
    {"", WITH_SECOND, {4, 1, 1}},
    {"", WITH_SECOND, {1, 6, 1}},
    {"", WITH_SECOND, {1, 1, 5}},
    {"", WITH_SECOND | SMALL_ONLY, {5, 4, 3}},
    {"", WITH_SECOND | SMALL_ONLY, {70, 2, 1}},
    {"margin=zero", WITH_SECOND, {3, 3, 1}},
    {"margin=zero", WITH_SECOND, {4, 2, 1}},
    {"margin=zero", WITH_SECOND, {1, 3, 2}},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"convolve", expect_convolve, kernels, {{VP_F32, .second = VP_F32}, {VP_I32, VP_I32, VP_I8}},
     RESULT_REAL, ROLE_KERNEL, "kernel"},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"convolve", "", {VP_F32, .second = VP_F32}, {1100, 70, 9}, 1, "border=wrap", {4, 3, 2}},
    {"convolve", "margin=zero", {VP_F32, .second = VP_F32}, {600, 170}, 3, NULL, {2, 5, 1}},
    {"convolve", "", {VP_F32, .second = VP_F32}, {70, 40, 40}, 1, CONSTANT, {1, 2, 9}},
    {"convolve", "", {VP_F32, .second = VP_F32}, {60, 50}, 1, "border=reflect", {101, 90, 1}},
    {0},
};

const group fourier_group = {families, large};

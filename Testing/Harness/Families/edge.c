/* The cases for the filters in Filters/Edge/. */
#include "Testing/Harness/families.h"

reference expect_unsharp, expect_gradient, expect_gradient_magnitude, expect_laplacian,
    expect_sobel, expect_gaussian_laplace, expect_dog, expect_canny;

static const variant plain[] = {{""}, {0}};

static const variant unsharps[] = {
    {"sigma=1"}, {"sigma=1.5,0,0.5px amount=2 truncate=2", SMALL_ONLY}, {0}};
static const variant laplaces[] = {{"sigma=1", SMALL_ONLY}, {"sigma=0.8,1.4,1px truncate=3"}, {0}};
static const variant dogs[] = {
    {"sigma=0.7 sigma2=1.2"}, {"sigma=0 sigma2=2,1,0px truncate=2", SMALL_ONLY}, {0}};
static const variant cannies[] = {
    {"sigma=1 lower=2 upper=15"},
    {"sigma=0 lower=20.3 upper=90.3"},
    {"sigma=0.6,1.5,0px lower=0 upper=30", SMALL_ONLY},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"gradient_magnitude", expect_gradient_magnitude, plain, {{VP_F32}, {VP_F64}}},
    {"laplacian", expect_laplacian, plain, {{VP_F32}}},
    {"gradient", expect_gradient, plain, {{VP_I16}}},
    {"sobel", expect_sobel, plain, {{VP_F32}}},
    {"unsharp", expect_unsharp, unsharps, {{VP_F32}}},
    {"gaussian_laplace", expect_gaussian_laplace, laplaces, {{VP_F32}}},
    {"dog", expect_dog, dogs, {{VP_F32}}},
    {"canny", expect_canny, cannies, {{VP_F32}}, RESULT_MASK},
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
    {"gradient", "", {VP_I16}, {600, 70, 3}, .skewed = true},
    {"gradient", "", {VP_I16}, {33001, 2}},
    {"sobel", "", {VP_F32}, {600, 21, 6}},
    {"gaussian_laplace", "sigma=1.5,1,0px", {VP_F32}, {70, 21, 6}, .skewed = true},
    {"canny", "sigma=1 lower=3 upper=22", {VP_F32}, {600, 70}, .content = CONTENT_EDGES},
    {"canny", "sigma=1px lower=6 upper=24", {VP_F32}, {70, 31, 29}, .every_way = true},
    {0},
};

const group edge_group = {families, large};

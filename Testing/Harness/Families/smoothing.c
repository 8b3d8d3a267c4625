/* The cases for the filters in Filters/Smoothing/. */
#include "Testing/Harness/families.h"

reference expect_gaussian, expect_discrete_gaussian, expect_recursive_gaussian, expect_mean,
    expect_blur, expect_sharpen;

static const variant gaussians[] = {
    {"sigma=2px"},
    {"sigma=1.5"},
    {"sigma=0.3px"},
    {"sigma=0.1px"},
    {"sigma=900um truncate=2.5"},
    {"sigma=1,2,3px"},
    {"sigma=1.2,0,0px"},
    {"sigma=0,1.7,0px"},
    {"sigma=0,0,2.2px"},
    {"sigma=1,0,1px"},
    {"sigma=4px"},
    {"sigma=9px"},
    {"sigma=0.5,12,1px"},
    {"sigma=60px", SMALL_ONLY},
    {"sigma=1px order=1"},
    {"sigma=2 order=1,0,0"},
    {"sigma=1.5px order=0,2,0"},
    {"sigma=1.5px order=0,0,3"},
    {"sigma=2.5 order=2,1,0 truncate=2"},
    {"sigma=1px order=3,0,2"},
    {"sigma=10px order=0,3,1", SMALL_ONLY},
    {"sigma=10px order=1,2,0", SMALL_ONLY},
    {0},
};

static const variant sigmas[] = {
    {"sigma=2px"}, {"sigma=0.4"}, {"sigma=0,1.5,1px"}, {"sigma=7,1,0px"}, {0}};

static const variant means[] = {
    {""},
    {"radius=0"},
    {"radius=2"},
    {"radius=3,0,1"},
    {"radius=0,4,0"},
    {"radius=0,0,2"},
    {"radius=3mm"},
    {"radius=35"},
    {"radius=9,20,0"},
    {0},
};

static const variant widths[] = {
    {""},
    {"width=1"},
    {"width=5"},
    {"width=7,1,3"},
    {"width=71"},
    {"margin=zero"},
    {"width=5,3,1 margin=zero"},
    {"width=1,1,5 margin=zero"},
    {"width=41,1,1 margin=zero"},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"gaussian", expect_gaussian, gaussians, {{VP_F32}}},
    {"discrete_gaussian", expect_discrete_gaussian, sigmas, {{VP_F32}}},
    {"recursive_gaussian", expect_recursive_gaussian, sigmas, {{VP_F32}}},
    {"mean", expect_mean, means, {{VP_U8, VP_U8}}},
    {"blur", expect_blur, widths, {{VP_U8, VP_U8}}},
    {"sharpen", expect_sharpen, widths, {{VP_F32}}},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"gaussian", "sigma=2px", {VP_F32}, {1100, 75, 30}},
    {"gaussian", "sigma=2px", {VP_F32}, {2100, 330}, 1, "border=mirror"},
    {"gaussian", "sigma=1.5 order=1,0,2", {VP_F32}, {300, 70, 21}, 3, CONSTANT, .skewed = true},
    {"gaussian", "sigma=1px", {VP_F32}, {70, 66, 90}, 1, "border=wrap", .content = CONTENT_SPECIAL},
    {"gaussian", "sigma=9px", {VP_F32}, {300, 50, 45}, 1, "border=reflect"},
    {"gaussian", "sigma=20,9,0px order=0,1,0", {VP_F64}, {1400, 200}, 1, CONSTANT},
    {"gaussian", "sigma=3px", {VP_F64}, {280, 70, 40}, 1, "border=wrap"},
    {"gaussian", "sigma=700,0,0px", {VP_F32}, {2100, 3}, 1, "border=reflect"},
    {"gaussian", "sigma=1px", {VP_U8, VP_U8}, {700, 330, 1, 2}, 4},
    {"gaussian", "sigma=1px", {VP_F32}, {2, 70001}},
    {"gaussian", "sigma=1px", {VP_F32}, {2, 1, 70001}},
    {"gaussian", "sigma=2px", {VP_F32}, {90, 40, 3}, 7, "border=mirror"},
    {"gaussian", "sigma=1px", {VP_F32}, {19, 11, 3}, 300},
    {"mean", "radius=3", {VP_U16}, {1100, 70, 25}, 1, "border=mirror", .content = CONTENT_WIDE},
    {"blur", "width=9,5,3 margin=zero", {VP_U8, VP_U8}, {600, 90, 12}, 2},
    {"sharpen", "width=5 margin=zero", {VP_F32}, {2100, 330}, 1, CONSTANT},
    {"gaussian", "sigma=30,25,1px order=1,0,0", {VP_F32}, {700, 300, 3}, 2, CONSTANT},
    {"gaussian", "sigma=25,0,20px order=0,0,2", {VP_F32}, {300, 5, 400}, 1, "border=wrap"},
    {"gaussian", "sigma=50px", {VP_F32}, {900, 500}, 1, "border=mirror", .content = CONTENT_EDGES},
    {"gaussian", "sigma=50px", {VP_F64}, {500, 450}},
    {"discrete_gaussian", "sigma=30px", {VP_F32}, {400, 300}, .content = CONTENT_EDGES},
    {"recursive_gaussian", "sigma=20,12,1px", {VP_F32}, {700, 300, 2}, 1, CONSTANT},
    {"recursive_gaussian", "sigma=150,9px", {VP_I32}, {2500, 90}},
    {"mean", "radius=20,15,14", {VP_U8, VP_U8}, {600, 90, 40}, 3, "border=wrap"},
    {"mean", "radius=0,25,0", {VP_U16}, {3, 600, 13}, 2, "border=wrap", .cpu_only = true},
    /* Sums in double along x, whose narrow regions are then summed in float along y. */
    {"mean", "radius=512,20,0", {VP_F32}, {36, 70, 5}, .cpu_only = true},
    {"mean", "radius=25,0,0", {VP_F32}, {300, 3, 30}, 1, CONSTANT, .cpu_only = true},
    {"mean", "radius=127", {VP_U8, VP_U8}, {1500, 700}, 3, "border=mirror"},
    {"mean", "radius=2", {VP_U8}, {4200, 150}, 1, "border=reflect"},
    {"mean", "radius=600,2", {VP_U16}, {3000, 70}, 1, "border=reflect"},
    {"sharpen", "width=41 margin=zero", {VP_F32}, {1100, 330}, .content = CONTENT_SPECIAL},
    {"gaussian", "sigma=0.7px", {VP_F32}, {1031, 123, 51}},
    {0},
};

static const test_case tall[] = {
    {"gaussian", "sigma=1px", {VP_F32}, {40, 33, 240}},
    {0},
};

static const test_case awkward[] = {
    /* More devices than slices, time points or bands of rows. */
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 2}},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 1, 3}},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 17}},
    /* Halos that reach beyond the neighbouring piece. */
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 5}},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 13}, 1, "border=wrap"},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 6}, 2, "border=mirror"},
    {"gaussian", "sigma=9px", {VP_F32}, {9, 70}, 1, "border=reflect"},
    /* A single band, which is cut along x. */
    {"gaussian", "sigma=1px", {VP_F32}, {4100, 3}},
    {0},
};

const group smoothing_group = {families, large, tall, awkward};

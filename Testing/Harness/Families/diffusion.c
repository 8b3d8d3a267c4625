/* The cases for the filters in Filters/Diffusion/. */
#include "Testing/Harness/families.h"

reference expect_bilateral, expect_diffusion, expect_curvature_flow;

static const variant diffusions[] = {
    {"", SMALL_ONLY},
    {"iterations=0"},
    {"iterations=1"},
    {"iterations=2 conductance=0.5 method=gradient", SMALL_ONLY},
    {"iterations=3 conductance=1 time_step=0.02", SMALL_ONLY},
    {"iterations=1 method=curvature conductance=1"},
    {0},
};

/* Where the gradient nearly vanishes, rounding decides its direction, and so the next step of a
 * curvature. So only chosen cases, further down, take several steps. */
static const variant flows[] = {{"iterations=0", SMALL_ONLY},
                                {"iterations=1"},
                                {"iterations=1 time_step=0.1", SMALL_ONLY},
                                {0}};

/* No whole number is 4 range sigmas, where rounding would decide whether a pixel counts. */
static const variant bilaterals[] = {
    {"sigma=0.4px range_sigma=30.1"},
    {"sigma=1 range_sigma=7.3", SMALL_ONLY},
    {"sigma=1.5,0,0.6px range_sigma=1e11", SMALL_ONLY},
    {"sigma=0.05px range_sigma=0.6", SMALL_ONLY},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"anisotropic_diffusion", expect_diffusion, diffusions, {{VP_F32}, {VP_F64}}},
    {"curvature_flow", expect_curvature_flow, flows, {{VP_F32}}},
    {"bilateral", expect_bilateral, bilaterals, {{VP_F32}}},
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
    {"anisotropic_diffusion",
     "iterations=3 method=curvature",
     {VP_F32},
     {70, 21, 9},
     .skewed = true,
     CONTENT_EDGES},
    {"curvature_flow", "", {VP_F32}, {530, 19, 5}, .skewed = true, CONTENT_EDGES},
    {"curvature_flow",
     "iterations=8 time_step=0.2",
     {VP_I32},
     {70, 31, 1, 2},
     2,
     .cpu_only = true,
     .content = CONTENT_WIDE},
    {"bilateral", "sigma=0.4px range_sigma=10.1", {VP_F32}, {530, 19, 5}, .content = CONTENT_EDGES},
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

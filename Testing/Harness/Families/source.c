/* The cases for the filters in Filters/Source/. */
#include "Testing/Harness/families.h"

reference expect_phantom, expect_constant, expect_noise;

static const variant plain[] = {{""}, {0}};

static const variant constants[] = {
    {""},          {"value=2.5"},   {"value=-0"},    {"value=-1000000001"},
    {"value=0.1"}, {"value=1e-42"}, {"value=1e300"}, {"value=-inf"},
    {0},
};

static const variant noises[] = {
    {"sigma=1"},
    {"sigma=25 seed=7"},
    {"sigma=0"},
    {"sigma=1e4 seed=9007199254740991"},
    {"sigma=300 seed=4294967296"},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"phantom", expect_phantom, plain, {{.cast = VP_F32}, {.cast = VP_F64}}},
    {"constant", expect_constant, constants, {{.cast = VP_I64}}},
    {"noise", expect_noise, noises, {{VP_F32}, {VP_F64}}},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"phantom", "", {.cast = VP_F32}, {2100, 301}},
    {"phantom", "", {.cast = VP_F64}, {91, 83, 61}, .skewed = true},
    {"constant", "value=7", {.cast = VP_I64}, {2100, 70, 3, 2}},
    {"noise", "sigma=30 seed=5", {VP_F32}, {1100, 40, 3, 2}, 2},
    {0},
};

const group source_group = {families, large};

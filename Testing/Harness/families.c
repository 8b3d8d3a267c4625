/* Each filter's reference, its settings to try, and its types for OpenCL in the default run. */
#include "Testing/Harness/families.h"

#include "Testing/support.h"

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

static const variant masks[] = {{""}, {"", WITH_SECOND}, {0}};
static const variant pairs[] = {{"", WITH_SECOND}, {0}};
static const variant casts[] = {{"", WITH_CAST}, {0}};

static const variant operands[] = {
    {"", WITH_SECOND}, {"value=0.5"}, {"", WITH_SECOND},  {"value=-3"},
    {"", WITH_SECOND}, {"value=0.1"}, {"", WITH_SECOND},  {"value=0"},
    {"", WITH_SECOND}, {"value=-0"},  {"value=16777217"}, {"value=1e-40"},
    {"value=inf"},     {0},
};

static const variant limits[] = {
    {"", WITH_SECOND},
    {"value=0.5"},
    {"", WITH_SECOND},
    {"value=-3"},
    {"", WITH_SECOND},
    {"value=100.7"},
    {"value=-0"},
    {"value=inf"},
    {"value=-1e30"},
    {"value=1e19"},
    {0},
};

static const variant formulas[] = {
    {"expression=a+(x%7-y*3+z*t-z)"},
    {"expression=a>b?c*0.1:-d c=@first d=@second", WITH_SECOND},
    {0},
};

/* Most bounds are beside a value that a type holds, where rounding them would show. */
static const variant bounds[] = {
    {""},
    {"lower=100"},
    {"lower=0 upper=0"},
    {"lower=0.1 upper=127.5 inside=255 outside=7"},
    {"lower=-0.1 upper=0.1"},
    {"lower=1.0000000001 upper=254.9999999999"},
    {"lower=-16777217 upper=16777219"},
    {"lower=16777217 upper=4294967295.5"},
    {"lower=-9007199254740992 upper=9007199254740992"},
    {"lower=9223372036854775808"},
    {"lower=18446744073709551616"},
    {"upper=-9223372036854775808"},
    {"upper=-0.5"},
    {"lower=1e-320 upper=1e300"},
    {"lower=1e300"},
    {"lower=inf"},
    {"lower=2 upper=100 inside=1000 outside=70000", WITH_CAST},
    {"lower=1 upper=9007199254740991 inside=2.5 outside=-1", WITH_CAST},
    {0},
};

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

static const variant means[] = {
    {""},
    {"radius=0"},
    {"radius=2"},
    {"radius=3,0,1"},
    {"radius=0,4,0"},
    {"radius=0,0,2"},
    {"radius=3mm"},
    {"radius=35"},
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

static const variant medians[] = {
    {""},
    {"radius=1"},
    {"radius=1,1,0"},
    {"radius=0"},
    {"radius=1,0,1"},
    {"radius=0,3,0"},
    {"radius=2,1,0"},
    {"radius=2", SMALL_ONLY},
    {"radius=1.5mm", SMALL_ONLY},
    {"radius=9,0,2", SMALL_ONLY},
    {0},
};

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

static const variant diffusions[] = {
    {"", SMALL_ONLY},
    {"iterations=0"},
    {"iterations=1"},
    {"iterations=2 conductance=0.5 method=gradient", SMALL_ONLY},
    {"iterations=3 conductance=1 time_step=0.02", SMALL_ONLY},
    {0},
};

static const variant axes[] = {{""}, {"axis=y"}, {"axis=z"}, {"axis=t"}, {"axis=x"}, {0}};

static const variant screens[] = {
    {"weight=0.1 tolerance=1e-3", SMALL_ONLY},
    {"weight=0"},
    {"weight=2 iterations=1"},
    {"weight=0.002", SMALL_ONLY},
    {0},
};

static const variant boxes[] = {{"index=1"},        {""}, {"index=1"}, {"size=2"},
                                {"index=1 size=1"}, {0}};

/* A filter with a border costs several programs for each set of types, so it has few. */
/* clang-format off */
const family families[] = {
    {"phantom", expect_phantom, plain, {{.cast = VP_F32}, {.cast = VP_F64}}},
    {"constant", expect_constant, constants, {{.cast = VP_I64}}},
    {"noise", expect_noise, noises, {{VP_F32}, {VP_F64}}},
    {"statistics", expect_statistics, masks,
     {{VP_F32, .second = VP_U8}, {VP_F64, .second = VP_F32}, {VP_I64, .second = VP_I64}},
     RESULT_INPUT, ROLE_MASK, "mask"},
    {"compare", expect_compare, pairs,
     {{VP_F32, .second = VP_F32}, {VP_U8, .second = VP_U8}, {VP_U64, .second = VP_U64}},
     RESULT_INPUT, ROLE_LIKENESS, "with"},
    {"inner_product", expect_inner_product, pairs, {{VP_F32, .second = VP_F32}}, RESULT_INPUT,
     ROLE_OPERAND, "with"},
    {"cast", expect_same, casts,
     {{VP_F32, VP_I32}, {VP_F32, VP_U64}, {VP_F64, VP_U32}, {VP_F16, VP_I8}, {VP_I32, VP_U16},
      {VP_I64, VP_U64}, {VP_U64, VP_F32}},
     RESULT_SAME_TYPE},
    {"copy", expect_same, plain, {{VP_F16}, {VP_U8}}, RESULT_SAME_TYPE},
    {"add", expect_add, operands, {{VP_F32, .second = VP_F32}}, .second = "with"},
    {"subtract", expect_subtract, operands, {{VP_U16, VP_I16, VP_F16}}, .second = "with"},
    {"multiply", expect_multiply, operands, {{VP_I16, VP_F16, VP_F64}}, .second = "with"},
    {"divide", expect_divide, operands, {{VP_F32, .second = VP_F32}}, .second = "with"},
    {"minimum", expect_minimum, limits, {{VP_F32, .second = VP_F32}}, RESULT_SAME_TYPE,
     .second = "with"},
    {"maximum", expect_maximum, limits, {{VP_I64, .second = VP_I64}}, RESULT_SAME_TYPE,
     .second = "with"},
    {"expr", expect_expr, formulas, {{VP_F32, .second = VP_U8}}, .second = "b"},
    {"threshold", expect_threshold, bounds, {{VP_F32}, {VP_I64}, {VP_F16, VP_I16}}, RESULT_MASK},
    {"gaussian", expect_gaussian, gaussians, {{VP_F32}}},
    {"mean", expect_mean, means, {{VP_U8, VP_U8}}},
    {"median", expect_median, medians, {{VP_F32}}, RESULT_SAME_TYPE},
    {"convolve", expect_convolve, kernels, {{VP_F32, .second = VP_F32}, {VP_I32, VP_I32, VP_I8}},
     RESULT_REAL, ROLE_KERNEL, "kernel"},
    {"blur", expect_blur, widths, {{VP_U8, VP_U8}}},
    {"sharpen", expect_sharpen, widths, {{VP_F32}}},
    {"gradient_magnitude", expect_gradient_magnitude, plain, {{VP_F32}, {VP_F64}}},
    {"laplacian", expect_laplacian, plain, {{VP_F32}}},
    {"anisotropic_diffusion", expect_diffusion, diffusions, {{VP_F32}, {VP_F64}}},
    {"crop", expect_crop, boxes, {{VP_U8}}, RESULT_SAME_TYPE},
    {"prefix_sum", expect_prefix_sum, axes, {{VP_F32}}},
    {"poisson", expect_poisson, screens, {{VP_F32}}},
};
/* clang-format on */

const int family_count = ROWS(families);

const family *family_of(const char *filter)
{
    for (int i = 0; i < family_count; i++)
        if (strcmp(families[i].filter, filter) == 0) return &families[i];
    return NULL;
}

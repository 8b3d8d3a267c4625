/* The cases for the filters in Filters/Measure/. */
#include "Testing/Harness/families.h"

reference expect_statistics, expect_histogram, expect_compare, expect_inner_product;

static const variant masks[] = {{""}, {"", WITH_SECOND}, {0}};

static const variant pairs[] = {{"", WITH_SECOND}, {0}};

/* Edges that are whole numbers, that are closer than a float's values, and that no sample reaches;
 * and more percentiles than one scan can part. */
static const variant binnings[] = {
    {""},
    {"bins=10 percentiles=50", WITH_SECOND},
    {"bins=100 lower=0 upper=100 percentiles=0,100,33.3"},
    {"bins=1 lower=-0.1", WITH_SECOND},
    {"bins=700 lower=99.9999 upper=100.0001"},
    {"bins=7 upper=2"},
    {"bins=3 lower=1 upper=1", WITH_SECOND},
    {"bins=5 lower=1e30 upper=1e300"},

    {"bins=2 percentiles=1,5,9,15,22,28,36,41,47,55,61,68,72,79,85,90,94,97,99"},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"statistics", expect_statistics, masks,
     {{VP_F32, .second = VP_U8}, {VP_F64, .second = VP_F32}, {VP_I64, .second = VP_I64}},
     RESULT_INPUT, ROLE_MASK, "mask"},
    {"histogram", expect_histogram, binnings,
     {{VP_F32, .second = VP_U8}, {VP_I16, .second = VP_I16}, {VP_F64, .second = VP_F64}},
     RESULT_INPUT, ROLE_MASK, "mask"},
    {"compare", expect_compare, pairs,
     {{VP_F32, .second = VP_F32}, {VP_U8, .second = VP_U8}, {VP_U64, .second = VP_U64}},
     RESULT_INPUT, ROLE_LIKENESS, "with"},
    {"inner_product", expect_inner_product, pairs, {{VP_F32, .second = VP_F32}}, RESULT_INPUT,
     ROLE_OPERAND, "with"},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"statistics", "", {VP_F32}, {2100, 70, 5, 2}, .content = CONTENT_WIDE},
    {"statistics", "", {VP_F64, .second = VP_F32}, {700, 150, 3}, 3, .scalar_second = true},
    {"statistics", "", {VP_U16, .second = VP_U8}, {130, 70, 50}, .layout = LAYOUT_REVERSED},
    {"statistics", "", {VP_F32}, {19, 11, 3}, 300},
    {"statistics", "", {VP_F32}, {1051, 19, 2}, .content = CONTENT_SPECIAL, .same_bits = true},
    {"statistics", "", {VP_F32}, {77, 35, 2}, 3, .content = CONTENT_WIDE, .same_bits = true},
    {"statistics", "", {VP_U16}, {1100, 35}, 3, .content = CONTENT_WIDE},
    {"statistics", "", {VP_I16}, {1024, 35}, .content = CONTENT_WIDE},
    {"compare", "", {VP_I16, .second = VP_I16}, {1100, 35}, .content = CONTENT_WIDE},
    {"histogram",
     "percentiles=2,98",
     {VP_F32, .second = VP_U8},
     {1100, 30, 3, 2},
     3,
     .scalar_second = true},
    {"histogram", "bins=9000", {VP_F32}, {130, 70, 3}},
    {"histogram", "bins=1000", {VP_I16}, {130, 70, 30}, .content = CONTENT_WIDE},
    {"compare", "", {VP_F32, .second = VP_F32}, {2100, 70, 5}, 2},
    {"compare", "", {VP_U8, .second = VP_U8}, {130, 70, 50, 2}, .content = CONTENT_TIES},
    {"inner_product", "", {VP_F32, .second = VP_F32}, {2100, 70, 5}, 2, .scalar_second = true},
    {0},
};

static const test_case tall[] = {
    {"statistics", "", {VP_F32}, {40, 33, 240}},
    {"histogram", "bins=50", {VP_F32}, {40, 33, 240}},
    {0},
};

static const test_case awkward[] = {
    {"statistics", "", {VP_F32}, {9, 40, 3}, .content = CONTENT_WIDE},
    {"statistics", "", {VP_F32}, {4100, 3}, .content = CONTENT_WIDE},
    {"histogram", "percentiles=5,50", {VP_F32}, {9, 40, 3}, .content = CONTENT_SPECIAL},
    {0},
};

const group measure_group = {families, large, tall, awkward};

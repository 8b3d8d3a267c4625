/* The cases for the filters in Filters/Measure/. */
#include "Testing/Harness/families.h"

reference expect_statistics, expect_compare, expect_inner_product;

static const variant masks[] = {{""}, {"", WITH_SECOND}, {0}};

static const variant pairs[] = {{"", WITH_SECOND}, {0}};

/* clang-format off */
static const family families[] = {
    {"statistics", expect_statistics, masks,
     {{VP_F32, .second = VP_U8}, {VP_F64, .second = VP_F32}, {VP_I64, .second = VP_I64}},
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
    {"compare", "", {VP_F32, .second = VP_F32}, {2100, 70, 5}, 2},
    {"compare", "", {VP_U8, .second = VP_U8}, {130, 70, 50, 2}, .content = CONTENT_TIES},
    {"inner_product", "", {VP_F32, .second = VP_F32}, {2100, 70, 5}, 2, .scalar_second = true},
    {0},
};

static const test_case tall[] = {
    {"statistics", "", {VP_F32}, {40, 33, 240}},
    {0},
};

static const test_case awkward[] = {
    {"statistics", "", {VP_F32}, {9, 40, 3}, .content = CONTENT_WIDE},
    {"statistics", "", {VP_F32}, {4100, 3}, .content = CONTENT_WIDE},
    {0},
};

const group measure_group = {families, large, tall, awkward};

/* The cases for the filters in Filters/Operator/. */
#include "Testing/Harness/families.h"

reference expect_prefix_sum, expect_poisson;

static const variant axes[] = {{""}, {"axis=y"}, {"axis=z"}, {"axis=t"}, {"axis=x"}, {0}};

static const variant screens[] = {
    {"weight=0.1 tolerance=1e-3", SMALL_ONLY},
    {"weight=0"},
    {"weight=2 iterations=1"},
    {"weight=0.002", SMALL_ONLY},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"prefix_sum", expect_prefix_sum, axes, {{VP_F32}}},
    {"poisson", expect_poisson, screens, {{VP_F32}}},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    /* Three levels of blocks, in both orders; then lines that end at and just after a block. */
    {"prefix_sum", "", {VP_F32}, {2048 * 2049 + 5, 1}, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=z", {VP_F32}, {3, 2, 1100}, 2, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=y", {VP_F32}, {1, 9000, 2}, 3, .layout = LAYOUT_REVERSED},
    {"prefix_sum", "axis=y", {VP_F32}, {5, 4200, 2}, .content = CONTENT_SPECIAL},
    {"prefix_sum", "axis=t", {VP_F32}, {600, 3, 2, 65}},
    {"prefix_sum", "axis=y", {VP_U16, VP_I64}, {1100, 64}, .content = CONTENT_WIDE},
    {"prefix_sum", "", {VP_F32}, {4096, 5}},
    {"prefix_sum", "", {VP_F32}, {2049, 5}},
    {"poisson", "weight=4", {VP_F32}, {70, 50}, 2, .content = CONTENT_EDGES},
    {"poisson", "weight=2 tolerance=1e-14", {VP_F64}, {21, 20, 19, 2}, .skewed = true},
    {0},
};

static const test_case tall[] = {
    {"prefix_sum", "axis=z", {VP_F32}, {40, 33, 240}},
    {"poisson", "weight=1 iterations=1", {VP_F32}, {40, 33, 240}},
    {"poisson", "weight=0.002", {VP_F32}, {40, 33, 240}},
    {0},
};

static const test_case awkward[] = {
    /* Cuts within a block, and pieces in which no block ends. */
    {"prefix_sum", "", {VP_F32}, {7000, 3}, .content = CONTENT_WIDE},
    {"prefix_sum", "", {VP_F32}, {300001, 1}, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=y", {VP_F32}, {9, 70}, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=y", {VP_F32}, {9, 70, 9}, .content = CONTENT_WIDE},
    {0},
};

const group operator_group = {families, large, tall, awkward};

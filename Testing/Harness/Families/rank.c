/* The cases for the filters in Filters/Rank/. */
#include "Testing/Harness/families.h"

reference expect_median;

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

/* clang-format off */
static const family families[] = {
    {"median", expect_median, medians, {{VP_F32}}, RESULT_SAME_TYPE},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"median", "", {VP_F32}, {530, 70, 12}, 1, .content = CONTENT_SPECIAL},
    {"median", "", {VP_U8}, {2100, 19, 5}, 1, "border=wrap"},
    {"median", "", {VP_F32}, {40, 37, 70}, 2, CONSTANT},
    {"median", "", {VP_F32}, {1100, 170}, 3, "border=mirror"},
    {"median", "radius=2", {VP_U8}, {2100, 70}, 1, "border=reflect"},
    {"median", "radius=2,1,1", {VP_F32}, {530, 12, 14}},
    {0},
};

const group rank_group = {families, large};

/* The cases for the filters in Filters/Rank/. */
#include "Testing/Harness/families.h"

reference expect_rank;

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

static const variant ranks[] = {
    {"percentile=25"},
    {"radius=1,1,0 percentile=100"},
    {"radius=2,0,1 percentile=0", SMALL_ONLY},
    {"radius=1,3,1 percentile=-12.5", SMALL_ONLY},
    {"radius=3,2,0 percentile=97", SMALL_ONLY},
    {"radius=8,7,0 percentile=70", SMALL_ONLY},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"median", expect_rank, medians, {{VP_F32}}, RESULT_SAME_TYPE},
    {"rank", expect_rank, ranks, {{VP_F32}}, RESULT_SAME_TYPE},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"median", "", {VP_F32}, {530, 70, 12}, 1, .content = CONTENT_SPECIAL},
    {"median", "", {VP_U8}, {2100, 19, 5}, 1, "border=wrap"},
    {"median", "", {VP_F32}, {40, 37, 70}, 2, CONSTANT},
    {"median", "", {VP_F32}, {1100, 170}, 3, "border=mirror"},
    /* Networks, which a device uses only for an image of this size. */
    {"median", "radius=2", {VP_F32}, {730, 91}, 1, "border=reflect", .content = CONTENT_SPECIAL},
    {"rank", "percentile=20", {VP_F32}, {21, 43, 37, 2}, 2, CONSTANT},
    {"median", "radius=2", {VP_I16}, {125, 13}, 3, CONSTANT, .content = CONTENT_WIDE},
    {"median", "radius=2", {VP_F64}, {64, 3}, 1, "border=mirror", .content = CONTENT_BITS},
    {"median", "radius=2", {VP_U8}, {2100, 11}, 1, "border=wrap", .content = CONTENT_WIDE},
    {"median", "radius=2", {VP_U8}, {250, 6, 5}, 1, .content = CONTENT_WIDE},
    {"rank", "radius=6 percentile=60", {VP_U8}, {250, 19}, 1, .content = CONTENT_WIDE},
    /* Columns serve as rows: in a network, in sliding histograms and in sorted tiles. */
    {"rank",
     "radius=1,2,0 percentile=30",
     {VP_F32},
     {3, 700, 2},
     2,
     "border=wrap",
     .cpu_only = true},
    {"median", "radius=9,14", {VP_U8}, {5, 60}, 1, "border=mirror", .cpu_only = true},
    {"median", "radius=2,5,3", {VP_F32}, {4, 40, 5}, 1, CONSTANT, .cpu_only = true},
    /* Sliding histograms. */
    {"median", "radius=11", {VP_U8}, {410, 9}, 1, CONSTANT, .content = CONTENT_WIDE},
    {"rank", "radius=4 percentile=10", {VP_I8}, {33, 6, 4}, 2, "border=mirror"},
    /* Sorted tiles. The last two have windows that no device's local memory holds. */
    {"median", "radius=3", {VP_F32}, {35, 22, 19}, 1, "border=mirror", .content = CONTENT_SPECIAL},
    {"rank", "radius=9 percentile=90", {VP_I64}, {90, 70}, 1, .content = CONTENT_WIDE},
    {"median", "radius=33", {VP_F32}, {37, 29}, 1, CONSTANT, .content = CONTENT_EDGES},
    {"median", "radius=2100", {VP_F32}, {300}, 2, "border=wrap"},
    {0},
};

static const test_case tall[] = {
    {"rank", "radius=1 percentile=30", {VP_F32}, {16, 12, 340}},
    {0},
};

static const test_case awkward[] = {
    {"rank", "radius=3,2,5 percentile=50", {VP_F32}, {7, 6, 14}, 2, "border=wrap"},
    {0},
};

const group rank_group = {families, large, tall, awkward};

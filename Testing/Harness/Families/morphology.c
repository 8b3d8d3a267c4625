/* The cases for the filters in Filters/Morphology/. */
#include "Testing/Harness/families.h"

reference expect_dilate, expect_erode, expect_opening, expect_closing, expect_tophat;

/* clang-format off */
#define SHAPES \
    {""}, \
    {"radius=0"}, \
    {"radius=2"}, \
    {"radius=5,3,2 shape=ball", SMALL_ONLY}, \
    {"radius=2,0,3"}, \
    {"radius=0,6,0"}, \
    {"radius=3.2mm", SMALL_ONLY}, \
    {"radius=11,6,1", SMALL_ONLY}, \
    {"radius=1 shape=box"}, \
    {"radius=3,4,0 shape=box"}, \
    {"radius=2 shape=box"}, \
    {"radius=7,0,1 shape=box"}, \
    {"radius=0,0,5 shape=box"}, \
    {"radius=9,5,2 shape=box", SMALL_ONLY}, \
    {"radius=1 shape=cross"}, \
    {"radius=6,2,4 shape=cross", SMALL_ONLY}
/* clang-format on */

static const variant shapes[] = {SHAPES, {0}};
static const variant borders[] = {
    SHAPES,
    {"radius=3,2,1 safe_border=false"},
    {"radius=5,2,3 shape=box safe_border=false", SMALL_ONLY},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"dilate", expect_dilate, shapes, {{VP_F32}}, RESULT_SAME_TYPE},
    {"erode", expect_erode, shapes, {{VP_U8}}, RESULT_SAME_TYPE},
    {"opening", expect_opening, borders, {{VP_U8}}, RESULT_SAME_TYPE},
    {"closing", expect_closing, borders, {{VP_F32}}, RESULT_SAME_TYPE},
    {"tophat", expect_tophat, borders, {{VP_F32}}, RESULT_SAME_TYPE},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"dilate", "", {VP_F32}, {1100, 70, 5}, 1, .content = CONTENT_SPECIAL},
    {"dilate", "radius=21,9 shape=box", {VP_F32}, {2100, 45}, 1, .content = CONTENT_SPECIAL},
    {"dilate", "radius=600,1 shape=box", {VP_F32}, {2500, 4}, 2},
    {"dilate", "radius=700,2", {VP_F32}, {4500, 4}},
    {"erode", "radius=4,3,2", {VP_U8}, {4200, 9, 4}, 1, .content = CONTENT_WIDE},
    {"closing", "radius=2,3,6", {VP_F32}, {140, 50, 16}, 1, .content = CONTENT_EDGES},
    {"opening", "radius=3,4,5 shape=box", {VP_U8}, {70, 33, 24}, 3, .content = CONTENT_WIDE},
    /* Columns serve as rows. */
    {"opening", "radius=2,4,1", {VP_F32}, {5, 900, 3}, 2, .cpu_only = true},
    {"erode", "radius=1,9,2 shape=box", {VP_U8}, {7, 80, 6}, .cpu_only = true},
    {"tophat", "radius=30,30,8", {VP_U16}, {30, 20, 4}},
    {"erode", "radius=16,16,8", {VP_U8}, {45, 36, 9}, 2, .content = CONTENT_WIDE},
    {"tophat", "radius=6,5,2 safe_border=false", {VP_F32}, {40, 30, 9}},
    {"closing", "radius=5,2,3 shape=box safe_border=false", {VP_F32}, {40, 30, 9}},
    {0},
};

static const test_case tall[] = {
    {"tophat", "radius=2,1,2", {VP_F32}, {24, 12, 400}},

    {0},
};

static const test_case awkward[] = {
    {"tophat", "radius=3,2,7", {VP_F32}, {9, 8, 12, 2}, 2, .content = CONTENT_SPECIAL},
    {"tophat", "radius=6,5,2 shape=box", {VP_F32}, {15, 20, 11}},
    {0},
};

const group morphology_group = {families, large, tall, awkward};

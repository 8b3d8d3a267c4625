/* The cases for the filters in Filters/Watershed/. */
#include "Testing/Harness/families.h"

reference expect_maxima, expect_watershed;

static const variant peaks[] = {
    {""},
    {"radius=3"},
    {"radius=0 lower=1.5"},
    {"radius=5,2,0", WITH_SECOND},
    {"radius=0,2,2 height=1"},
    {"radius=1.2mm height=40.3", SMALL_ONLY},
    {"radius=2 height=2 lower=-20.1", WITH_SECOND},
    {"height=150", WITH_SECOND | SMALL_ONLY},
    {"radius=100 height=1e-30", SMALL_ONLY},
    {0},
};

/* The input serves as its own mask, as a case has only two images. */
static const variant floods[] = {
    {"", WITH_SECOND},
    {"connectivity=full", WITH_SECOND},
    {"invert=true", WITH_SECOND},
    {"mask=@first", WITH_SECOND},
    {"mask=@first invert=true connectivity=full marker_kind=labels", WITH_SECOND},
    {0},
};

/* Up to one in 8 samples is a marker, with one of up to three labels or of a hundred. */
static void scatter_markers(scene *stage)
{
    uint64_t state = stage->recipe.seed, rarity = 8 << stage->recipe.seed % 7;
    uint64_t kinds = stage->recipe.seed % 4 ? stage->recipe.seed % 4 : 100;
    picture *markers = &stage->second;
    for (size_t i = 0; i < markers->count; i++) {
        uint64_t label = random_bits(&state) % rarity ? 0 : 2 + random_bits(&state) % kinds;
        store_sample(markers->info.type, markers->samples, i, (wide)label);
    }
}

/* clang-format off */
static const family families[] = {
    {"maxima", expect_maxima, peaks, {{VP_F32, .second = VP_U8}}, RESULT_MASK, ROLE_MASK, "mask"},
    {"watershed", expect_watershed, floods, {{VP_F32, .second = VP_U32}}, RESULT_MASK, ROLE_MASK,
     "markers", scatter_markers},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"maxima", "radius=2 height=1", {VP_I16}, {70, 40, 25}, .content = CONTENT_TIES},
    {"maxima", "radius=9", {VP_F16}, {300, 230}, .content = CONTENT_EDGES},
    {"maxima", "radius=4,2,5", {VP_U8}, {70, 41, 25}},
    /* For the CPU's shortcut: small plateaus, and then ones that are too large for it. */
    {"maxima", "radius=4", {VP_U8}, {1100, 90}, .content = CONTENT_WIDE},
    {"maxima", "radius=2,3,4 lower=30", {VP_U16}, {50, 60, 9, 2}, 3},
    {"maxima", "radius=3", {VP_F32}, {90, 60, 9}, .content = CONTENT_SPECIAL},
    {"maxima", "radius=3", {VP_U8}, {150, 130}, .content = CONTENT_EDGES},
    {"maxima", "height=90", {VP_U8}, {5, 4, 1, 700}, 3},
    {"watershed", "", {VP_F16, .second = VP_I32}, {70, 40, 25}, .seed = 20},
    {"watershed",
     "connectivity=full",
     {VP_I8, .second = VP_U64},
     {300, 230},
     1,
     .content = CONTENT_EDGES,
     .seed = 20},
    {"watershed", "", {VP_U16, .second = VP_U32}, {5, 4, 1, 700}, 3, .seed = 28},
    {0},
};

const group watershed_group = {families, large};

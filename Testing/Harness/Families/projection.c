/* The cases for the filters in Filters/Projection/. Testing/Tomography/projections.c has dead
 * pixels, streaming, and paganin on OpenCL, where each shape has programs of its own. */
#include "Testing/Harness/families.h"

#include <string.h>

reference expect_flat_field, expect_minus_log, expect_remove_outliers, expect_remove_stripes,
    expect_paganin;
void prepare_flats(scene *stage);

/* The input serves as the darks, as a case has only two images. */
static const variant flats[] = {
    {"", WITH_SECOND, {1, 1, 1}},
    {"dark=@first", WITH_SECOND, {1, 1, 1}},
    {0},
};

static const variant logs[] = {{""}, {"lower=0.25"}, {0}};

static const variant outliers[] = {
    {""}, {"difference=40"}, {"radius=2,1,0 difference=0", SMALL_ONLY}, {"radius=0"}, {0},
};

static const variant stripes[] = {{""}, {"width=1"}, {"width=4"}, {"width=21", SMALL_ONLY}, {0}};

static const variant phases[] = {
    {"energy=20 distance=100 pixel=10um", SMALL_ONLY},
    {"energy=8 distance=0.5m delta_beta=30000", SMALL_ONLY},
    {"energy=30 distance=20 delta_beta=900 pixel=3,5um", SMALL_ONLY},
    {0},
};

/* Extreme values cancel in the averages, and then rounding decides which pixels are dead. */
static void adapt_to_flats(test_case *recipe)
{
    if (content_is_extreme(recipe->content, recipe->types.input)) recipe->content = CONTENT_SPECIAL;
    if (recipe->content == CONTENT_SPECIAL && !is_floating(recipe->types.input))
        recipe->content = CONTENT_EDGES;
}

/* A device would compile a median for each radius and border. */
static void adapt_to_median(test_case *recipe)
{
    recipe->cpu_only |= strstr(recipe->settings, "radius") != NULL;
}

static void adapt_to_transform(test_case *recipe)
{
    recipe->cpu_only = recipe->same_bits = true;
}

/* clang-format off */
static const family families[] = {
    {"flat_field", expect_flat_field, flats, {{VP_U16, .second = VP_U16}},
     RESULT_REAL, ROLE_KERNEL, "flat", prepare_flats, adapt_to_flats},
    {"minus_log", expect_minus_log, logs, {{VP_F32}}},
    {"remove_outliers", expect_remove_outliers, outliers, {{VP_F32}}, .adapt = adapt_to_median},
    {"remove_stripes", expect_remove_stripes, stripes, {{VP_F32}}},
    {"paganin", expect_paganin, phases, {{VP_F32}}, .adapt = adapt_to_transform},
    {0},
};

static const test_case large[] = {
    {"flat_field", "dark=@first", {VP_U16, .second = VP_U16}, {300, 40, 35}, 1, NULL, {1, 1, 1}},
    /* Several tiles and work-groups; then more views than local memory holds, with wide keys. */
    {"remove_stripes", "width=3", {VP_F32}, {150, 2, 530}, 1, .content = CONTENT_TIES},
    {"remove_stripes", "width=255", {VP_F32}, {300, 1, 3}, 1, .content = CONTENT_BITS},
    {"remove_stripes", "width=3", {VP_F64}, {5, 2, 1801}, 2, .content = CONTENT_SPECIAL},
    {0},
};

static const test_case awkward[] = {
    {"flat_field", "dark=@first", {VP_U16, .second = VP_U16}, {9, 50, 14, 2}, 2, NULL, {1, 1, 1}},
    {0},
};

static const test_case tall[] = {
    {"flat_field", "", {VP_U16, .second = VP_U16}, {24, 20, 300}, 1, NULL, {1, 1, 1}},
    {"remove_stripes", "", {VP_F32}, {16, 600, 9}},
    {0},
};
/* clang-format on */

const group projection_group = {families, large, tall, awkward};

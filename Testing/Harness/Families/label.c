/* The cases for the filters in Filters/Label/. */
#include "Testing/Harness/families.h"

#include <stdio.h>
#include <string.h>

reference expect_label, expect_fill_holes, expect_region_grow;

static const variant labels[] = {{""}, {"connectivity=full"}, {0}};
static const variant fills[] = {
    {""}, {"connectivity=full"}, {"per_slice=true"}, {"connectivity=full per_slice=true"}, {0}};
static const variant growths[] = {{"seeds=0,0,0 lower=0.5"},
                                  {"seeds=0,0,0 lower=-1 upper=90 connectivity=full"},
                                  {"seeds=0,0,0"},
                                  {0}};

/* Leaves from 10% to 90% of the samples, which spans the shares at which paths cross an image. */
static void thin_out(scene *stage)
{
    picture *input = &stage->input;
    uint64_t state = stage->recipe.seed, kept = 10 + stage->recipe.seed % 81;
    size_t bytes = vp_type_size(input->info.type);
    for (size_t i = 0; i < input->count; i++)
        if (random_bits(&state) % 100 >= kept) memset((char *)input->samples + i * bytes, 0, bytes);
}

/* Puts five more before the row's own. */
static void add_seeds(scene *stage)
{
    uint64_t state = stage->recipe.seed;
    char *end = strstr(stage->step, "seeds=") + strlen("seeds="), rest[128];
    snprintf(rest, sizeof rest, "%s", end);
    for (int i = 0; i < 3 * 5; i++)
        end +=
            snprintf(end, 6, "%d,", (int)(random_bits(&state) % (uint64_t)stage->grid.size[i % 3]));
    snprintf(end, sizeof rest, "%s", rest);
}

/* More objects than the type can number are an error, which Testing/Label/ has. */
static void avoid_overflow(test_case *recipe)
{
    int pixels = recipe->size[0] * recipe->size[1] * recipe->size[2];
    vp_type cast = recipe->types.cast;
    if (cast && pixels > (vp_type_size(cast) == 1 ? 254 : cast == VP_F16 ? 4096 : 65534))
        memcpy(recipe->size, (const int[]){35, 3, 2, 2}, sizeof recipe->size);
}

/* clang-format off */
static const family families[] = {
    {"label", expect_label, labels, {{VP_U8}}, RESULT_MASK, .prepare = thin_out,
     .adapt = avoid_overflow},
    {"fill_holes", expect_fill_holes, fills, {{VP_U8}}, RESULT_MASK, .prepare = thin_out},
    {"region_grow", expect_region_grow, growths, {{VP_F32}}, RESULT_MASK, .prepare = add_seeds},
    {0},
};
/* clang-format on */

/* A seed of n leaves n + 10% of the samples. */
static const test_case large[] = {
    {"label", "", {VP_U8}, {1100, 12, 9}, .seed = 22},
    {"label", "connectivity=full", {VP_U8}, {96, 41, 30}, .seed = 1},
    {"label", "connectivity=full", {VP_U8}, {2, 70001}, .seed = 50},
    {"fill_holes", "", {VP_U8}, {96, 31, 30}, .seed = 57},
    {"fill_holes", "per_slice=true", {VP_U8}, {161, 50, 9}, .seed = 32},
    {0},
};

static const test_case tall[] = {
    {"label", "connectivity=full", {VP_U8}, {40, 12, 400}, .seed = 2},
    {0},
};

static const test_case awkward[] = {
    {"label", "", {VP_U8, VP_U16}, {35, 8, 12, 2}, 2},
    {"label", "connectivity=full", {VP_U8}, {67, 200}},
    {0},
};

const group label_group = {families, large, tall, awkward};

/* The cases for the filters in Filters/Distance/. */
#include "Testing/Harness/families.h"

#include <stdio.h>
#include <string.h>

reference expect_distance, expect_fast_marching;

static const variant sides[] = {{""}, {"signed=true"}, {0}};

/* Makes the input a mask: anything from noise to a lone pixel of either kind, or none. */
static void draw_mask(scene *stage)
{
    static const uint64_t rarities[] = {500, 60, 2, 9, 4000};
    picture *input = &stage->input;
    uint64_t state = stage->recipe.seed;
    const uint64_t rarity = rarities[state % 5];
    const bool is_sparse = state / 5 % 3 == 2;
    for (size_t i = 0; i < input->count; i++) {
        if ((random_bits(&state) % rarity == 0) != is_sparse)
            store_sample(input->info.type, input->samples, i, 0);
        else if (picture_at(input, i) == 0)
            store_sample(input->info.type, input->samples, i, 1);
    }
}

static const variant stops[] = {{""},       {"stop=0.3"}, {"seeds=0,0,0,0,0,0"},
                                {"stop=0"}, {"stop=7.5"}, {0}};

/* Gives a row without seeds two, by the case's seed, and leaves few enough walls for the front to
 * pass. */
static void plant_seeds(scene *stage)
{
    picture *input = &stage->input;
    uint64_t state = stage->recipe.seed;
    int at[6];
    for (int i = 0; i < 6; i++)
        at[i] = (int)(random_bits(&state) % (uint64_t)stage->grid.size[i % 3]);
    if (!strstr(stage->step, "seeds=")) {
        const size_t used = strlen(stage->step);
        snprintf(stage->step + used, sizeof stage->step - used, " seeds=%d,%d,%d,%d,%d,%d", at[0],
                 at[1], at[2], at[3], at[4], at[5]);
    }
    for (size_t i = 0; i < input->count; i++)
        if (random_bits(&state) % 4)
            store_sample(input->info.type, input->samples, i, fabsl(picture_at(input, i)));
}

/* clang-format off */
static const family families[] = {
    {"distance", expect_distance, sides, {{VP_U8}}, .prepare = draw_mask},
    {"fast_marching", expect_fast_marching, stops, {{VP_F32}}, .prepare = plant_seeds},
    {0},
};
/* clang-format on */

/* The seed chooses the mask for distance. */
static const test_case large[] = {
    {"distance", "", {VP_U8}, {150, 70, 40}, .skewed = true, .seed = 4},
    {"distance", "signed=true", {VP_U8}, {128, 40, 70}, .seed = 14},
    {"distance", "signed=true", {VP_U8}, {300, 290}, 2, .skewed = true},
    {"distance", "", {VP_U8}, {70000, 2}, .skewed = true, .seed = 4},
    {"distance", "", {VP_U8}, {2, 70000}, .skewed = true, .seed = 4},
    {"fast_marching", "", {VP_F32}, {50, 35, 30}, .skewed = true},
    {"fast_marching", "", {VP_F32}, {200, 150}, .content = CONTENT_EDGES},
    {0},
};

static const test_case tall[] = {
    {"distance", "signed=true", {VP_U8}, {16, 96, 240}, .skewed = true, .seed = 10},
    {0},
};

static const test_case awkward[] = {
    {"distance", "", {VP_U8}, {70, 900}, .skewed = true},
    {"distance", "signed=true", {VP_U8}, {9001, 1}},
    {0},
};

const group distance_group = {families, large, tall, awkward};

/* The cases for the filters in Filters/Distance/. */
#include "Testing/Harness/families.h"

reference expect_distance;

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

/* clang-format off */
static const family families[] = {
    {"distance", expect_distance, sides, {{VP_U8}}, .prepare = draw_mask},
    {0},
};
/* clang-format on */

/* The seed chooses the mask. */
static const test_case large[] = {
    {"distance", "", {VP_U8}, {150, 70, 40}, .skewed = true, .seed = 4},
    {"distance", "signed=true", {VP_U8}, {128, 40, 70}, .seed = 14},
    {"distance", "signed=true", {VP_U8}, {300, 290}, 2, .skewed = true},
    {"distance", "", {VP_U8}, {70000, 2}, .skewed = true, .seed = 4},
    {"distance", "", {VP_U8}, {2, 70000}, .skewed = true, .seed = 4},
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

/* The cases for the filters in Filters/Objects/. */
#include "Testing/Harness/families.h"

#include <string.h>

reference expect_relabel, expect_measure;
void judge_objects(const scene *stage, const vp_data_table *table);

static const variant choices[] = {
    {""}, {"min_size=3 max_size=40"}, {"drop_border=true"}, {"min_size=20 drop_border=true"}, {0}};
static const variant tables[] = {{"", WITH_SECOND}, {""}, {"", WITH_SECOND}, {0}};

/* Makes ragged, slanting blocks, each with the value of one of the input's samples, and background
 * between some. A seed that ends in 7 gives each pixel its own. */
static void make_objects(scene *stage)
{
    picture *input = &stage->input, samples = picture_new(&input->info);
    const vp_type type = input->info.type;
    memcpy(samples.samples, input->samples, input->count * vp_type_size(type));
    uint64_t state = stage->recipe.seed;
    for (size_t i = 0; i < input->count; i++) {
        int64_t at[4];
        sample_place(&input->info, i, at);
        const int64_t x = at[0] + at[1] + (random_bits(&state) % 8 == 0), y = at[1] + at[2];
        uint64_t block =
            stage->recipe.seed + (uint64_t)(x / 9 + 1000 * (y / 7) + 1000000 * (at[2] / 5));
        const size_t from = stage->recipe.seed % 10 == 7 ? i : random_bits(&block) % input->count;
        wide label = random_bits(&block) % 4 ? truncl(picture_at(&samples, from)) : 0;
        if (is_floating(type) && fabsl(label) >= 0x1p63) label = NAN;
        store_sample(type, input->samples, i, label);
    }
    picture_free(&samples);
}

static void one_component(test_case *recipe)
{
    recipe->components = 1;
}

/* More objects than the type can number are an error, which Testing/Objects/ has. */
static void few_enough(test_case *recipe)
{
    one_component(recipe);
    const vp_type cast = recipe->types.cast;
    if (cast && vp_type_size(cast) <= 2 &&
        recipe->size[0] * recipe->size[1] * recipe->size[2] > 127)
        memcpy(recipe->size, (const int[]){7, 6, 3, 2}, sizeof recipe->size);
}

/* clang-format off */
static const family families[] = {
    {"relabel", expect_relabel, choices, {{VP_U32}}, RESULT_MASK, .prepare = make_objects,
     .adapt = few_enough},
    {"measure", expect_measure, tables, {{VP_U32, .second = VP_F32}}, RESULT_INPUT, ROLE_OPERAND,
     "intensity", make_objects, one_component, judge_objects},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"relabel", "min_size=30", {VP_U32}, {1100, 20, 10}, .content = CONTENT_WIDE},
    {"measure", "", {VP_U32, .second = VP_F32}, {1100, 20, 10}, .skewed = true},
    {"measure", "", {VP_U32, .second = VP_F32}, {2, 40000}, .content = CONTENT_TIES},
    {0},
};

/* An input that is in memory leaves `measure` nothing to tile on the CPU, so Testing/Objects/
 * streams one. Wide values take both of its scans. */
static const test_case tall[] = {
    {"relabel", "drop_border=true", {VP_U32}, {40, 8, 120}},
    {"measure", "", {VP_U32, .second = VP_F32}, {40, 8, 120}, .content = CONTENT_WIDE},
    {0},
};

static const test_case awkward[] = {
    {"relabel", "", {VP_U32}, {20, 9, 6, 2}, .content = CONTENT_WIDE},
    {"measure", "", {VP_U32, .second = VP_F32}, {20, 9, 6, 2}, .content = CONTENT_WIDE},
    {0},
};

const group objects_group = {families, large, tall, awkward};

/* Cases that take every split and budget: the awkward ones, and proof that the ways do cut. */
#include "Testing/Harness/judge.h"
#include "Testing/Harness/run.h"
#include "Testing/Harness/suite.h"

/* Each runs in the test of the tall case with its filter, so that programs are loaded once. */
static const test_case awkward[] = {
    /* More devices than slices, time points or bands of rows. */
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 2}},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 1, 3}},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 17}},
    {"statistics", "", {VP_F32}, {9, 40, 3}, .content = CONTENT_WIDE},
    {"anisotropic_diffusion", "iterations=4", {VP_F32}, {9, 7, 2}},
    {"anisotropic_diffusion", "iterations=4", {VP_F32}, {9, 7, 3}},
    /* Halos that reach beyond the neighbouring piece. */
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 5}},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 13}, 1, "border=wrap"},
    {"gaussian", "sigma=1px", {VP_F32}, {9, 7, 6}, 2, "border=mirror"},
    {"gaussian", "sigma=9px", {VP_F32}, {9, 70}, 1, "border=reflect"},
    /* A single band, which is cut along x. */
    {"gaussian", "sigma=1px", {VP_F32}, {4100, 3}},
    {"statistics", "", {VP_F32}, {4100, 3}, .content = CONTENT_WIDE},
    /* Cuts within a block, and pieces in which no block ends. */
    {"prefix_sum", "", {VP_F32}, {7000, 3}, .content = CONTENT_WIDE},
    {"prefix_sum", "", {VP_F32}, {300001, 1}, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=y", {VP_F32}, {9, 70}, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=y", {VP_F32}, {9, 70, 9}, .content = CONTENT_WIDE},
};

/* Long enough for a device with a share of a hundredth to get some slices. */
static const test_case tall[] = {
    {"gaussian", "sigma=1px", {VP_F32}, {40, 33, 240}},
    {"statistics", "", {VP_F32}, {40, 33, 240}},
    {"anisotropic_diffusion", "iterations=1", {VP_F32}, {40, 33, 240}},
    {"prefix_sum", "axis=z", {VP_F32}, {40, 33, 240}},
    {"poisson", "weight=1 iterations=1", {VP_F32}, {40, 33, 240}},
};

static int device_count(const way *how)
{
    int count = 1;
    for (const char *letter = how->devices; *letter; letter++) count += *letter == ',';
    return count;
}

/* A way that ran everything in one piece would agree with the others, and show nothing. */
static void check_cuts(const scene *stage, const way *how)
{
    const request asked = {how};
    outcome got = run(stage, &asked);
    size_t image_bytes = got.image.count * vp_type_size(got.image.info.type);
    picture_free(&got.image);
    /* Beside a GPU, the CPU's first share is less than a slice. */
    int least = device_count(how) - (way_uses_opencl(how) && strstr(how->devices, "cpu") ? 1 : 0);
    if (how->budget && got.budget > image_bytes / 2)
        fail_case(stage, &asked, "it needed %zu bytes for an image of %zu", got.budget,
                  image_bytes);
    if (how->budget) least *= 2;
    if (got.tiles < least)
        fail_case(stage, &asked, "it made %ld pieces, not %d or more", (long)got.tiles, least);
}

START_TEST(split_cases)
{
    test_case recipe = tall[_i];
    recipe.every_way = true;
    scene stage = scene_new(&recipe);
    for (const way *how = ways; how < ways + way_count; how++)
        if ((how->budget || device_count(how) > 1) && takes_way(&recipe, how))
            check_cuts(&stage, how);
    check_scene(&stage);
    scene_free(&stage);

    for (int i = 0; i < ROWS(awkward); i++) {
        if (strcmp(awkward[i].filter, tall[_i].filter) != 0) continue;
        recipe = awkward[i];
        recipe.every_way = true;
        recipe.seed = (uint64_t)i;
        check_case(&recipe);
    }
}
END_TEST

void add_split_cases(TCase *tests)
{
    for (int i = 0; i < ROWS(tall); i++) add_row(tests, split_cases, i, tall[i].filter);
}

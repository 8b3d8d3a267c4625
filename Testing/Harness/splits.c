/* Cases that take every split and budget: the awkward ones, and proof that the ways do cut. */
#include "Testing/Harness/families.h"
#include "Testing/Harness/judge.h"
#include "Testing/Harness/run.h"
#include "Testing/Harness/suite.h"

#include <stdlib.h>

enum { MAX_CASES = 256 };
static struct {
    const test_case *tall, *awkward;
} cases[MAX_CASES];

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
    const test_case *tall = cases[_i].tall, *awkward = cases[_i].awkward;
    test_case recipe = *tall;
    recipe.every_way = true;
    scene stage = scene_new(&recipe);
    for (const way *how = ways; how < ways + way_count; how++)
        if ((how->budget || device_count(how) > 1) && takes_way(&recipe, how))
            check_cuts(&stage, how);
    check_scene(&stage);
    scene_free(&stage);

    for (int i = 0; awkward && awkward[i].filter; i++) {
        if (strcmp(awkward[i].filter, tall->filter) != 0) continue;
        recipe = awkward[i];
        recipe.every_way = true;
        recipe.seed = (uint64_t)i;
        check_case(&recipe);
    }
}
END_TEST

/* It would never run otherwise. */
START_TEST(each_awkward_case_has_a_tall_one)
{
    for (const group *const *own = groups; *own; own++)
        for (const test_case *row = (*own)->awkward; row && row->filter; row++) {
            const test_case *tall = (*own)->tall;
            while (tall && tall->filter && strcmp(tall->filter, row->filter) != 0) tall++;
            ck_assert_msg(tall && tall->filter, "%s has no tall case", row->filter);
        }
}
END_TEST

void add_split_cases(TCase *tests)
{
    tcase_add_test(tests, each_awkward_case_has_a_tall_one);
    int count = 0;
    for (const group *const *own = groups; *own; own++)
        for (const test_case *row = (*own)->tall; row && row->filter; row++) {
            if (count == MAX_CASES) abort();
            cases[count].tall = row;
            cases[count].awkward = (*own)->awkward;
            add_row(tests, split_cases, count++, row->filter);
        }
}

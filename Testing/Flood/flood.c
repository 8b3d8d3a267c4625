/* The flood against a search from pixel to pixel, on masks that wind and branch, in every way. */
#include "Filters/Flood/flood.h"

#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

static const vp_parameter parameters[] = {{"full", VP_PARAMETER_BOOLEAN, "false", "corners touch"},
                                          {0}};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_part_flood(filter, vp_filter_input(filter, 0),
                         vp_get_number(filter, "full") != 0 ? VP_FLOOD_FULL : VP_FLOOD_FACE);
}

static const vp_filter_class flood_class = {VP_FILTER_CLASS,          "flood",
                                            "Floods marks",           .parameters = parameters,
                                            .output = VP_OUTPUT_MASK, .expand = expand};

typedef struct mask {
    int64_t size[4];
    int components;
    bool full;
    /* The percentage of pixels inside, near where paths begin to cross the image. With 0, one path
     * runs to and fro along the slowest axis, with a gap near its end. */
    int density;
} mask;

static const mask masks[] = {
    {{131, 500, 1, 1}, 1, false, 60}, {{128, 500, 1, 1}, 1, true, 41},
    {{97, 15, 60, 1}, 1, false, 32},  {{96, 15, 60, 1}, 1, true, 11},
    {{33, 9, 40, 2}, 3, true, 12},    {{70, 1, 300, 3}, 2, false, 60},
    {{70001, 1, 1, 1}, 1, true, 99},  {{1, 200, 200, 1}, 1, true, 42},
    {{161, 400, 1, 1}, 1, false},     {{161, 1, 400, 1}, 1, true},
    {{160, 32, 200, 1}, 1, true, 10},
};

static const struct {
    const char *devices, *threads, *budget;
} ways[] = {
    {"cpu", "1"},
    {"cpu", "7"},
    {"cpu,cpu,cpu", "2"},
    {"cpu", "1", "memory"},
    {"opencl:0", "2"},
    {"opencl:0,cpu,opencl:0", "1"},
    {"opencl:0", "2", "device_memory"},
};

enum { CPU_WAYS = 4 };

static size_t samples_of(const mask *shape)
{
    const int64_t *size = shape->size;
    return (size_t)(size[0] * size[1] * size[2] * size[3] * shape->components);
}

static void draw(const mask *shape, uint8_t *marks)
{
    uint64_t state = 1;
    int64_t width = shape->size[0], rows = shape->size[1] * shape->size[2];
    for (int64_t i = 0; i < (int64_t)samples_of(shape); i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        int64_t x = i % width, row = i / width;
        if (shape->density == 0)
            marks[i] = x % 2 == 0 ? x != 4 || row != 9 : row == (x % 4 == 1 ? 0 : rows - 1);
        else if ((int)((state >> 33) % 100) < shape->density)
            marks[i] = (state >> 16) % 997 ? 1 : 2 + i % 2;
        else
            marks[i] = 0;
    }
    if (shape->density == 0) marks[width - 1] = 2;
}

/* Makes a seed of every pixel that one reaches. */
static void search(const mask *shape, uint8_t *marks)
{
    int64_t *stack = malloc(samples_of(shape) * sizeof *stack), depth = 0;
    ck_assert_ptr_nonnull(stack);
    for (int64_t i = 0; i < (int64_t)samples_of(shape); i++)
        if (marks[i] > 1) stack[depth++] = i;
    while (depth > 0) {
        int64_t here = stack[--depth];
        for (int cell = 0; cell < 27; cell++) {
            int64_t there = here, stride = shape->components, moves = 0;
            bool inside = true;
            for (int axis = 0, rest = cell; axis < 3; stride *= shape->size[axis++], rest /= 3) {
                int64_t step = rest % 3 - 1, place = here / stride % shape->size[axis] + step;
                inside &= place >= 0 && place < shape->size[axis];
                moves += step != 0;
                there += step * stride;
            }
            if (!inside || (moves > 1 && !shape->full) || marks[there] != 1) continue;
            marks[there] = 2;
            stack[depth++] = there;
        }
    }
    free(stack);
}

/* With about the least budget that will do, which for a large mask must be under its size. */
static void update_in_tiles(vp_context *context, const char *budget, vp_filter *flood, size_t bytes)
{
    vp_status status = VP_ERR_MEMORY;
    size_t most = bytes > 400000 ? bytes : 400000;
    for (size_t allowed = bytes / 16; status == VP_ERR_MEMORY && allowed < most; allowed *= 2) {
        char text[32];
        snprintf(text, sizeof text, "%zu", allowed);
        assert_ok(vp_context_set(context, budget, text));
        status = vp_update(flood);
    }
    assert_ok(status);
    assert_ok(vp_context_set(context, budget, NULL));
}

static void check_mask(vp_context *context, const char *budget, const mask *shape)
{
    size_t count = samples_of(shape), reached = 0, left = 0;
    vp_info info = vp_info_make(VP_U8, 1, 1, 1);
    memcpy(info.size, shape->size, sizeof info.size);
    info.components = shape->components;
    vp_image *image = vp_image_new(&info);
    draw(shape, vp_image_map(image, NULL, VP_OVERWRITE, NULL));
    assert_ok(vp_image_unmap(image));
    vp_pipeline *pipeline = vp_pipeline_new(context);
    vp_filter *flood = vp_filter_after(vp_input(pipeline, image), "flood");
    vp_set(flood, "full", shape->full ? "true" : "false");
    vp_keep(flood);
    if (budget) update_in_tiles(context, budget, flood, count);
    assert_ok(vp_update(flood));

    uint8_t *expected = calloc(count, 1);
    ck_assert_ptr_nonnull(expected);
    draw(shape, expected);
    search(shape, expected);
    const uint8_t *got = vp_image_map(vp_output(flood), NULL, VP_READ, NULL);
    for (size_t i = 0; i < count; i++) {
        if (got[i] != (expected[i] > 1))
            ck_abort_msg("mask %d: sample %zu is %d", (int)(shape - masks), i, got[i]);
        reached += expected[i] > 1;
        left += expected[i] == 1;
    }
    ck_assert_msg(reached > 200 && left > 200, "mask %d shows little", (int)(shape - masks));
    assert_ok(vp_image_unmap(vp_output(flood)));
    free(expected);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}

START_TEST(it_reaches_what_a_search_does)
{
    vp_context *context = vp_context_new();
    assert_ok(vp_context_add_filter(context, &flood_class));
    assert_ok(vp_context_set(context, "devices", ways[_i].devices));
    assert_ok(vp_context_set(context, "threads", ways[_i].threads));
    for (int i = 0; i < ROWS(masks); i++) check_mask(context, ways[_i].budget, &masks[i]);
    vp_context_free(context);
}
END_TEST

void add_tests(TCase *tests)
{
    const int count = opencl_is_expected() ? ROWS(ways) : CPU_WAYS;
    tcase_add_loop_test(tests, it_reaches_what_a_search_does, 0, count);
}

/* The cases for the filters in Filters/Fourier/. VkFFT writes programs for each shape, so few
 * transforms go through OpenCL here; Testing/Fourier/ has more. */
#include "Testing/Harness/families.h"

#include <string.h>

reference expect_convolve, expect_richardson_lucy, expect_fft, expect_ifft;

static const variant plain[] = {{""}, {0}};

static const variant kernels[] = {
    {"", WITH_SECOND, {3, 3, 1}},
    {"method=direct", WITH_SECOND, {3, 3, 3}},
    {"", WITH_SECOND, {1, 1, 1}},
    {"", WITH_SECOND, {2, 2, 2}},
    {"", WITH_SECOND, {4, 1, 1}},
    {"", WITH_SECOND, {1, 6, 1}},
    {"", WITH_SECOND, {1, 1, 5}},
    {"", WITH_SECOND | SMALL_ONLY, {5, 4, 3}},
    {"", WITH_SECOND | SMALL_ONLY, {70, 2, 1}},
    {"margin=zero", WITH_SECOND, {3, 3, 1}},
    {"margin=zero", WITH_SECOND, {4, 2, 1}},
    {"margin=zero", WITH_SECOND, {1, 3, 2}},
    {"method=fft", WITH_SECOND, {4, 3, 2}},
    {"method=fft", WITH_SECOND, {6, 1, 1}},
    {"method=fft", WITH_SECOND, {1, 1, 3}},
    {"method=fft margin=zero", WITH_SECOND, {3, 2, 1}},
    {0},
};

static const variant blurs[] = {
    {"iterations=1", WITH_SECOND | SMALL_ONLY, {3, 3, 1}},
    {"iterations=3 method=direct", WITH_SECOND | SMALL_ONLY, {2, 3, 2}},
    {"iterations=2", WITH_SECOND | SMALL_ONLY, {6, 1, 1}},
    {"iterations=2 method=fft", WITH_SECOND | SMALL_ONLY, {3, 4, 1}},
    {0},
};

/* Within a tolerance, results may round to different integers or overflow on only one side. */
static void adapt_to_method(test_case *recipe)
{
    recipe->same_bits = !strstr(recipe->settings, "method=fft");
    if (recipe->same_bits) return;
    recipe->cpu_only = true;
    if (recipe->types.cast != VP_F64) recipe->types.cast = VP_TYPE_NONE;
    if (content_is_extreme(recipe->content, recipe->types.input)) recipe->content = CONTENT_NOISE;
}

/* The iteration is stable only on what is positive. */
static void adapt_to_counts(test_case *recipe)
{
    adapt_to_method(recipe);
    recipe->content = CONTENT_EDGES;
    recipe->types.second = VP_U8;
    if (strchr(recipe->border, '-')) recipe->border = CONSTANT;
}

static void adapt_to_transform(test_case *recipe)
{
    recipe->components = 2 - recipe->components % 2;
    recipe->size[0] %= 300; /* for the reference's sake */
    recipe->same_bits = recipe->cpu_only;
    if (recipe->cpu_only) return;
    memcpy(recipe->size, (int[]){24, 1, 1, 1}, sizeof recipe->size);
    if (content_is_extreme(recipe->content, recipe->types.input)) recipe->content = CONTENT_NOISE;
}

/* clang-format off */
static const family families[] = {
    {"convolve", expect_convolve, kernels, {{VP_F32, .second = VP_F32}},
     RESULT_REAL, ROLE_KERNEL, "kernel", .adapt = adapt_to_method},
    {"richardson_lucy", expect_richardson_lucy, blurs, {{VP_F32, .second = VP_U8}},
     RESULT_REAL, ROLE_KERNEL, "kernel", .adapt = adapt_to_counts},
    {"fft", expect_fft, plain, {{VP_F32}}, .adapt = adapt_to_transform},
    {"ifft", expect_ifft, plain, {{VP_F32}}, .adapt = adapt_to_transform},
    {0},
};

#define FLOATS {VP_F32, .second = VP_F32}
#define COUNTS {VP_F32, .second = VP_U8}

static const test_case large[] = {
    {"convolve", "", FLOATS, {1100, 70, 9}, 1, "border=wrap", {4, 3, 2}, .same_bits = true},
    {"convolve", "margin=zero", FLOATS, {600, 170}, 3, NULL, {2, 5, 1}, .same_bits = true},
    {"convolve", "", FLOATS, {70, 40, 40}, 1, CONSTANT, {1, 2, 9}, .same_bits = true},
    /* A device takes these kernels in chunks: along x, y and z. */
    {"convolve", "method=direct", FLOATS, {40, 9}, 1, "border=reflect", {101, 20, 1}, .same_bits = true},
    {"convolve", "method=direct", FLOATS, {9, 40}, 1, "border=mirror", {2, 330, 1}, .same_bits = true},
    {"convolve", "method=direct", FLOATS, {9, 9, 9}, 1, CONSTANT, {7, 12, 19}, .same_bits = true},
    {"convolve", "", FLOATS, {60, 50}, 1, "border=reflect", {61, 40, 1}, .cpu_only = true},
    {"convolve", "method=fft", FLOATS, {130, 70, 66}, 1, CONSTANT, {2, 2, 2}, .cpu_only = true,
     .content = CONTENT_SPECIAL},
    {"convolve", "method=fft", FLOATS, {20, 45, 18}, 2, "border=wrap", {4, 3, 2}, .cpu_only = true},
    {"richardson_lucy", "iterations=3 method=fft", COUNTS, {28, 21, 14}, 2, NULL, {3, 4, 2},
     .cpu_only = true, .content = CONTENT_EDGES},
    {"fft", "", {VP_F32}, {37, 34, 33}, 1, .cpu_only = true, .same_bits = true},
    {"fft", "", {VP_F64}, {3, 1031}, 2, .cpu_only = true, .same_bits = true},
    {"ifft", "", {VP_F32}, {211, 20, 3, 2}, 2, .cpu_only = true, .same_bits = true},
    {0},
};

static const test_case tall[] = {
    {"convolve", "", FLOATS, {24, 20, 300}, 1, NULL, {3, 2, 4}, .same_bits = true},
    {0},
};

static const test_case awkward[] = {
    {"convolve", "", FLOATS, {9, 40, 30}, 2, "border=wrap", {2, 3, 4}, .same_bits = true},
    {"convolve", "method=fft", FLOATS, {20, 40, 60}, 1, "border=wrap", {2, 3, 4}, .cpu_only = true},
    {0},
};
/* clang-format on */

const group fourier_group = {families, large, tall, awkward};

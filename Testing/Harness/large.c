/* Cases large enough for several tiles and work-groups along each axis. */
#include "Testing/Harness/families.h"
#include "Testing/Harness/judge.h"
#include "Testing/Harness/suite.h"

#define CONSTANT "border=constant border_value=37.5"

static const test_case cases[] = {
    {"phantom", "", {.cast = VP_F32}, {2100, 301}},
    {"phantom", "", {.cast = VP_F64}, {91, 83, 61}, .skewed = true},
    {"constant", "value=7", {.cast = VP_I64}, {2100, 70, 3, 2}},
    {"noise", "sigma=30 seed=5", {VP_F32}, {1100, 40, 3, 2}, 2},
    {"statistics", "", {VP_F32}, {2100, 70, 5, 2}, .content = CONTENT_WIDE},
    {"statistics", "", {VP_F64, .second = VP_F32}, {700, 150, 3}, 3, .scalar_second = true},
    {"statistics", "", {VP_U16, .second = VP_U8}, {130, 70, 50}, .layout = LAYOUT_REVERSED},
    {"statistics", "", {VP_F32}, {19, 11, 3}, 300},
    {"compare", "", {VP_F32, .second = VP_F32}, {2100, 70, 5}, 2},
    {"compare", "", {VP_U8, .second = VP_U8}, {130, 70, 50, 2}, .content = CONTENT_TIES},
    {"inner_product", "", {VP_F32, .second = VP_F32}, {2100, 70, 5}, 2, .scalar_second = true},
    {"copy", "", {VP_F16}, {4099, 40, 3}, .content = CONTENT_BITS, LAYOUT_PADDED},
    {"copy", "", {VP_U8}, {2, 70001}},
    {"copy", "", {VP_U8}, {2, 1, 70001}},
    {"subtract", "", {VP_U16, VP_I16, VP_F16}, {1100, 70, 3}, 3, .scalar_second = true},
    {"multiply", "value=0.1", {VP_F32}, {70, 60, 50}, .content = CONTENT_WIDE},
    {"divide", "", {VP_F32, .second = VP_F32}, {2100, 70, 2}, .content = CONTENT_BITS},
    {"add", "", {VP_F32, .second = VP_F32}, {19, 11}, 2100, .scalar_second = true},
    {"expr", "expression=a+(x%7-y*3+z*t-z)", {VP_F32}, {1101, 35, 3, 2}, 3},
    {"threshold", "lower=100", {VP_F32}, {2100, 70, 5}, .layout = LAYOUT_UPTURNED},

    {"gaussian", "sigma=2px", {VP_F32}, {1100, 75, 30}},
    {"gaussian", "sigma=2px", {VP_F32}, {2100, 330}, 1, "border=mirror"},
    {"gaussian", "sigma=1.5 order=1,0,2", {VP_F32}, {300, 70, 21}, 3, CONSTANT, .skewed = true},
    {"gaussian", "sigma=1px", {VP_F32}, {70, 66, 90}, 1, "border=wrap", .content = CONTENT_SPECIAL},
    {"gaussian", "sigma=9px", {VP_F32}, {600, 90, 80}, 1, "border=reflect"},
    {"gaussian", "sigma=20,9,0px order=0,1,0", {VP_F64}, {1400, 200}, 1, CONSTANT},
    {"gaussian", "sigma=3px", {VP_F64}, {280, 70, 40}, 1, "border=wrap"},
    {"gaussian", "sigma=700,0,0px", {VP_F32}, {2100, 3}, 1, "border=reflect"},
    {"gaussian", "sigma=1px", {VP_U8, VP_U8}, {700, 330, 1, 2}, 4},
    {"gaussian", "sigma=1px", {VP_F32}, {2, 70001}},
    {"gaussian", "sigma=1px", {VP_F32}, {2, 1, 70001}},
    {"gaussian", "sigma=2px", {VP_F32}, {90, 40, 3}, 7, "border=mirror"},
    {"gaussian", "sigma=1px", {VP_F32}, {19, 11, 3}, 300},
    {"mean", "radius=3", {VP_U16}, {1100, 70, 25}, 1, "border=mirror", .content = CONTENT_WIDE},
    {"blur", "width=9,5,3 margin=zero", {VP_U8, VP_U8}, {600, 90, 12}, 2},
    {"sharpen", "width=5 margin=zero", {VP_F32}, {2100, 330}, 1, CONSTANT},
    {"median", "", {VP_F32}, {530, 70, 12}, 1, .content = CONTENT_SPECIAL},
    {"median", "", {VP_U8}, {2100, 19, 5}, 1, "border=wrap"},
    {"median", "", {VP_F32}, {40, 37, 70}, 2, CONSTANT},
    {"median", "", {VP_F32}, {1100, 170}, 3, "border=mirror"},
    {"median", "radius=2", {VP_U8}, {2100, 70}, 1, "border=reflect"},
    {"median", "radius=2,1,1", {VP_F32}, {530, 12, 14}},
    {"convolve", "", {VP_F32, .second = VP_F32}, {1100, 70, 9}, 1, "border=wrap", {4, 3, 2}},
    {"convolve", "margin=zero", {VP_F32, .second = VP_F32}, {600, 170}, 3, NULL, {2, 5, 1}},
    {"convolve", "", {VP_F32, .second = VP_F32}, {70, 40, 40}, 1, CONSTANT, {1, 2, 9}},
    {"convolve", "", {VP_F32, .second = VP_F32}, {60, 50}, 1, "border=reflect", {101, 90, 1}},
    {"gradient_magnitude", "", {VP_F32}, {1100, 75, 30}, .skewed = true},
    {"gradient_magnitude", "", {VP_I16, VP_U16}, {2100, 170}, 2},
    {"gradient_magnitude", "", {VP_F32}, {2, 70001}},
    {"gradient_magnitude", "", {VP_F32}, {2, 1, 70001}},
    {"laplacian", "", {VP_F32}, {1100, 75, 9}, .skewed = true},
    /* Three levels of blocks, in both orders; then lines that end at and just after a block. */
    {"prefix_sum", "", {VP_F32}, {2048 * 2049 + 5, 1}, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=z", {VP_F32}, {3, 2, 1100}, 2, .content = CONTENT_WIDE},
    {"prefix_sum", "axis=y", {VP_F32}, {1, 9000, 2}, 3, .layout = LAYOUT_REVERSED},
    {"prefix_sum", "axis=y", {VP_F32}, {5, 4200, 2}, .content = CONTENT_SPECIAL},
    {"prefix_sum", "axis=t", {VP_F32}, {600, 3, 2, 65}},
    {"prefix_sum", "axis=y", {VP_U16, VP_I64}, {1100, 64}, .content = CONTENT_WIDE},
    {"prefix_sum", "", {VP_F32}, {4096, 5}},
    {"prefix_sum", "", {VP_F32}, {2049, 5}},
    {"poisson", "weight=4", {VP_F32}, {70, 50}, 2, .content = CONTENT_EDGES},
    {"poisson", "weight=2 tolerance=1e-14", {VP_F64}, {21, 20, 19, 2}, .skewed = true},
    {"anisotropic_diffusion", "iterations=2", {VP_F32}, {530, 37, 12}, .content = CONTENT_EDGES},
    {"anisotropic_diffusion",
     "iterations=2 conductance=1",
     {VP_F32},
     {1100, 40, 1, 2},
     2,
     .skewed = true,
     CONTENT_EDGES},
    {"anisotropic_diffusion", "iterations=3", {VP_F64}, {35, 33, 40}, .skewed = true},
    {"anisotropic_diffusion", "iterations=30", {VP_U8, VP_U8}, {70, 50}, .content = CONTENT_EDGES},

    /* The CPU writes a result of over 24 MiB with streaming stores. Odd rows misalign them. */
    {"add", "value=0.5", {VP_F32}, {2053, 61, 51}},
    {"gaussian", "sigma=0.7px", {VP_F32}, {1031, 123, 51}},
    {"gradient_magnitude", "", {VP_F64}, {1031, 67, 47}},
    {"cast", "", {VP_U8, VP_F64}, {1031, 67, 47}},
};

/* Whether the default run compiles programs for these types anyway. */
static bool is_sampled(const test_case *recipe)
{
    const typing *own = &recipe->types;
    for (const typing *types = family_of(recipe->filter)->sample; types->input || types->cast;
         types++)
        if (types->input == own->input && types->cast == own->cast &&
            (!own->second || types->second == own->second))
            return true;
    return false;
}

START_TEST(large_case)
{
    test_case recipe = cases[_i];
    recipe.seed = (uint64_t)_i;
    recipe.cpu_only = !testing_all() && !is_sampled(&recipe);
    check_case(&recipe);
}
END_TEST

void add_large_cases(TCase *tests)
{
    for (int i = 0; i < ROWS(cases); i++) add_row(tests, large_case, i, cases[i].filter);
}

/* The cases for the filter in Filters/LevelSet/. */
#include "Testing/Harness/families.h"

#include <string.h>

reference expect_level_set;

enum { FEW = WITH_SECOND | SMALL_ONLY };

/* On noise, the last bit of a level soon decides which way a difference is taken. So only the large
 * cases, which are smooth, take many iterations. */
static const variant variants[] = {
    {"iterations=0 advection=0", WITH_SECOND},
    {"iterations=1", FEW},
    {"iterations=2 propagation=-2 curvature=0.3 advection=3 sigma=0.5px", FEW},
    {"iterations=1 method=geodesic propagation=0 curvature=0 sigma=1.5,0.7,0px", FEW},
    {"iterations=1 method=threshold lower=-20.5 upper=90.25", WITH_SECOND},
    {"iterations=2 method=threshold upper=1.5 curvature=20 tolerance=0", FEW},
    {"iterations=1 method=chan_vese", FEW},
    {"iterations=1 method=chan_vese inside_weight=2 outside_weight=0.5 propagation=30 "
     "curvature=900",
     FEW},
    {0},
};

/* A start needs both signs, and so two pixels. The Gaussian's programs are left to its own rows. */
static void adapt(test_case *recipe)
{
    if (recipe->size[0] * recipe->size[1] * recipe->size[2] == 1) recipe->size[0] = 2;
    recipe->components = 1;
    recipe->cpu_only |= strstr(recipe->settings, "1.5,") || !strchr(recipe->settings, ' ');
}

static void put(picture *image, size_t index, wide value)
{
    store_sample(image->info.type, image->samples, index, value);
}

/* A ball that meets the image's edge, in gentle waves. */
static void make_smooth(scene *stage)
{
    const int64_t *size = stage->grid.size;
    for (size_t i = 0; i < stage->input.count; i++) {
        int64_t at[4];
        sample_place(&stage->grid, i, at);
        double x = (double)at[0], y = (double)at[1], z = (double)at[2], t = (double)at[3];
        double across = hypot(y - 0.31 * (double)size[1], z - 0.47 * (double)size[2]);
        put(&stage->input, i, hypot(x - 0.58 * (double)size[0], across) - 6.3 - t);
        put(&stage->second, i, 1 + 0.8 * sin(0.21 * x + t) * cos(0.17 * y + 0.13 * z));
    }
}

static void prepare(scene *stage)
{
    if (setting_number(stage, "iterations", 0, 0) > 2) {
        make_smooth(stage);
        return;
    }
    size_t pixels = stage->input.count / (size_t)stage->grid.size[3];
    for (size_t first = 0; first < stage->input.count; first += pixels) {
        put(&stage->input, first, -7); /* 0 in a mask */
        put(&stage->input, first + pixels - 1, 9);
    }
}

static const family families[] = {
    {"level_set",
     expect_level_set,
     variants,
     {{VP_F32, .second = VP_F32}},
     .second = "feature",
     .prepare = prepare,
     .adapt = adapt},
    {0},
};

/* clang-format off */
#define FLOATS {VP_F32, .second = VP_F32}
static const test_case large[] = {
    {"level_set", "iterations=24 sigma=0.5px", FLOATS, {35, 21, 18}},
    {"level_set", "iterations=40 propagation=2 sigma=1.3", FLOATS, {140, 37, 1, 2}, .cpu_only = true, .skewed = true},
    {"level_set", "iterations=20 method=threshold lower=0.6 curvature=0.2", FLOATS, {1, 41, 37}, .skewed = true},
    {"level_set", "iterations=6 method=chan_vese curvature=0.3", FLOATS, {33, 26, 11}, .skewed = true},
    {0},
};
/* clang-format on */

const group level_set_group = {families, large};

/* Projections of a soft bead, about an axis that depends on the case. */
#include "Testing/Harness/reference.h"
#include "Testing/support.h"

#include <stdio.h>

static double axis_of(const scene *stage)
{
    return 17 + (double)(stage->recipe.seed % 50) / 10;
}

void prepare_center(scene *stage)
{
    const int64_t views = stage->grid.size[2];
    const bool is_cone = setting_is(stage, "geometry", "cone"),
               listed = strstr(stage->step, "angles");
    const double arc = setting_number(stage, "arc", 0, is_cone ? 360 : listed ? -270 : 180);
    const double sod = setting_number(stage, "sod", 0, 1), sdd = setting_number(stage, "sdd", 0, 1);
    const double pixel = setting_number(stage, "pixel", 0, 1);
    if (listed) {
        FILE *file = fopen("center_angles.txt", "w");
        ck_assert_ptr_nonnull(file);
        for (int64_t v = 0; v < views; v++) fprintf(file, "%g\n", arc * (double)v / (double)views);
        ck_assert_int_eq(fclose(file), 0);
    }
    for (size_t i = 0; i < stage->input.count; i++) {
        int64_t at[4];
        if (sample_place(&stage->grid, i, at) > 0 || at[3] > 0) continue;
        const double angle = arc * (double)at[2] / (double)views * M_PI / 180;
        const double across = 3 * cos(angle) + 4 * sin(angle),
                     along = 4 * cos(angle) - 3 * sin(angle);
        const double u = ((double)at[0] - axis_of(stage)) * pixel, fan = atan(u / sdd);
        const double miss = is_cone ? across * cos(fan) - (sod + along) * sin(fan) : across - u;
        store_sample(stage->grid.type, stage->input.samples, i, 120 * exp(-miss * miss / 30));
    }
}

void expect_center(const scene *stage, expectation *result)
{
    add_number(result, "center", axis_of(stage), 0.1);
    add_number(result, "confidence", 0.8, 0.2);
}

/* The target for the files of angles and of vectors, and a reconstruction by them. */
#include "Testing/Fuzz/steps.h"

#include "Filters/Tomography/scan_file.h"

#include <stdio.h>
#include <stdlib.h>

static void try_as(int views, int width, const char *parameter)
{
    const size_t count = (size_t)views * (size_t)width;
    double *values = malloc(count * sizeof *values);
    require(values, "there is memory");
    for (size_t i = 0; i < count; i++) values[i] = NAN;
    if (succeeds(vp_ct_file_read("input", views, width, values, &(struct stat){0}))) {
        for (size_t i = 0; i < count; i++) require(isfinite(values[i]), "each value is filled in");
        char steps[128];
        snprintf(steps, sizeof steps, "constant 4,2,%d value=1 ! backproject size=4,4,2 %s=input",
                 views, parameter);
        run_steps(steps, false);
    }
    free(values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    save_input(data, bytes);
    try_as(1, 1, "angles");
    try_as(3, 1, "angles");
    try_as(2, 12, "vectors");
    return 0;
}

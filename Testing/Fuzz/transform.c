/* The target for transform files, and a resampling by them. */
#include "Testing/Fuzz/steps.h"

#include "Filters/Geometry/affine.h"

#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    save_input(data, bytes);
    vp_affine map;
    if (!succeeds(vp_affine_read("input", &map, &(struct stat){0}))) return 0;
    for (int i = 0; i < 9; i++)
        require(isfinite(map.matrix[i / 3][i % 3]) && isfinite(map.offset[i % 3]),
                "what is accepted is finite");
    run_steps(bytes % 2 ? "constant 5,4,3 value=1 ! resample transform=input"
                        : "constant 5,4 value=1 ! resample transform=input interpolation=cubic",
              true);
    return 0;
}

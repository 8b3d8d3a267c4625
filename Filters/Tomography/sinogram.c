/* A 2D image where a stack of projections is expected. */
#include "scan.h"

#include <inttypes.h>

static bool is_sinogram(const vp_filter *filter)
{
    const int64_t *size = vp_filter_input_info(filter, 0)->size;
    return size[2] == 1 && size[1] > 1;
}

vp_info vp_ct_input_stack(const vp_filter *filter)
{
    vp_info stack = *vp_filter_input_info(filter, 0);
    if (!is_sinogram(filter)) return stack;
    stack.size[2] = stack.size[1];
    stack.size[1] = 1;
    stack.spacing[1] = stack.spacing[0];
    if (stack.size[3] > 1)
        vp_warn(filter,
                "each of the %" PRId64
                " time points is taken as a sinogram; views must lie along z",
                stack.size[3]);
    return stack;
}

vp_filter *vp_ct_part_stack(vp_filter *whole)
{
    vp_filter *input = vp_filter_input(whole, 0);
    return is_sinogram(whole) ? vp_permute(input, "x,z,y") : input;
}

void vp_ct_warn_of_sinogram(const vp_filter *filter)
{
    if (is_sinogram(filter))
        vp_warn(filter, "the image is taken as one view. If it is a sinogram, its views must lie "
                        "along z: put permute x,z,y before this step");
}

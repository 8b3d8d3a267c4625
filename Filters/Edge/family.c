/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_unsharp_class, vp_gradient_class, vp_gradient_magnitude_class,
    vp_laplacian_class, vp_sobel_class, vp_gaussian_laplace_class, vp_dog_class, vp_canny_class;

const vp_filter_class *const vp_edge_family[] = {
    &vp_unsharp_class,   &vp_gradient_class, &vp_gradient_magnitude_class,
    &vp_laplacian_class, &vp_sobel_class,    &vp_gaussian_laplace_class,
    &vp_dog_class,       &vp_canny_class,    NULL};

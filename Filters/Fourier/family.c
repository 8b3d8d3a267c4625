/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_convolve_class, vp_richardson_lucy_class, vp_fft_class,
    vp_ifft_class;

const vp_filter_class *const vp_fourier_family[] = {&vp_convolve_class, &vp_richardson_lucy_class,
                                                    &vp_fft_class, &vp_ifft_class, NULL};

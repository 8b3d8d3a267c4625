/* Convolution and the Fourier transform. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_FOURIER_H
#define VOXPIPE_CATALOGUE_FOURIER_H

VP_API vp_filter *vp_convolve(vp_filter *input, vp_filter *kernel);
VP_API vp_filter *vp_richardson_lucy(vp_filter *input, vp_filter *kernel, int iterations);
VP_API vp_filter *vp_fft(vp_filter *input);
VP_API vp_filter *vp_ifft(vp_filter *input);

#endif

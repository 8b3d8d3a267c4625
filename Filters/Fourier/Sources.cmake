filter_kernels(convolve)

filter_kernels(box)

filter_kernels(constant)
filter_kernels(noise)
filter_kernels(phantom)

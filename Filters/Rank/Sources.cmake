filter_kernels(median KEYS)

filter_kernels(box)
filter_levels(running)
filter_text(running running.cl)
filter_levels(bytes)

filter_kernels(phantom_projections)
filter_levels(backproject)
filter_text(backproject backproject_frame.h backproject.cl)

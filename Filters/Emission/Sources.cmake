filter_kernels(sensitivity TYPES f32)
filter_text(emission model.h project.cl)
filter_levels(bundle)

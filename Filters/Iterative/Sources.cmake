filter_kernels(solver TYPES f32)
filter_levels(sheet)
filter_text(project ray.h project.cl)

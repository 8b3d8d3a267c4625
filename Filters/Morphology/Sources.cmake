filter_kernels(tophat TYPES f32 f64 i64 u64)
filter_levels(extrema)
filter_text(morphology ../Rank/keys.cl morphology.cl)
filter_text(morphology_planes ../Rank/keys.cl planes.cl)

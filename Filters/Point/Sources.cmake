filter_kernels(arithmetic)
filter_kernels(extremum TYPES f32 f64 i64 u64)
filter_kernels(threshold TYPES f32 f64 i64 u64)

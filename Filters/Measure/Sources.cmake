filter_kernels(compare TYPES f32 f64 i64 u64)
filter_kernels(inner_product)
filter_kernels(statistics)

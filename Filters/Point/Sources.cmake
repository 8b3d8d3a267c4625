# Only built-in kernels may be compiled for u8 and u16, as Core/Cpu/integers.c relies on them.
function(point_kernels name)
  set(types f32 f64 u8 u16 ${ARGN})
  vp_add_kernel_file(voxpipe_objects ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.kernel.h
                     "${types}" false)
endfunction()

point_kernels(arithmetic)
point_kernels(extremum i64 u64)
point_kernels(threshold i64 u64)
point_kernels(mask i64 u64)
filter_kernels(divide)
filter_kernels(intensity)
filter_levels(components)
filter_text(components components.cl)

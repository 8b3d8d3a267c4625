/* Undoes keys_begin.cl. VP_FIRST_VALUE is the first kernel's result in the site's work type. */
#if VP_KEYS_FUSED
#undef vp_real
#undef vp_arg
#undef vp_table
#undef vp_in
#undef vp_neighbour
#undef vp_order
#undef vp_min
#undef vp_max
#define VP_FIRST_VALUE(at) VP_LOAD(SOURCE)(VP_CONVERT(VP_TYPE_SOURCE, key)(VP_FIRST_KERNEL(at)))
#else
#define VP_FIRST_VALUE VP_FIRST_KERNEL
#endif

#if VP_CHECKED
#undef vp_neighbour
#endif

/* VP_KERNEL: the task's own kernel, and then those that are fused after it. */
#if VP_ENGINE == VP_REDUCE
#define VP_KERNEL VP_FIRST_KERNEL
#else

#define VP_FUSED_INPUT(from)                                                                       \
    ((from) >= 0                ? first.in[(from) >= 0 ? (from) : 0]                               \
     : (from) == VP_FROM_BEFORE ? result                                                           \
                                : vp_arg(at, VP_ARG_ABSENT))

#define VP_RUN_FUSED(place, kernel, before, in0, in1, in2, in3)                                    \
    at.is_fused = true;                                                                            \
    at.fused = (__global const vp_fused_call *)(tables + at.frame->fused_bytes) + (place);         \
    at.table = (__global const vp_real *)(tables + at.fused->table_bytes);                         \
    result = VP_CONVERT(VP_WORK, before)(VP_CONVERT(before, VP_WORK)(result));                     \
    at.in[0] = VP_FUSED_INPUT(in0), at.in[1] = VP_FUSED_INPUT(in1);                                \
    at.in[2] = VP_FUSED_INPUT(in2), at.in[3] = VP_FUSED_INPUT(in3);                                \
    result = kernel(at);

VP_INLINE vp_real VP_KERNEL(vp_site first)
{
    __global const char *tables = (__global const char *)first.table;
    vp_real result = VP_FIRST_VALUE(first);
    vp_site at = first;
    VP_EACH_FUSED(VP_RUN_FUSED)
    return result;
}

#endif

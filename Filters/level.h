/* For hand-tuned native code, which filter_levels() compiles once for each vector level.
 *
 *     in x.h           VP_DECLARE_LEVELS(vp_x_loops, vp_x_loops);
 *     in x.level.h     const vp_x_loops VP_LEVEL_NAME(vp_x_loops) = {...};
 *     in a hook        const vp_x_loops *loops = VP_FOR_JOB(vp_x_loops, job); */
#ifndef VP_FILTERS_LEVEL_H
#define VP_FILTERS_LEVEL_H

#include <voxpipe/filter.h>
#include <voxpipe/kernel/types.h>

#if defined(__AVX512F__)
#define VP_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VP_VECTOR_BYTES 32
#else
#define VP_VECTOR_BYTES 16
#endif

#define VP_LEVEL_NAME(name) VP_JOIN(name##_, VP_LEVEL)
#define VP_DECLARE_LEVELS(type, name) extern const type name##_baseline, name##_avx2, name##_avx512

#ifdef __x86_64__
#define VP_FOR_VECTORS(name, bytes)                                                                \
    ((bytes) == 64 ? &name##_avx512 : (bytes) == 32 ? &name##_avx2 : &name##_baseline)
#else
#define VP_FOR_VECTORS(name, bytes) (&name##_baseline)
#endif
#define VP_FOR_JOB(name, job) VP_FOR_VECTORS(name, vp_job_vector_bytes(job))
/* For work between passes, which has no job. */
#define VP_FOR_CONTEXT(name, context) VP_FOR_VECTORS(name, 16 << (context)->simd)

#endif

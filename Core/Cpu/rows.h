/* The CPU engine's own inner loops. rows.c is compiled once for each vector level. */
#ifndef VP_CORE_CPU_ROWS_H
#define VP_CORE_CPU_ROWS_H

#include "Core/geometry.h"
#include "Core/machine.h"

enum { VP_CACHE_LINE = 64 };

/* An output this large would not stay in the last cache, so it is stored past it. */
enum { VP_STREAM_BYTES = 24 << 20 };

typedef void vp_convert_function(void *to, const void *from, ptrdiff_t count);

/* One pass of a separable filter: lines[k] is the row k steps ahead, for k within the radius
 * either way. It may read and write up to 64 bytes past `count` samples. */
typedef void vp_weigh_function(void *out, const void *const *lines, const void *weights, int radius,
                               bool odd, ptrdiff_t count);

/* The same for this many consecutive rows, which share their loads. `lines` reaches further by all
 * but one of them. */
enum { VP_WEIGHED_ROWS = 4 };
typedef void vp_weigh_rows_function(void *out, ptrdiff_t pitch, const void *const *lines,
                                    const void *weights, int radius, bool odd, ptrdiff_t count);

typedef struct vp_rows {
    /* [to][from]: between f32 or f64 and any type, between u8 and u16, and from i64 or u64 to any
     * type. */
    vp_convert_function *convert[VP_TYPE_COUNT][VP_TYPE_COUNT];
    vp_convert_function *to_key[VP_TYPE_COUNT], *from_key[VP_TYPE_COUNT];
    vp_weigh_function *weigh[VP_TYPE_COUNT];
    vp_weigh_rows_function *weigh_rows[VP_TYPE_COUNT];
    /* Folds one slot of a reduction's lanes into the first `components` of them. */
    void (*fold)(double *lanes, int components, bool maximum);
    /* memcpy() that bypasses the caches; vp_rows_settle() must follow on the same thread. */
    void (*stream)(void *to, const void *from, size_t bytes);
} vp_rows;

extern const vp_rows vp_rows_baseline, vp_rows_avx2, vp_rows_avx512;

static inline const vp_rows *vp_rows_for(vp_simd level)
{
#ifdef __x86_64__
    if (level == VP_SIMD_AVX512) return &vp_rows_avx512;
    if (level == VP_SIMD_AVX2) return &vp_rows_avx2;
#endif
    (void)level;
    return &vp_rows_baseline;
}

static inline void vp_rows_settle(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

#endif

/* The loops of summits.h. */
#include "summits.h"

#include <string.h>

enum { LANES = 96 }; /* a whole number of vectors, and of pixels */

#define SUMMIT_LOOPS(T, LOWEST, HIGHEST)                                                           \
    VP_INLINE void raise_##T(vp_##T *restrict to, const char *from, ptrdiff_t pitch, int64_t rows, \
                             int64_t count, bool is_first)                                         \
    {                                                                                              \
        const vp_##T *a = (const vp_##T *)from, *b = (const vp_##T *)(from + (rows > 1) * pitch);  \
        const vp_##T *c = (const vp_##T *)(from + (rows > 2) * pitch * 2);                         \
        for (int64_t i = 0; i < count; i++) {                                                      \
            vp_##T most = is_first ? (LOWEST) : to[i];                                             \
            most = a[i] > most ? a[i] : most;                                                      \
            most = b[i] > most ? b[i] : most;                                                      \
            to[i] = c[i] > most ? c[i] : most;                                                     \
        }                                                                                          \
    }                                                                                              \
    static void greatest_##T(void *to, const char *from, ptrdiff_t pitch, int64_t rows,            \
                             int64_t count)                                                        \
    {                                                                                              \
        raise_##T(to, from, pitch, rows, count, true);                                             \
        for (int64_t k = 3; k < rows; k += 3)                                                      \
            raise_##T(to, from + k * pitch, pitch, rows - k, count, false);                        \
    }                                                                                              \
    static void lower_##T(float *least, int components, const void *from, int64_t pixels)          \
    {                                                                                              \
        const vp_##T *values = from;                                                               \
        vp_##T lanes[LANES];                                                                       \
        for (int k = 0; k < LANES; k++) lanes[k] = (HIGHEST);                                      \
        int64_t rest = pixels * components;                                                        \
        for (; rest >= LANES; rest -= LANES, values += LANES)                                      \
            _Pragma("GCC unroll 12") for (int k = 0; k < LANES; k++) lanes[k] =                    \
                        values[k] < lanes[k] ? values[k] : lanes[k];                               \
        for (int k = 0; k < rest; k++) lanes[k] = values[k] < lanes[k] ? values[k] : lanes[k];     \
        for (int c = 0; c < components; c++)                                                       \
            for (int k = c; k < LANES; k += components)                                            \
                least[c] = lanes[k] < least[c] ? lanes[k] : least[c];                              \
    }                                                                                              \
    static void mark_##T(uint8_t *restrict to, const void *from, const void *greatest,             \
                         int64_t count, float floor)                                               \
    {                                                                                              \
        const vp_##T *values = from, *most = greatest;                                             \
        if (floor > (HIGHEST)) {                                                                   \
            memset(to, 0, (size_t)count);                                                          \
            return;                                                                                \
        }                                                                                          \
        const vp_##T least = (vp_##T)floor + ((vp_##T)floor < floor);                              \
        for (int64_t i = 0; i < count; i++) to[i] = (values[i] == most[i]) & (values[i] >= least); \
    }
SUMMIT_LOOPS(u8, 0, UINT8_MAX)
SUMMIT_LOOPS(u16, 0, UINT16_MAX)
SUMMIT_LOOPS(f32, -INFINITY, INFINITY)

const vp_summit_types VP_LEVEL_NAME(vp_summit_types) = {{
    [VP_U8] = {greatest_u8, lower_u8, mark_u8},
    [VP_U16] = {greatest_u16, lower_u16, mark_u16},
    [VP_F32] = {greatest_f32, lower_f32, mark_f32},
}};

/* The loops of components.h. Those with constant steps become vector shuffles. */
#include "Filters/Point/components.h"

#define MOVER(T)                                                                                   \
    VP_INLINE void move_one_##T(vp_##T *restrict to, int64_t to_step, const vp_##T *restrict from, \
                                int64_t step, int64_t pixels)                                      \
    {                                                                                              \
        for (int64_t x = 0; x < pixels; x++) to[x * to_step] = from[x * step];                     \
    }                                                                                              \
    VP_INLINE void weave_##T(vp_##T *restrict to, const void *const *from, int components,         \
                             int64_t pixels)                                                       \
    {                                                                                              \
        const vp_##T *a = from[0], *b = from[1], *c = from[components > 2 ? 2 : 0],                \
                     *d = from[components - 1];                                                    \
        for (int64_t x = 0; x < pixels; x++, to += components) {                                   \
            to[0] = a[x];                                                                          \
            to[1] = b[x];                                                                          \
            if (components > 2) to[2] = c[x];                                                      \
            if (components > 3) to[3] = d[x];                                                      \
        }                                                                                          \
    }                                                                                              \
    static void move_##T(void *to, const void *const *from, const int *steps, int components,      \
                         int64_t pixels)                                                           \
    {                                                                                              \
        bool planes = true;                                                                        \
        for (int c = 0; c < components; c++) planes &= steps[c] == 1;                              \
        switch (components == 1 ? -steps[0] : planes ? components : 0) {                           \
        case -1: move_one_##T(to, 1, from[0], 1, pixels); break;                                   \
        case -2: move_one_##T(to, 1, from[0], 2, pixels); break;                                   \
        case -3: move_one_##T(to, 1, from[0], 3, pixels); break;                                   \
        case -4: move_one_##T(to, 1, from[0], 4, pixels); break;                                   \
        case 2: weave_##T(to, from, 2, pixels); break;                                             \
        case 3: weave_##T(to, from, 3, pixels); break;                                             \
        case 4: weave_##T(to, from, 4, pixels); break;                                             \
        default:                                                                                   \
            for (int c = 0; c < components; c++)                                                   \
                move_one_##T((vp_##T *)to + c, components, from[c], steps[c], pixels);             \
        }                                                                                          \
    }

MOVER(u8)
MOVER(u16)
MOVER(u32)
MOVER(u64)

const vp_component_loops VP_LEVEL_NAME(vp_component_loops) = {
    {[1] = move_u8, [2] = move_u16, [4] = move_u32, [8] = move_u64}};

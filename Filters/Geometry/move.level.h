/* The loops that move pixels, by their size alone. */
#include "move.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* With a constant `bytes` each copy is one instruction, and the first two loops vectorise. */
VP_INLINE void pack_sized(char *restrict to, const char *restrict from, ptrdiff_t step,
                          int64_t count, ptrdiff_t bytes)
{
    if (step == -bytes)
        for (int64_t i = 0; i < count; i++) memcpy(to + i * bytes, from - i * bytes, (size_t)bytes);
    else if (step == 0)
        for (int64_t i = 0; i < count; i++) memcpy(to + i * bytes, from, (size_t)bytes);
    else
        for (int64_t i = 0; i < count; i++) memcpy(to + i * bytes, from + i * step, (size_t)bytes);
}

static void pack(char *to, const char *from, ptrdiff_t step, int64_t count, ptrdiff_t bytes)
{
    switch (step == bytes ? 0 : bytes) {
    case 0: memcpy(to, from, (size_t)(count * bytes)); break;
    case 1: pack_sized(to, from, step, count, 1); break;
    case 2: pack_sized(to, from, step, count, 2); break;
    case 3: pack_sized(to, from, step, count, 3); break;
    case 4: pack_sized(to, from, step, count, 4); break;
    case 8: pack_sized(to, from, step, count, 8); break;
    case 12: pack_sized(to, from, step, count, 12); break;
    default: pack_sized(to, from, step, count, bytes);
    }
}

#ifdef __SSE2__
VP_INLINE void interleave(__m128i a, __m128i b, ptrdiff_t bytes, __m128i both[2])
{
    switch (bytes) {
    case 1: both[0] = _mm_unpacklo_epi8(a, b), both[1] = _mm_unpackhi_epi8(a, b); break;
    case 2: both[0] = _mm_unpacklo_epi16(a, b), both[1] = _mm_unpackhi_epi16(a, b); break;
    case 4: both[0] = _mm_unpacklo_epi32(a, b), both[1] = _mm_unpackhi_epi32(a, b); break;
    default: both[0] = _mm_unpacklo_epi64(a, b), both[1] = _mm_unpackhi_epi64(a, b);
    }
}

/* Interleaving a square's upper rows with its lower ones, log2(side) times, transposes it. */
VP_INLINE void transpose_square(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                                ptrdiff_t bytes)
{
    const ptrdiff_t side = 16 / bytes;
    __m128i rows[16], next[16];
    VP_UNROLL
    for (ptrdiff_t i = 0; i < side; i++)
        rows[i] = _mm_loadu_si128((const void *)(from + i * from_step));
    VP_UNROLL
    for (int round = 0; round < __builtin_ctzl((unsigned long)side); round++) {
        VP_UNROLL
        for (ptrdiff_t i = 0; i < side / 2; i++)
            interleave(rows[i], rows[i + side / 2], bytes, &next[2 * i]);
        VP_UNROLL
        for (ptrdiff_t i = 0; i < side; i++) rows[i] = next[i];
    }
    VP_UNROLL
    for (ptrdiff_t i = 0; i < side; i++) _mm_storeu_si128((void *)(to + i * to_step), rows[i]);
}

/* Does the whole squares, and returns their side. The rows of `from` are far apart, where the
 * processor would not fetch them by itself. */
VP_INLINE int64_t transpose_squares(char *to, ptrdiff_t to_step, const char *from,
                                    ptrdiff_t from_step, int64_t width, int64_t height,
                                    ptrdiff_t bytes)
{
    const int64_t side = 16 / bytes, ahead = side < 8 ? 8 : side;
    for (int64_t x = 0; x + side <= width; x += side) {
        for (int64_t y = 0; y + side <= height; y += side) {
            const char *square = from + x * from_step + y * bytes;
            if (y * bytes % 64 == 0 && x + ahead + side <= width)
                for (int64_t i = 0; i < side; i++)
                    __builtin_prefetch(square + (ahead + i) * from_step, 0, 2);
            transpose_square(to + y * to_step + x * bytes, to_step, square, from_step, bytes);
        }
    }
    return side;
}
#endif

static void transpose(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                      int64_t width, int64_t height, ptrdiff_t bytes)
{
    int64_t side = INT64_MAX;
#ifdef __SSE2__
    if (bytes == 1) side = transpose_squares(to, to_step, from, from_step, width, height, 1);
    if (bytes == 2) side = transpose_squares(to, to_step, from, from_step, width, height, 2);
    if (bytes == 4) side = transpose_squares(to, to_step, from, from_step, width, height, 4);
    if (bytes == 8) side = transpose_squares(to, to_step, from, from_step, width, height, 8);
#endif
    const int64_t across = width / side * side, down = height / side * side;
    /* The rest, in strips whose rows of `from` stay in the first cache. */
    for (int64_t start = 0; start < width; start += 32) {
        int64_t end = start + 32 < width ? start + 32 : width;
        for (int64_t y = end <= across ? down : 0; y < height; y++) {
            int64_t x = y < down && start < across ? across : start;
            pack(to + y * to_step + x * bytes, from + x * from_step + y * bytes, from_step, end - x,
                 bytes);
        }
    }
}

const vp_move_loops VP_LEVEL_NAME(vp_move_loops) = {pack, transpose};

/* The loops that move pixels, by their size alone. */
#include "move.h"

#include <stdlib.h>
#include <string.h>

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

typedef uint8_t piece __attribute__((vector_size(16), aligned(1), may_alias));
#define LANES_OF(T) __attribute__((vector_size(16))) T

VP_INLINE void interleave(piece a, piece b, ptrdiff_t bytes, piece both[2])
{
#define MIX(T, ...) (piece) __builtin_shufflevector((LANES_OF(T))a, (LANES_OF(T))b, __VA_ARGS__)
    if (bytes == 1) {
        both[0] = MIX(uint8_t, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        both[1] = MIX(uint8_t, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    } else if (bytes == 2) {
        both[0] = MIX(uint16_t, 0, 8, 1, 9, 2, 10, 3, 11);
        both[1] = MIX(uint16_t, 4, 12, 5, 13, 6, 14, 7, 15);
    } else if (bytes == 4) {
        both[0] = MIX(uint32_t, 0, 4, 1, 5), both[1] = MIX(uint32_t, 2, 6, 3, 7);
    } else {
        both[0] = MIX(uint64_t, 0, 2), both[1] = MIX(uint64_t, 1, 3);
    }
}

/* Interleaving a square's upper rows with its lower ones, log2(side) times, transposes it. */
VP_INLINE void transpose_square(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                                ptrdiff_t bytes)
{
    const ptrdiff_t side = 16 / bytes;
    piece rows[16], next[16];
    VP_UNROLL
    for (ptrdiff_t i = 0; i < side; i++) rows[i] = *(const piece *)(from + i * from_step);
    VP_UNROLL
    for (int round = 0; round < __builtin_ctzl((unsigned long)side); round++) {
        VP_UNROLL
        for (ptrdiff_t i = 0; i < side / 2; i++)
            interleave(rows[i], rows[i + side / 2], bytes, &next[2 * i]);
        VP_UNROLL
        for (ptrdiff_t i = 0; i < side; i++) rows[i] = next[i];
    }
    VP_UNROLL
    for (ptrdiff_t i = 0; i < side; i++) *(piece *)(to + i * to_step) = rows[i];
}

/* Does the whole squares, and returns their side. It goes along whichever rows are further apart.
 */
VP_INLINE int64_t transpose_squares(char *to, ptrdiff_t to_step, const char *from,
                                    ptrdiff_t from_step, int64_t width, int64_t height,
                                    ptrdiff_t bytes)
{
    const int64_t side = 16 / bytes, ahead = side < 8 ? 8 : side, line = 4 * side;
    if (bytes >= 4 && llabs(to_step) >= llabs(from_step)) {
        for (int64_t first = 0; first < width; first += line)
            for (int64_t y = 0; y + side <= height; y += side)
                for (int64_t x = first; x < first + line && x + side <= width; x += side)
                    transpose_square(to + y * to_step + x * bytes, to_step,
                                     from + x * from_step + y * bytes, from_step, bytes);
        return side;
    }
    for (int64_t x = 0; x + side <= width; x += side) {
        for (int64_t y = 0; y + side <= height; y += side) {
            const char *square = from + x * from_step + y * bytes;
            /* The processor would not fetch such rows by itself. */
            if (y % line == 0 && x + ahead + side <= width)
                for (int64_t i = 0; i < side; i++)
                    __builtin_prefetch(square + (ahead + i) * from_step, 0, 2);
            transpose_square(to + y * to_step + x * bytes, to_step, square, from_step, bytes);
        }
    }
    return side;
}

static void transpose(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                      int64_t width, int64_t height, ptrdiff_t bytes)
{
    int64_t side = INT64_MAX;
    if (bytes == 1) side = transpose_squares(to, to_step, from, from_step, width, height, 1);
    if (bytes == 2) side = transpose_squares(to, to_step, from, from_step, width, height, 2);
    if (bytes == 4) side = transpose_squares(to, to_step, from, from_step, width, height, 4);
    if (bytes == 8) side = transpose_squares(to, to_step, from, from_step, width, height, 8);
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

/* The inner loops of rank filters on the CPU. */
#include "ranking.h"
#include "squares.h"

/* ---- Networks ---- */

VP_INLINE vp_lanes *strip_of(char *memory, vp_operand operand, ptrdiff_t start)
{
    return (vp_lanes *)(memory + operand.offset + (start & operand.moves));
}

VP_INLINE void compare_strips(const vp_instruction *own, char *memory, ptrdiff_t start,
                              int key_bytes, bool lesser, bool greater)
{
    const vp_lanes *a = strip_of(memory, own->a, start), *b = strip_of(memory, own->b, start);
    vp_lanes *low = strip_of(memory, own->to[0], start),
             *high = strip_of(memory, own->to[1], start);
    VP_UNROLL
    for (int v = 0; v < VP_STRIP_BYTES / VP_VECTOR_BYTES; v++) {
        vp_lanes first = vp_lanes_load(a + v), second = vp_lanes_load(b + v);
        if (lesser) low[v] = vp_lanes_pick(first, second, key_bytes, false);
        if (greater) high[v] = vp_lanes_pick(first, second, key_bytes, true);
    }
}

VP_INLINE void network_strip(const vp_instruction *list, int count, char *memory, ptrdiff_t start,
                             int key_bytes)
{
    for (const vp_instruction *own = list; own < list + count; own++) {
        if (!own->needs[0])
            compare_strips(own, memory, start, key_bytes, false, true);
        else if (!own->needs[1])
            compare_strips(own, memory, start, key_bytes, true, false);
        else
            compare_strips(own, memory, start, key_bytes, true, true);
    }
}

#define NETWORK(key_bytes)                                                                         \
    static void network_##key_bytes(const vp_instruction *list, int count, char *memory,           \
                                    ptrdiff_t start)                                               \
    {                                                                                              \
        network_strip(list, count, memory, start, key_bytes);                                      \
    }                                                                                              \
    static void square_##key_bytes(const vp_square *square, const char *in, char *out)             \
    {                                                                                              \
        square_strip(square, in, out, key_bytes);                                                  \
    }
NETWORK(1)
NETWORK(2)
NETWORK(4)
NETWORK(8)

/* ---- Sorted tiles ---- */

/* For each x: the word that held its last result, and how many of its window lie in words below. */
typedef struct pivots {
    _Alignas(VP_VECTOR_BYTES) int32_t word[VP_SORTED_SIDE], below[VP_SORTED_SIDE];
} pivots;

typedef int32_t counts __attribute__((vector_size(VP_VECTOR_BYTES), aligned(4), may_alias));
enum {
    COUNT_LANES = VP_VECTOR_BYTES / sizeof(int32_t),
    BLOCK_VECTORS = VP_SORTED_BLOCK / COUNT_LANES
};

/* Moves a row of windows, so that one face leaves them and another enters. A face has `rows` rows,
 * which are `pitch` apart. */
static void slide(const vp_sorted_tile *tile, pivots *row, const int32_t *leaving,
                  const int32_t *entering, int rows, ptrdiff_t pitch)
{
    for (int x = 0; x < tile->size[0]; x += VP_SORTED_BLOCK) {
        const counts *word = (const counts *)(row->word + x);
        counts lost[BLOCK_VECTORS] = {0}, gained[BLOCK_VECTORS] = {0};
        for (ptrdiff_t start = x; start < x + rows * pitch; start += pitch)
            for (ptrdiff_t i = start; i < start + tile->window[0]; i++) {
                VP_UNROLL
                for (int v = 0; v < BLOCK_VECTORS; v++) {
                    lost[v] -= word[v] > ((const counts *)(leaving + i))[v];
                    gained[v] -= word[v] > ((const counts *)(entering + i))[v];
                }
            }
        VP_UNROLL
        for (int v = 0; v < BLOCK_VECTORS; v++)
            ((counts *)(row->below + x))[v] += gained[v] - lost[v];
    }
}

/* The place of the set bit that has `rank` others below it. */
VP_INLINE uint32_t nth_bit(uint64_t bits, int rank)
{
    uint32_t place = 0;
    VP_UNROLL
    for (uint32_t half = VP_WORD_BITS / 2; half > 0; half /= 2) {
        int lower = __builtin_popcountll(bits >> place & ((1ULL << half) - 1));
        int passes = -(rank >= lower);
        rank -= lower & passes;
        place += half & (uint32_t)passes;
    }
    return place;
}

static void select_row(const vp_sorted_tile *tile, pivots *row, int y, int z)
{
    const int *size = tile->size, rank = tile->rank;
    const ptrdiff_t lines = size[0] + size[1] + size[2];
    const ptrdiff_t y_line = size[0] + y, z_line = size[0] + size[1] + z;
    uint64_t found[VP_SORTED_SIDE];
    for (int x = 0; x < size[0]; x++) {
        int word = row->word[x], below = row->below[x];
        const uint64_t *masks = tile->masks + word * lines;
        uint64_t bits;
        if (below > rank) {
            do {
                word--, masks -= lines;
                bits = masks[x] & masks[y_line] & masks[z_line];
                below -= __builtin_popcountll(bits);
            } while (below > rank);
        } else {
            for (;; word++, masks += lines) {
                bits = masks[x] & masks[y_line] & masks[z_line];
                if (below + __builtin_popcountll(bits) > rank) break;
                below += __builtin_popcountll(bits);
            }
        }
        found[x] = bits;
        row->word[x] = word;
        row->below[x] = below;
    }
    /* Apart from the branches above, these overlap. */
    uint32_t *places = tile->places + ((ptrdiff_t)z * size[1] + y) * size[0];
    for (int x = 0; x < size[0]; x++)
        places[x] = (uint32_t)row->word[x] * VP_WORD_BITS + nth_bit(found[x], rank - row->below[x]);
}

/* The row of windows goes up and down along y, so that each step is to a neighbour. */
static void select_tile(const vp_sorted_tile *tile)
{
    const int *size = tile->size, *window = tile->window;
    const ptrdiff_t pitch = size[0] + window[0] - 1, plane = pitch * (size[1] + window[1] - 1);
    const bool is_large = (int64_t)window[0] * window[1] * window[2] > 1000;
    pivots row = {0};
    for (int z = 0, y = 0, step = 1; z < size[2]; z++, step = -step) {
        for (int i = 1;; i++, y += step) {
            if (is_large && vp_job_cancelled(tile->job)) return;
            select_row(tile, &row, y, z);
            if (i == size[1]) break;
            const int32_t *low = tile->word_of + z * plane + (step > 0 ? y : y - 1) * pitch;
            const int32_t *high = low + window[1] * pitch;
            slide(tile, &row, step > 0 ? low : high, step > 0 ? high : low, window[2], plane);
        }
        const int32_t *corner = tile->word_of + z * plane + y * pitch;
        if (z + 1 < size[2])
            slide(tile, &row, corner, corner + window[2] * plane, window[1], pitch);
    }
}

const vp_ranking VP_LEVEL_NAME(vp_ranking) = {
    {[1] = network_1, [2] = network_2, [4] = network_4, [8] = network_8},
    {[1] = square_1, [2] = square_2, [4] = square_4, [8] = square_8},
    select_tile};

/* The extremum of several rows of keys. */
#include "Filters/Rank/lanes.h"
#include "extrema.h"

enum { MOST_VECTORS = 8 };

VP_INLINE void some_vectors(char *to, const char *base, const ptrdiff_t *offsets, int count,
                            int vectors, int key_bytes, bool greatest)
{
    vp_lanes best[MOST_VECTORS];
    const vp_lanes *row = (const vp_lanes *)(base + offsets[0]);
    VP_UNROLL
    for (int v = 0; v < vectors; v++) best[v] = row[v];
    for (int i = 1; i < count; i++) {
        row = (const vp_lanes *)(base + offsets[i]);
        VP_UNROLL
        for (int v = 0; v < vectors; v++)
            best[v] = vp_lanes_pick(best[v], row[v], key_bytes, greatest);
    }
    VP_UNROLL
    for (int v = 0; v < vectors; v++) ((vp_lanes *)to)[v] = best[v];
}

VP_INLINE void whole_row(char *to, const char *base, const ptrdiff_t *offsets, int count,
                         ptrdiff_t bytes, int key_bytes, bool greatest)
{
    const ptrdiff_t vector = VP_VECTOR_BYTES;
    ptrdiff_t i = 0;
    for (; i + (MOST_VECTORS - 1) * vector < bytes; i += MOST_VECTORS * vector)
        some_vectors(to + i, base + i, offsets, count, MOST_VECTORS, key_bytes, greatest);
    for (; i + 2 * vector < bytes; i += 3 * vector)
        some_vectors(to + i, base + i, offsets, count, 3, key_bytes, greatest);
    for (; i < bytes; i += vector)
        some_vectors(to + i, base + i, offsets, count, 1, key_bytes, greatest);
}

#define EXTREMUM(name, key_bytes, greatest)                                                        \
    static void name(char *to, const char *base, const ptrdiff_t *offsets, int count,              \
                     ptrdiff_t bytes)                                                              \
    {                                                                                              \
        whole_row(to, base, offsets, count, bytes, key_bytes, greatest);                           \
    }
EXTREMUM(greatest_1, 1, true)
EXTREMUM(greatest_2, 2, true)
EXTREMUM(greatest_4, 4, true)
EXTREMUM(greatest_8, 8, true)
EXTREMUM(least_1, 1, false)
EXTREMUM(least_2, 2, false)
EXTREMUM(least_4, 4, false)
EXTREMUM(least_8, 8, false)

const vp_extrema VP_LEVEL_NAME(vp_extrema) = {
    {{[1] = greatest_1, [2] = greatest_2, [4] = greatest_4, [8] = greatest_8},
     {[1] = least_1, [2] = least_2, [4] = least_4, [8] = least_8}}};

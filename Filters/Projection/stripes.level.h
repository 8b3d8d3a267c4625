/* The loops of remove_stripes on the CPU. */
#include "Filters/Rank/lanes.h"
#include "stripes.h"

#include <string.h>

enum { COLUMNS = VP_VECTOR_BYTES / 8 }; /* are sorted side by side */
/* With this bit set an entry is an ordinary positive double, and every level can order those. */
static const vp_u64 ORDINARY = (vp_u64)1 << 61, VIEW_MASK = (1 << VP_STRIPES_VIEW_BITS) - 1;

typedef vp_u64 entries __attribute__((vector_size(VP_VECTOR_BYTES), may_alias));
typedef vp_u32 words __attribute__((vector_size(VP_VECTOR_BYTES / 2), aligned(1), may_alias));

VP_INLINE void put_in_order(entries *low, entries *high)
{
    /* NOLINTBEGIN(portability-simd-intrinsics) */
#if defined(__AVX512F__)
    const entries least = (entries)_mm512_min_pd((__m512d)*low, (__m512d)*high);
    *high ^= *low ^ least;
#elif defined(__AVX2__)
    const entries least = (entries)_mm256_min_pd((__m256d)*low, (__m256d)*high);
    *high = (entries)_mm256_max_pd((__m256d)*low, (__m256d)*high);
#elif defined(__x86_64__)
    const entries least = (entries)_mm_min_pd((__m128d)*low, (__m128d)*high);
    *high = (entries)_mm_max_pd((__m128d)*low, (__m128d)*high);
#else
    const entries least = (entries)vp_lanes_pick((vp_lanes)*low, (vp_lanes)*high, 8, false);
    *high ^= *low ^ least;
#endif
    /* NOLINTEND(portability-simd-intrinsics) */
    *low = least;
}

/* Stages for a group whose lower half starts at `lower`, and its upper half at `upper`. Entry
 * `count` stands for all past the end. */
VP_INLINE void merge_group(entries *all, int64_t count, int64_t lower, int64_t upper, int64_t gap,
                           int stages, bool mirrors, bool near_end)
{
    const int size = 1 << stages, half = size / 2;
    entries own[8], *places[8];
#pragma GCC unroll 8
    for (int i = 0; i < size; i++) {
        const int64_t place = (i < half ? lower : upper) + i * gap;
        places[i] = all + (near_end && place > count ? count : place);
        own[i] = *places[i];
    }
#pragma GCC unroll 3
    for (int stage = 0; stage < stages; stage++) {
        const int bit = half >> stage;
#pragma GCC unroll 8
        for (int i = 0; i < size; i++)
            if (!(i & bit))
                put_in_order(&own[i], &own[mirrors && stage == 0 ? size - 1 - i : i + bit]);
    }
#pragma GCC unroll 8
    for (int i = 0; i < size; i++) *places[i] = own[i];
}

/* The stages that end with entries `gap` apart. */
VP_INLINE void merge(entries *all, int64_t count, int64_t gap, int stages, bool mirrors)
{
    const int64_t block = gap << stages;
    int64_t start = 0;
    for (; start + block <= count; start += block)
        for (int64_t i = 0; i < gap; i++)
            merge_group(all, count, start + i, start + (mirrors ? gap - 1 - i : i), gap, stages,
                        mirrors, false);
    for (int64_t i = 0; i < gap && start + i < count; i++)
        merge_group(all, count, start + i, start + (mirrors ? gap - 1 - i : i), gap, stages,
                    mirrors, true);
}

static void sort(entries *all, int64_t count)
{
    all[count] = (entries){0} + (2 * ORDINARY);
    for (int level = 1; (int64_t)1 << (level - 1) < count; level++) {
        int left = (level - 1) / 3 * 3;
        if (level - left == 1) merge(all, count, (int64_t)1 << left, 1, true);
        if (level - left == 2) merge(all, count, (int64_t)1 << left, 2, true);
        if (level - left == 3) merge(all, count, (int64_t)1 << left, 3, true);
        while ((left -= 3) >= 0) merge(all, count, (int64_t)1 << left, 3, false);
    }
}

static void sort_narrow(const vp_stripes_tile *tile, int64_t first, int count)
{
    entries *all = tile->work;
    const int64_t views = tile->views, pitch = tile->pitch_bytes;
    const char *from = tile->rows + 4 * first;
    for (int64_t view = 0; view < views; view++) {
        words keys = *(const words *)(from + view * pitch);
        keys ^= (keys ^ vp_key_from_f32(NAN)) & (words)(keys > vp_key_from_f32(INFINITY));
        all[view] = __builtin_convertvector(keys, entries) << VP_STRIPES_VIEW_BITS |
                    (ORDINARY | (vp_u64)view);
    }
    sort(all, views);
    for (int lane = 0; lane < count; lane++) {
        const vp_u64 *restrict own = (const vp_u64 *)tile->work + lane;
        vp_u32 *restrict sorted = (vp_u32 *)tile->sorted + (first + lane) * tile->ranks;
        vp_u32 *restrict order = tile->order + (first + lane) * tile->ranks;
        for (int64_t rank = 0; rank < views; rank++) {
            sorted[rank] = (vp_u32)(own[rank * COLUMNS] >> VP_STRIPES_VIEW_BITS);
            order[rank] = (vp_u32)(own[rank * COLUMNS] & VIEW_MASK);
        }
    }
}

VP_INLINE vp_u64 wide_key(const vp_stripes_tile *tile, int64_t column, vp_u64 view)
{
    const vp_u64 key = ((const vp_u64 *)(tile->rows + (int64_t)view * tile->pitch_bytes))[column];
    return key > vp_key_from_f64(INFINITY) ? vp_key_from_f64(NAN) : key;
}

/* A wide key does not fit in an entry. So this sorts by its low half, and then by its high half and
 * the place that the first sort gave it. */
static void sort_wide(const vp_stripes_tile *tile, int64_t first, int count)
{
    for (int shift = 0; shift <= 32; shift += 32) {
        for (int lane = 0; lane < COLUMNS; lane++) {
            const int64_t column = first + (lane < count ? lane : 0);
            vp_u32 *order = tile->order + column * tile->ranks;
            for (int64_t place = 0; place < tile->views; place++) {
                if (shift == 0) order[place] = (vp_u32)place;
                const vp_u64 half = (vp_u32)(wide_key(tile, column, order[place]) >> shift);
                ((vp_u64 *)tile->work)[place * COLUMNS + lane] =
                    ORDINARY | half << VP_STRIPES_VIEW_BITS | (vp_u64)place;
            }
        }
        sort(tile->work, tile->views);
        for (int lane = 0; lane < count; lane++) {
            vp_u64 *own = (vp_u64 *)tile->work + lane;
            vp_u64 *sorted = (vp_u64 *)tile->sorted + (first + lane) * tile->ranks;
            vp_u32 *order = tile->order + (first + lane) * tile->ranks;
            for (int64_t rank = 0; rank < tile->views; rank++)
                own[rank * COLUMNS] = order[own[rank * COLUMNS] & VIEW_MASK];
            for (int64_t rank = 0; rank < tile->views; rank++) {
                order[rank] = (vp_u32)own[rank * COLUMNS];
                sorted[rank] = wide_key(tile, first + lane, order[rank]);
            }
        }
    }
}

/* Takes `old` out of a window that is in order, and puts `fresh` in. */
VP_INLINE void replace(vp_lanes *window, int width, vp_lanes old, vp_lanes fresh, int bytes)
{
    typedef vp_u32 narrow __attribute__((vector_size(VP_VECTOR_BYTES)));
    vp_lanes below = {0}, own = window[0];
#pragma GCC unroll 2
    for (int i = 0; i < width; i++) {
        const vp_lanes above = window[i + 1];
        const vp_lanes stays = bytes == 4 ? (vp_lanes)((narrow)own < (narrow)old)
                                          : (vp_lanes)((entries)own < (entries)old);
        const vp_lanes kept = (own & stays) | (above & ~stays);
        window[i] = vp_lanes_pick(below, vp_lanes_pick(kept, fresh, bytes, false), bytes, true);
        below = kept;
        own = above;
    }
}

/* The medians for a vector of ranks, along one component. Each replaces its window's first key. */
VP_INLINE void run_median(const vp_stripes_tile *tile, int64_t component, int64_t rank, int bytes)
{
    const int width = tile->width;
    const int64_t pixels = tile->columns / tile->step, pitch = tile->step * tile->ranks * bytes;
    char *keys = tile->sorted + (component * tile->ranks + rank) * bytes;
    vp_lanes *window = tile->work, old = ~(vp_lanes){0};
    for (int i = 0; i <= width; i++) window[i] = old;
    for (int64_t x = 0; x < pixels; x++) {
        replace(window, width, old, *(vp_lanes *)(keys + x * pitch), bytes);
        if (x < width - 1) continue;
        vp_lanes *first = (vp_lanes *)(keys + (x - width + 1) * pitch);
        old = *first;
        *first = window[width / 2];
    }
}

VP_INLINE void run(const vp_stripes_tile *tile, int bytes)
{
    for (int64_t first = 0; first < tile->columns; first += COLUMNS) {
        const int count = tile->columns - first < COLUMNS ? (int)(tile->columns - first) : COLUMNS;
        (bytes == 4 ? sort_narrow : sort_wide)(tile, first, count);
    }
    for (int64_t component = 0; component < tile->step; component++)
        for (int64_t rank = 0; rank < tile->views; rank += VP_VECTOR_BYTES / bytes)
            run_median(tile, component, rank, bytes);
    const int64_t views = tile->views, pitch = tile->pitch_bytes;
    for (int64_t column = 0; column < tile->columns - (tile->width - 1) * tile->step; column++) {
        const vp_u32 *order = tile->order + (column + tile->width / 2 * tile->step) * tile->ranks;
        const char *medians = tile->sorted + column * tile->ranks * bytes;
        char *to = tile->rows + column * bytes;
        for (int64_t rank = 0; rank < views; rank++)
            memcpy(to + order[rank] * pitch, medians + rank * bytes, (size_t)bytes);
    }
}

static void run_narrow(const vp_stripes_tile *tile)
{
    run(tile, 4);
}

static void run_wide(const vp_stripes_tile *tile)
{
    run(tile, 8);
}

const vp_stripes_loops VP_LEVEL_NAME(vp_stripes_loops) = {{[4] = run_narrow, [8] = run_wide}};

/* The loops of land.h, for one vector level and one width of level. */
#include "land.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { LANES = VP_VECTOR_BYTES / sizeof(vp_level) };
typedef vp_level lanes __attribute__((vector_size(VP_VECTOR_BYTES), aligned(4), may_alias));
typedef uint32_t words __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

VP_INLINE lanes levels_at(const vp_land *land, size_t cell)
{
    return *(const lanes *)((const vp_level *)land->levels + cell);
}

VP_INLINE lanes widen(const uint32_t *from)
{
    return __builtin_convertvector(*(const words *)from, lanes);
}

VP_INLINE void narrow(uint32_t *to, lanes values)
{
    *(words *)to = __builtin_convertvector(values, words);
}

VP_INLINE lanes splat(vp_level value)
{
    return value + (lanes){0};
}

VP_INLINE lanes choose(lanes condition, lanes yes, lanes no)
{
    return (condition & yes) | (~condition & no);
}

VP_INLINE lanes below(lanes a, lanes b)
{
    return (lanes)(a < b);
}

VP_INLINE lanes same(lanes a, lanes b)
{
    return (lanes)(a == b);
}

/* The order of pairs, by their first members and then by their second. */
VP_INLINE lanes comes_before(lanes a, lanes a_next, lanes b, lanes b_next)
{
    return below(a, b) | (same(a, b) & below(a_next, b_next));
}

VP_INLINE uint64_t bits_of(lanes condition)
{
    const bool is_narrow = sizeof(vp_level) == 4;
#if VP_VECTOR_BYTES == 64
    return is_narrow ? _mm512_movepi32_mask((__m512i)condition)
                     : _mm512_movepi64_mask((__m512i)condition);
#elif VP_VECTOR_BYTES == 32
    return (unsigned)(is_narrow ? _mm256_movemask_ps((__m256)condition)
                                : _mm256_movemask_pd((__m256d)condition));
#elif defined(__SSE2__)
    return (unsigned)(is_narrow ? _mm_movemask_ps((__m128)condition)
                                : _mm_movemask_pd((__m128d)condition));
#else
    uint64_t bits = 0;
    for (int i = 0; i < (is_narrow ? 4 : 2); i++) bits |= (condition[i] & 1) << i;
    return bits;
#endif
}

VP_INLINE lanes cells_from(size_t cell)
{
    static const uint32_t places[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return widen(places) + (vp_level)cell;
}

/* ---- Rows ---- */

VP_INLINE void copy_bits(vp_level *restrict to, const char *row, size_t count, uint32_t bytes)
{
    for (size_t i = 0; i < count; i++) to[i] = (vp_level)vp_bits_at(row + i * bytes, bytes);
}

static void read_bits(const vp_samples *image, vp_level *restrict to, const char *row, size_t count)
{
    const ptrdiff_t step = image->stride_bytes[0];
    if (step != image->bytes)
        for (size_t i = 0; i < count; i++)
            to[i] = (vp_level)vp_bits_at(row + (ptrdiff_t)i * step, image->bytes);
    else if (step == sizeof *to)
        memcpy(to, row, count * sizeof *to);
    else if (step == 1)
        copy_bits(to, row, count, 1);
    else
        copy_bits(to, row, count, 2);
}

static void load(const vp_land *land, size_t cell, const char *row, size_t count, uint64_t highest)
{
    const vp_terrain own = {land->terrain.image, .flip = land->terrain.flip};
    vp_level *restrict levels = (vp_level *)land->levels + cell;
    uint32_t *restrict sets = land->sets + cell;
    read_bits(&land->terrain.image, levels, row, count);
    for (size_t i = 0; i < count; i++) {
        vp_level level = vp_level_of(&own, levels[i]);
        bool inside = vp_bits_are_number(&own.image, levels[i]) & (level <= (vp_level)highest);
        levels[i] = inside ? level : VP_HIGHEST;
        sets[i] = inside ? VP_OPEN : VP_OUTSIDE;
    }
}

static uint64_t highest(const vp_land *land, const char *row, size_t count)
{
    enum { AT_ONCE = 256 };
    const vp_terrain *terrain = &land->terrain;
    vp_level bits[AT_ONCE], most = 0;
    for (size_t done = 0; done < count; done += AT_ONCE) {
        size_t some = count - done < AT_ONCE ? count - done : AT_ONCE;
        read_bits(&terrain->image, bits, row + (ptrdiff_t)done * terrain->image.stride_bytes[0],
                  some);
        for (size_t i = 0; i < some; i++) {
            vp_level level = vp_level_of(terrain, bits[i]) &
                             -(vp_level)vp_bits_are_number(&terrain->image, bits[i]);
            most = level > most ? level : most;
        }
    }
    return most;
}

/* ---- Blocks ---- */

static uint64_t equal(const uint32_t *cells, uint32_t value)
{
    uint64_t found = 0;
    for (size_t i = 0; i < VP_BLOCK_CELLS; i += LANES)
        found |= bits_of(same(widen(cells + i), splat(value))) << i;
    return found;
}

/* On a plateau a cell goes to an earlier one, so that the links form no ring. */
static uint64_t descend(const vp_land *land, size_t cell)
{
    const vp_terrain *terrain = &land->terrain;
    uint64_t pits = 0;
    for (size_t i = 0, at = cell; i < VP_BLOCK_CELLS; i += LANES, at += LANES) {
        lanes sets = widen(land->sets + at), open = same(sets, splat(VP_OPEN));
        if (!bits_of(open)) continue;
        /* Just under the highest level, so that no link leads outside. */
        lanes own = levels_at(land, at), best = own + same(own, splat(VP_HIGHEST)), step = {0};
        for (uint32_t k = 0; k < terrain->neighbours; k++) {
            int64_t offset = terrain->offsets[k];
            lanes level = levels_at(land, at + (size_t)offset);
            lanes wins = offset < 0 ? ~below(best, level) : below(level, best);
            best = choose(wins, level, best);
            step = choose(wins, splat((vp_level)offset), step);
        }
        if (terrain->drains) {
            lanes drains = open & below(best, own);
            narrow(land->sets + at, choose(drains, splat(VP_DRAINED), sets));
            open &= ~drains;
        }
        if (bits_of(open)) narrow(land->links + at, cells_from(at) + step);
        pits |= bits_of(open & same(step, splat(0))) << i;
    }
    return pits;
}

static uint64_t passes(const vp_land *land, size_t cell, uint64_t *levels, uint32_t *targets)
{
    const vp_terrain *terrain = &land->terrain;
    uint64_t found = 0;
    for (size_t i = 0, at = cell; i < VP_BLOCK_CELLS; i += LANES, at += LANES) {
        lanes basin = widen(land->sets + at), target = splat(VP_OUTSIDE);
        lanes settled = same(basin, splat(VP_DRAINED)) | same(basin, target);
        if (!bits_of(~settled)) continue;
        lanes own = levels_at(land, at), best = splat(VP_HIGHEST);
        for (uint32_t k = 0; k < terrain->neighbours; k++) {
            size_t other = at + (size_t)terrain->offsets[k];
            lanes level = levels_at(land, other), beyond = widen(land->sets + other);
            level = choose(below(level, own), own, level);
            lanes wins = comes_before(level, beyond, best, target) & ~same(beyond, basin);
            best = choose(wins, level, best);
            target = choose(wins, beyond, target);
        }
        vp_level plain[LANES];
        memcpy(plain, &best, sizeof plain);
        for (size_t k = 0; k < LANES; k++) levels[i + k] = plain[k];
        narrow(targets + i, target);
        found |= bits_of(~(settled | same(target, splat(VP_OUTSIDE)))) << i;
    }
    return found;
}

static uint64_t has_lower(const vp_land *land, size_t cell)
{
    const vp_terrain *terrain = &land->terrain;
    uint64_t found = 0;
    for (size_t i = 0, at = cell; i < VP_BLOCK_CELLS; i += LANES, at += LANES) {
        lanes own = levels_at(land, at), lower = {0};
        for (uint32_t k = 0; k < terrain->neighbours; k++)
            lower |= below(levels_at(land, at + (size_t)terrain->offsets[k]), own);
        found |= bits_of(lower) << i;
    }
    return found;
}

static uint64_t first_step(const vp_land *land, size_t cell)
{
    const vp_terrain *terrain = &land->terrain;
    uint64_t found = 0;
    for (size_t i = 0, at = cell; i < VP_BLOCK_CELLS; i += LANES, at += LANES) {
        lanes open = same(widen(land->sets + at), splat(VP_OPEN));
        if (!bits_of(open)) continue;
        lanes own = levels_at(land, at), touches = {0};
        for (uint32_t k = 0; k < terrain->neighbours; k++) {
            size_t other = at + (size_t)terrain->offsets[k];
            touches |= same((levels_at(land, other) ^ own) | widen(land->sets + other), splat(0));
        }
        found |= bits_of(open & touches) << i;
    }
    return found;
}

static void upstream(const vp_land *land, size_t cell)
{
    const vp_terrain *terrain = &land->terrain;
    for (size_t at = cell; at < cell + VP_BLOCK_CELLS; at += LANES) {
        lanes best = levels_at(land, at), fewest = widen(land->sets + at), step = {0};
        for (uint32_t k = 0; k < terrain->neighbours; k++) {
            size_t other = at + (size_t)terrain->offsets[k];
            lanes level = levels_at(land, other), steps = widen(land->sets + other);
            lanes wins = comes_before(level, steps, best, fewest);
            best = choose(wins, level, best);
            fewest = choose(wins, steps, fewest);
            step = choose(wins, splat((vp_level)terrain->offsets[k]), step);
        }
        narrow(land->links + at, cells_from(at) + step);
    }
}

#define LOOPS load, highest, equal, descend, passes, has_lower, first_step, upstream

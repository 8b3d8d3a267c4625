/* Finds which runs of two rows touch, 32 pixels at a time. C11 and OpenCL C at once.
 *
 * A run is a stretch of the mask along x, however many words it spans. Runs are numbered in raster
 * order, so a pixel's run follows from counting the starts up to it.
 *
 * A row is joined to the row before it, to the one behind it in the slice before and, with full
 * connectivity, to that one's two neighbours. Most of those joins are implied by others:
 *   - the join behind, where both rows before these two have the pixel;
 *   - a diagonal join, where either of the two rows that lie between has it. */
#ifndef VP_FILTERS_FLOOD_TOUCH_H
#define VP_FILTERS_FLOOD_TOUCH_H

#ifdef __OPENCL_VERSION__
#define vp_count_bits(bits) popcount(bits)
#else
#include <voxpipe/kernel/types.h>
#define vp_count_bits(bits) ((vp_u32)__builtin_popcount(bits))
#endif

typedef struct vp_word {
    vp_u32 mask;
    vp_u32 carry;  /* 1 if the row's pixel before these is in the mask */
    vp_u32 before; /* how many runs start before it */
} vp_word;

VP_INLINE vp_u32 vp_word_starts(vp_word word)
{
    return word.mask & ~(word.mask << 1 | word.carry);
}

/* The next word of the row. The first one follows {0, 0, the number of its first run}. */
VP_INLINE vp_word vp_word_after(vp_word word, vp_u32 mask)
{
    vp_word next = {mask, word.mask >> 31, word.before + vp_count_bits(vp_word_starts(word))};
    return next;
}

/* The last run to start at or before the lowest of `bits`. */
VP_INLINE vp_u32 vp_word_run(vp_word word, vp_u32 bits)
{
    return word.before + vp_count_bits(vp_word_starts(word) & (bits ^ (bits - 1))) - 1;
}

/* The run of its lowest pixel in the mask. */
VP_INLINE vp_u32 vp_word_first_run(vp_word word)
{
    return word.before - (word.mask & word.carry);
}

/* Without the lowest stretch of ones. */
VP_INLINE vp_u32 vp_later_runs(vp_u32 bits)
{
    return bits & (bits + (bits & -bits));
}

/* A bit for each pair of runs that touch, where the later of them starts. */
VP_INLINE vp_u32 vp_word_contacts(vp_word a, vp_word b, bool full)
{
    vp_u32 near_a = full ? a.mask | a.mask << 1 | a.carry : a.mask;
    vp_u32 near_b = full ? b.mask | b.mask << 1 | b.carry : b.mask;
    return (vp_word_starts(a) & near_b) | (vp_word_starts(b) & near_a);
}

#endif

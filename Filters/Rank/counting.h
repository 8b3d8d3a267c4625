/* Ranks of bytes on the CPU by Perreault and Hébert's method: a histogram for each column of the
 * window, whose sum slides along the row. A key has a coarse and a fine digit of four bits each,
 * and the fine counts are summed only for the coarse digit that holds the result. */
#ifndef VP_FILTERS_RANK_COUNTING_H
#define VP_FILTERS_RANK_COUNTING_H

#include "Filters/level.h"

enum { VP_DIGITS = 16 };

/* For each digit, how many keys have that or a lesser one. */
typedef uint16_t vp_counts __attribute__((vector_size(2 * VP_DIGITS), aligned(2 * VP_DIGITS)));

typedef struct vp_columns {
    /* `pitch` for the coarse digits, and then as many for the fine ones under each of those. */
    vp_counts *counts;
    ptrdiff_t count, pitch;
    ptrdiff_t step; /* from key to key in a row */
    int window, rank;
} vp_columns;

typedef struct vp_counting {
    /* Each column gains a key, and loses one unless `leaving` is NULL. */
    void (*exchange)(const vp_columns *columns, const uint8_t *entering, const uint8_t *leaving);
    /* Gives a result for each place of the window among the columns. */
    void (*select)(const vp_columns *columns, uint8_t *results);
} vp_counting;

VP_DECLARE_LEVELS(vp_counting, vp_counting);

#endif

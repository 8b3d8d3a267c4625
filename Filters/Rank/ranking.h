/* The inner loops of rank filters on the CPU. */
#ifndef VP_FILTERS_RANK_RANKING_H
#define VP_FILTERS_RANK_RANKING_H

#include "Filters/level.h"

/* A network runs on this many bytes of a row at a time. */
enum { VP_STRIP_BYTES = 256 };

/* Where a value lies in a worker's memory: in a slot that holds one strip, or in a whole row, for
 * which `moves` has all its bits set. */
typedef struct vp_operand {
    uint32_t offset, moves;
} vp_operand;

typedef struct vp_instruction {
    vp_operand a, b, to[2];
    bool needs[2]; /* the lesser and the greater */
} vp_instruction;

/* Works on the strip that begins `start` bytes into the rows. */
typedef void vp_network_function(const vp_instruction *list, int count, char *memory,
                                 ptrdiff_t start);

/* The median of a square of 3 or 5 pixels, for an even number of rows. */
typedef struct vp_square {
    int side, rows;
    ptrdiff_t pitch, step; /* the bytes from row to row, and from pixel to pixel */
} vp_square;

typedef void vp_square_function(const vp_square *square, const char *in, char *out);

/* A sorted tile has at most VP_SORTED_SIDE results along an axis. Its rows are worked on in blocks
 * of VP_SORTED_BLOCK, and so are read past their ends. */
enum { VP_SORTED_SIDE = 128, VP_SORTED_BLOCK = 16, VP_WORD_BITS = 64 };

/* A tile whose samples are in order. Bit b of word w stands for the one at place 64w + b. */
typedef struct vp_sorted_tile {
    int size[3], window[3], rank;
    const int32_t *word_of; /* for each sample of the tile and its halo, with x fastest */
    /* For each word, one for each x, then each y and each z of the results: the samples that the
     * windows with that coordinate span. */
    const uint64_t *masks;
    uint32_t *places;  /* gets each result's place in the order, with x fastest */
    const vp_job *job; /* if it is cancelled, some places may be left unset */
} vp_sorted_tile;

typedef struct vp_ranking {
    vp_network_function *network[sizeof(uint64_t) + 1]; /* by a key's bytes */
    vp_square_function *square[sizeof(uint64_t) + 1];
    void (*select)(const vp_sorted_tile *tile);
} vp_ranking;

VP_DECLARE_LEVELS(vp_ranking, vp_ranking);

#endif

/* Finds the connected sets of a whole image of words on the host, for floods and for labels.
 *
 * A volume is one component of one time point, and its rows are cut into slabs. A thread unites a
 * slab's runs (see touch.h) into pieces, which it numbers in raster order. Then the threads unite
 * the pieces where slabs meet. A set's root is always its lowest member, and so has its first
 * pixel, however the slabs were cut.
 *
 * Every stage goes through the tables from front to back, so they may be in temporary files. */
#ifndef VP_FILTERS_FLOOD_RUNS_H
#define VP_FILTERS_FLOOD_RUNS_H

#include "Core/image.h"
#include "Filters/level.h"
#include "touch.h"
#include "words.h"

/* The numbers, through all volumes, of its first run and its first piece. */
typedef struct vp_slab {
    uint64_t runs, pieces;
} vp_slab;

/* A row's runs, by their numbers within its slab. */
typedef struct vp_row_runs {
    uint32_t first, count;
} vp_row_runs;

enum { VP_RUNS_IMAGES = 5 };

/* Rows and slabs are numbered through all volumes. */
typedef struct vp_runs {
    vp_filter *filter;
    bool full, per_slice;
    const struct vp_unite_loops *loops;
    vp_view words;
    int64_t volume_rows, slab_rows, volume_slabs, slab_count;
    vp_slab *slabs; /* with one more, for the totals */
    vp_row_runs *rows;
    uint32_t *run_pieces; /* each run's parent, and then its piece, within its slab */
    uint64_t *parents;    /* of the pieces. Piece 0 has no runs: it stands for all seeds */
    vp_image *images[VP_RUNS_IMAGES]; /* these hold the words and the tables */
    int image_count;
} vp_runs;

/* Between two of the filter's passes. `runs` starts with its first three members; free it even if
 * this fails. */
vp_status vp_runs_unite(vp_runs *runs, vp_image *words, vp_intent intent);
/* For long loops over the tables: lets go of the pages of temporary files, and fails if the update
 * has been cancelled. Any thread. */
vp_status vp_runs_pause(const vp_runs *runs);
/* Leaves zeros. */
void vp_runs_free(vp_runs *runs);

/* A row's first word. The words are packed, with their components interleaved. */
static inline uint64_t *vp_runs_words(const vp_runs *runs, int64_t volume, int64_t row)
{
    const int components = runs->words.components;
    uint64_t *first = vp_view_at(&runs->words, 0, 0, 0, volume / components);
    return first + row * runs->words.region.size[0] * components + volume % components;
}

/* The last of the `count` words that follow `word`. */
static inline vp_word vp_word_skip(vp_word word, const uint64_t *words, ptrdiff_t count,
                                   ptrdiff_t step)
{
    for (ptrdiff_t i = 0; i < count; i++) word = vp_word_after(word, (uint32_t)words[i * step]);
    return word;
}

/* unite.level.h: the stages, in order. */
typedef void vp_slab_work(const vp_runs *runs, int64_t slab);

typedef struct vp_unite_loops {
    /* These two leave the slab's own count in its vp_slab. */
    vp_slab_work *count_runs, *find_pieces;
    vp_slab_work *join_pieces; /* with those of earlier slabs */
    vp_slab_work *join_seeds, *harvest;
} vp_unite_loops;

VP_DECLARE_LEVELS(vp_unite_loops, vp_unite_loops);

#endif

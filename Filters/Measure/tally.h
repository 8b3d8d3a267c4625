/* A tally: one scan that counts the first input's samples by their sort keys, or finds the least
 * and greatest key. All of it is integer work, so no device or split changes the outcome. */
#ifndef VP_FILTERS_MEASURE_TALLY_H
#define VP_FILTERS_MEASURE_TALLY_H

#include "Filters/Measure/keys.h"

#include <pthread.h>

/* tally.cl has these too. */
typedef enum vp_tally_mode {
    VP_TALLY_RANGE = 0,
    /* Each start has 2^bits counters, each for 2^shift keys. Keys between them are left out. */
    VP_TALLY_DIGITS = 1,
    /* Counter c is for the keys from starts[c] up to the next start. The first start is 0. */
    VP_TALLY_SEARCH = 2,
    /* The same, where vp_tally_guess() always gives the counter or the one after it. */
    VP_TALLY_GUESS = 3
} vp_tally_mode;

typedef struct vp_tally_rule {
    vp_tally_mode mode;
    vp_type type;
    int mask;               /* the number of an input whose zeros are left out, or 0 */
    uint64_t least, most;   /* other keys are left out */
    const uint64_t *starts; /* ascending; the caller keeps them until the tally ends */
    uint32_t start_count, counters;
    int shift, bits;
    double origin, scale; /* an f32 input rounds them to floats */
} vp_tally_rule;

typedef struct vp_tally {
    vp_tally_rule rule;
    uint64_t *counts;         /* NULL unless the tally has started */
    uint64_t lowest, highest; /* crossed if there was no key */
    size_t from, to;          /* a scan has left the counts outside these at 0 */

    /* Private to tally*.c. */
    void *packed_starts;         /* of 32 bits, unless the keys have 64 */
    pthread_mutex_t lock;        /* guards the outcome and the sheets */
    struct vp_tally_sheet *idle; /* the host's partial counts, which last from job to job */
} vp_tally;

typedef struct vp_occurrence {
    uint64_t key, times;
} vp_occurrence;

/* Call it from `next_pass`, on zeros or an earlier tally, which it frees. */
vp_status vp_tally_start(vp_tally *tally, const vp_tally_rule *rule);
/* The `generate` hook's work. */
vp_status vp_tally_scan(vp_job *job, vp_tally *tally, const vp_region *region);
/* Completes the outcome, after the last job. */
void vp_tally_end(vp_tally *tally);
/* If the filter's pipeline has ranks, ends the tally and takes in theirs. From `next_pass`. */
vp_status vp_tally_merge(vp_tally *tally, const vp_filter *filter);
/* In place of the scan, for when all the keys are known. They are in ascending order. */
void vp_tally_replay(vp_tally *tally, const vp_occurrence *keys, size_t count);
/* Leaves zeros. */
void vp_tally_free(vp_tally *tally);

/* The counter of a key, or `counters` if it is left out. */
uint32_t vp_tally_counter(const vp_tally_rule *rule, uint64_t key);

/* It never falls as the value rises, and a NaN gets the `last` counter. */
#define VP_DEFINE_GUESS(F)                                                                         \
    VP_INLINE int32_t vp_tally_guess_##F(vp_##F value, vp_##F origin, vp_##F scale, vp_##F last)   \
    {                                                                                              \
        vp_##F place = (value - origin) * scale + (vp_##F)1.5;                                     \
        place = place < last ? place : last;                                                       \
        return (int32_t)(place > 0 ? place : 0);                                                   \
    }
VP_DEFINE_GUESS(f32)
VP_DEFINE_GUESS(f64)

/* The two halves of vp_tally_scan(). */
vp_status vp_tally_on_host(vp_job *job, vp_tally *tally, const vp_region *region);
vp_status vp_tally_on_device(vp_job *job, vp_tally *tally, const vp_region *region);
/* For them, on any thread. */
void vp_tally_add(vp_tally *tally, const uint32_t *counts, size_t first, size_t count);
void vp_tally_widen(vp_tally *tally, uint64_t lowest, uint64_t highest);

#endif

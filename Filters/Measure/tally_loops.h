/* A tally's inner loops on the CPU. Each takes a chunk of samples one stage further. */
#ifndef VP_FILTERS_MEASURE_TALLY_LOOPS_H
#define VP_FILTERS_MEASURE_TALLY_LOOPS_H

#include "Filters/Measure/tally.h"
#include "Filters/level.h"

enum { VP_TALLY_CHUNK = 512, VP_TALLY_WAYS = 4 };

typedef struct vp_tally_chunk {
    _Alignas(64) union {
        uint32_t u32[VP_TALLY_CHUNK];
        uint64_t u64[VP_TALLY_CHUNK];
    } keys;
    int32_t counters[VP_TALLY_CHUNK];
    const uint8_t *mask; /* NULL, or 0 for each sample that is left out */
    const void *samples;
    int count;
    uint64_t lowest, highest; /* of the chunks so far */
} vp_tally_chunk;

typedef void vp_tally_stage(vp_tally_chunk *chunk, const vp_tally *tally);

typedef struct vp_tally_loops {
    /* By the pixel type. A `guess` finds the counters of VP_TALLY_GUESS. */
    vp_tally_stage *load[VP_F64 + 1], *guess[VP_F64 + 1];
    /* For keys of up to 32 bits, and of 64. */
    vp_tally_stage *range[2], *digits[2];
    /* Neighbours go to different ways, so that equal ones need not wait for each other. Ways may
     * coincide. Meanwhile it fetches the samples of the chunk after the next. */
    void (*count)(const vp_tally_chunk *chunk, uint32_t *const ways[VP_TALLY_WAYS],
                  int sample_bytes);
    /* For a whole row without a mask, by the pixel type; NULL where the stages must do it. `span`
     * widens a range of keys, and `occur` has a counter for every key. */
    void (*span[VP_F64 + 1])(const void *row, int64_t count, const vp_tally_rule *rule,
                             uint64_t *lowest, uint64_t *highest);
    void (*occur[VP_F64 + 1])(const void *row, int64_t count, uint32_t *const ways[VP_TALLY_WAYS]);
} vp_tally_loops;

VP_DECLARE_LEVELS(vp_tally_loops, vp_tally_loops);

#endif

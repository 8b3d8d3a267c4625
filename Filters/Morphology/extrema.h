/* The one inner loop of morphology on the CPU. */
#ifndef VP_FILTERS_MORPHOLOGY_EXTREMA_H
#define VP_FILTERS_MORPHOLOGY_EXTREMA_H

#include "Filters/Rank/keys.h"
#include "Filters/level.h"
#include "stage.h"

/* Sets a row of keys to the extremum of `count` rows, which begin `offsets` bytes after `base`.
 * It works forwards in whole vectors, so `to` may be a row that no other begins shortly before. */
typedef void vp_extremum_function(char *to, const char *base, const ptrdiff_t *offsets, int count,
                                  ptrdiff_t bytes);

typedef struct vp_extrema {
    vp_extremum_function *of[2][sizeof(uint64_t) + 1]; /* [erodes][a key's bytes] */
} vp_extrema;

VP_DECLARE_LEVELS(vp_extrema, vp_extrema);

/* Surrounds the input with the key that never wins. */
static inline vp_status vp_extrema_open(vp_job *job, const vp_stage_plan *stage, vp_keys *keys,
                                        vp_extremum_function **extremum)
{
    vp_status status = vp_keys_open(job, VP_BORDER_CONSTANT, stage->erodes ? UINT64_MAX : 0, keys);
    if (status != VP_OK) return status;
    *extremum = VP_FOR_JOB(vp_extrema, job)->of[stage->erodes][keys->sample_bytes];
    if (stage->is_turned) vp_keys_turn(keys);
    return VP_OK;
}

#endif

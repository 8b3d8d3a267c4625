/* A shortcut for maxima without a height or a mask, on the CPU. Only a pixel that is the greatest
 * of its box can be marked, and it is unless the box holds its equal. Such ties are settled by
 * walking their plateaus, as long as those are few and small. */
#ifndef VP_FILTERS_WATERSHED_SUMMITS_H
#define VP_FILTERS_WATERSHED_SUMMITS_H

#include "Filters/level.h"

enum { VP_SUMMIT_COMPONENTS = 4 }; /* at most */

/* For one pixel type. All of them pass over NaNs. */
typedef struct vp_summit_loops {
    /* The greatest of `rows` rows, sample by sample. */
    void (*greatest)(void *to, const char *from, ptrdiff_t pitch_bytes, int64_t rows,
                     int64_t count);
    /* Lowers `least` to the least of some pixels, component by component. */
    void (*lower)(float *least, int components, const void *from, int64_t pixels);
    /* 1 for each sample that equals its `greatest` and is at least `floor`; otherwise 0. */
    void (*mark)(uint8_t *to, const void *from, const void *greatest, int64_t count, float floor);
} vp_summit_loops;

typedef struct vp_summit_types {
    vp_summit_loops of[VP_F64 + 1]; /* each that has any is exact in a float */
} vp_summit_types;
VP_DECLARE_LEVELS(vp_summit_types, vp_summit_types);

/* A radius of 0 means no neighbours along that axis. Unless it sets *is_done, the result is rubbish
 * and the general method must make it. */
vp_status vp_mark_summits(vp_job *job, const uint32_t radius[3], double lower, bool *is_done);

#endif

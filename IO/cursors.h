/* Book-keeping for decoders that only go forwards. A reader keeps several of them on one stream, so
 * that each of the sweeps that overlapping regions or planar components make finds one where it
 * left off. */
#ifndef VP_IO_CURSORS_H
#define VP_IO_CURSORS_H

#include <stdint.h>

enum { VP_CURSOR_COUNT = 64 };

/* Start from {0}. The decoders themselves are the owner's, in an array with the same slots. */
typedef struct vp_cursors {
    uint64_t position[VP_CURSOR_COUNT];
    uint64_t used[VP_CURSOR_COUNT]; /* when, by `clock`; 0 for an empty slot */
    uint64_t clock;
} vp_cursors;

/* The slot that is at `position` or least far before it; -1 if there is none. */
static inline int vp_cursors_nearest(const vp_cursors *cursors, uint64_t position)
{
    int best = -1;
    for (int slot = 0; slot < VP_CURSOR_COUNT; slot++)
        if (cursors->used[slot] && cursors->position[slot] <= position &&
            (best < 0 || cursors->position[slot] > cursors->position[best]))
            best = slot;
    return best;
}

/* An empty slot, or else the one that has been idle for longest. */
static inline int vp_cursors_spare(const vp_cursors *cursors)
{
    int best = 0;
    for (int slot = 1; slot < VP_CURSOR_COUNT; slot++)
        if (cursors->used[slot] < cursors->used[best]) best = slot;
    return best;
}

static inline void vp_cursors_move(vp_cursors *cursors, int slot, uint64_t position)
{
    cursors->position[slot] = position;
    cursors->used[slot] = ++cursors->clock;
}

#endif

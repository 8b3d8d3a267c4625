/* Host memory for an image that is made and used from front to back. It has addresses for all of
 * the image but pages only for a moving stretch, and the pages that fall behind go round to the
 * front. So nothing is copied, and the pixels stay where a plain view expects them. */
#ifndef VP_CORE_SCROLL_H
#define VP_CORE_SCROLL_H

#include "Core/pool.h"

typedef struct vp_scroll {
    char *base;
    size_t chunk_bytes; /* 0 if this is not a scroll */
    /* In chunks: those before `first` are gone, and those before `end` have pages. */
    size_t first, end, count;
} vp_scroll;

/* The step in which a stretch of about that length moves. It costs up to two more of them. */
size_t vp_scroll_chunk_bytes(double stretch_bytes);
/* Gives pages, counted against the pool, to the bytes from `from` up to `to` of `all`. Those
 * before `from` are lost for good. */
vp_status vp_scroll_to(vp_scroll *scroll, vp_pool *pool, size_t all, size_t from, size_t to);
void vp_scroll_free(vp_scroll *scroll, vp_pool *pool);

#endif

/* Arrays that grow an item at a time. */
#ifndef VP_CORE_GROW_H
#define VP_CORE_GROW_H

#include <stdlib.h>

/* Makes room for one more than `count` items. On failure it gives NULL, and `items` stays valid. */
static inline void *vp_grow(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count < *capacity) return items;
    void *grown = reallocarray(items, 2 * count + 1, item_bytes);
    if (grown) *capacity = 2 * count + 1;
    return grown;
}

#endif

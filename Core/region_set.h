/* A set of pixels, as disjoint regions. Start from {0} and free() `regions`. */
#ifndef VP_CORE_REGION_SET_H
#define VP_CORE_REGION_SET_H

#include <voxpipe/voxpipe.h>

typedef struct vp_region_set {
    vp_region *regions;
    size_t count, capacity;
} vp_region_set;

/* Both leave the set as it was if memory runs out. */
vp_status vp_region_set_add(vp_region_set *set, const vp_region *region);
vp_status vp_region_set_remove(vp_region_set *set, const vp_region *region);
/* Grows the set into the one region that contains it all. */
void vp_region_set_simplify(vp_region_set *set);

#endif

/* A set of pixels, as disjoint regions. */
#include "Core/region_set.h"

#include "Core/error.h"
#include "Core/geometry.h"

#include <stdlib.h>

/* Leaves room for one more region. */
vp_status vp_region_set_remove(vp_region_set *set, const vp_region *region)
{
    vp_region both, rest[8];
    size_t needed = set->count + 1;
    for (size_t i = 0; i < set->count; i++)
        if (vp_region_intersect(&set->regions[i], region, &both)) needed += 8;
    if (needed > set->capacity) {
        vp_region *grown = realloc(set->regions, 2 * needed * sizeof *grown);
        if (!grown) return vp_fail_memory();
        set->regions = grown;
        set->capacity = 2 * needed;
    }
    /* Backwards, so that what is moved into a gap has been dealt with. */
    for (size_t i = set->count; i-- > 0;) {
        int count = vp_region_subtract(&set->regions[i], region, rest);
        for (int k = 0; k < count; k++) set->regions[set->count++] = rest[k];
        set->regions[i] = set->regions[--set->count];
    }
    return VP_OK;
}

vp_status vp_region_set_add(vp_region_set *set, const vp_region *region)
{
    for (size_t i = 0; i < set->count; i++)
        if (vp_region_contains(&set->regions[i], region)) return VP_OK;
    vp_status status = vp_region_set_remove(set, region);
    if (status == VP_OK) set->regions[set->count++] = *region;
    return status;
}

void vp_region_set_simplify(vp_region_set *set)
{
    for (; set->count > 1; set->count--)
        set->regions[0] = vp_region_hull(&set->regions[0], &set->regions[set->count - 1]);
}

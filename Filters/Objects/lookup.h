/* A lookup: a number for each label at each time point, on the host and on devices. */
#ifndef VP_FILTERS_OBJECTS_LOOKUP_H
#define VP_FILTERS_OBJECTS_LOOKUP_H

#include "Filters/Objects/inventory.h"

#include <voxpipe/opencl.h>

/* One time point's. Labels count from `first`, wrapping round, so signed ones ascend too. */
typedef struct vp_label_map {
    uint64_t first;
    size_t count;
    uint64_t *offsets; /* ascending; NULL if they are 0, 1, 2 and so on */
    uint32_t *values;
} vp_label_map;

/* Zeros are an empty one, which gives 0 for everything. */
typedef struct vp_lookup {
    vp_label_map *maps;
    int64_t times;
    size_t longest; /* the greatest `count` */
} vp_lookup;

/* Fills an empty lookup with the `value` of each object of an inventory that has ended. Free it
 * after a failure too. */
vp_status vp_lookup_make(vp_lookup *lookup, const vp_inventory *inventory);
/* Leaves zeros. */
void vp_lookup_free(vp_lookup *lookup);

static inline const vp_label_map *vp_lookup_at(const vp_lookup *lookup, int64_t time)
{
    static const vp_label_map none;
    return time < lookup->times ? &lookup->maps[time] : &none;
}

static inline uint32_t vp_look_up(const vp_label_map *map, uint64_t label)
{
    const uint64_t offset = label - map->first;
    if (!map->offsets) return offset < map->count ? map->values[offset] : 0;
    size_t found = 0;
    for (size_t left = map->count; left > 1; left -= left / 2)
        found += map->offsets[found + left / 2] <= offset ? left / 2 : 0;
    return map->offsets[found] == offset ? map->values[found] : 0;
}

/* What lookup.cl needs. */
typedef struct vp_device_lookup {
    vp_lookup_slice slice;
    vp_scratch *offsets, *values;
} vp_device_lookup;

/* Calls `work` with each time point of `region` and each slice of its map, on the job's device.
 * There is one slice unless memory is short. Every possible label is in just one of them. */
typedef vp_status vp_slice_work(void *user, const vp_region *frame, const vp_device_lookup *held);
vp_status vp_lookup_each_slice(vp_job *job, const vp_lookup *lookup, const vp_region *region,
                               vp_slice_work *work, void *user);

/* The bytes that the job's device has to spare. */
size_t vp_spare_bytes(const vp_job *job);

#endif

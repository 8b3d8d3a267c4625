/* An inventory: one scan that finds every object of a label image, with its size and box and, if
 * asked, its moments and intensities. It is all integer sums, so no device or split changes it.
 *
 * A thread or a device adds up a part of the image by itself, and hands its partial sums in to a
 * table on the host. That table grows with the objects and not with the pixels; like the table that
 * is published from it, it does not count against the budget. */
#ifndef VP_FILTERS_OBJECTS_INVENTORY_H
#define VP_FILTERS_OBJECTS_INVENTORY_H

#include "Filters/Objects/partial.h"

#include <stdatomic.h>
#include <voxpipe/filter.h>

__extension__ typedef unsigned __int128 vp_u128;
__extension__ typedef __int128 vp_i128;

/* A label at one time point. */
typedef struct vp_object {
    uint64_t label, count;
    uint32_t low[3], high[3];
    uint32_t time;
    uint32_t value; /* 0, for the filter to set: see vp_lookup_make() */
} vp_object;

/* What an object is the start of from VP_DETAIL_MOMENTS on. Only VP_DETAIL_LEVELS has `levels`. */
typedef struct vp_measured {
    vp_object object;
    vp_u128 products[6]; /* as in vp_partial, but in the whole image's coordinates */
    uint64_t sums[3];
    vp_levels levels;
} vp_measured;

typedef struct vp_listed {
    uint64_t key; /* by which it was last sorted */
    vp_object *object;
} vp_listed;

typedef struct vp_inventory {
    /* After vp_inventory_end(): by time, and then by label. */
    vp_listed *list;
    size_t count;

    /* Private to inventory*.c. */
    int detail;
    size_t record_bytes;
    const struct vp_lookup *shifts;
    struct vp_shard *shards;
    _Atomic(struct vp_reserve *) reserves;
    atomic_size_t most_found; /* by one launch, as a guess for the next */
} vp_inventory;

/* For `inform`: refuses a first input that an inventory cannot take. */
vp_status vp_inventory_check(const vp_filter *filter, int detail);

/* Call it from `next_pass`, on zeros or an earlier inventory, which it frees. The intensities are
 * input 1. `shifts` may be empty, and must last until the end. */
vp_status vp_inventory_start(vp_inventory *inventory, int detail, const struct vp_lookup *shifts);
/* The `generate` hook's work. */
vp_status vp_inventory_scan(vp_job *job, vp_inventory *inventory, const vp_region *region);
/* Makes the list, after the last job. */
vp_status vp_inventory_end(const vp_filter *filter, vp_inventory *inventory);
/* Leaves zeros. */
void vp_inventory_free(vp_inventory *inventory);

/* Sorts by time and then by `key`, which it overwrites. Equal ones stay in their order. */
vp_status vp_sort_objects(const vp_filter *filter, vp_listed *list, size_t count);
/* vp_job_parallel() for `next_pass`. */
vp_status vp_objects_parallel(const vp_filter *filter, size_t count, vp_work_callback *work,
                              void *user);

/* The two halves of vp_inventory_scan(). */
vp_status vp_inventory_on_host(vp_job *job, vp_inventory *inventory, const vp_region *region);
vp_status vp_inventory_on_device(vp_job *job, vp_inventory *inventory, const vp_region *region);
/* For them, on any thread. */
vp_status vp_inventory_add(vp_inventory *inventory, const int64_t corner[4],
                           const vp_partial *partial);
/* The same without a search, for objects that are seen whole. Each of the `count` reserved records
 * must be put. */
vp_status vp_inventory_reserve(vp_inventory *inventory, size_t count, vp_object **records);
void vp_inventory_put(const vp_inventory *inventory, vp_object *records, size_t number,
                      const int64_t corner[4], const vp_partial *partial);
vp_status vp_fail_label(const int64_t pixel[4]);

/* Adds to a number of two words, and returns the carry. */
static inline uint64_t vp_add_long(uint64_t words[2], vp_u128 more)
{
    const vp_u128 sum = ((vp_u128)words[1] << 64 | words[0]) + more;
    words[0] = (uint64_t)sum;
    words[1] = (uint64_t)(sum >> 64);
    return sum < more;
}

#endif

/* Makes a lookup, and takes it to a device. */
#include "Filters/Objects/lookup.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/job.h"

#include <stdlib.h>

/* A map has a place for every label of its range if that takes no more places than these. */
enum { PLACES_AN_OBJECT = 4, FREE_PLACES = 1 << 12 };
enum { LEAST_SLICE = 64, MOST_SLICE = 1 << 24 };

static bool make_map(vp_label_map *map, const vp_listed *list, size_t count)
{
    map->first = list[0].object->label;
    const uint64_t span = list[count - 1].object->label - map->first;
    const bool dense = span < PLACES_AN_OBJECT * count + FREE_PLACES;
    map->count = dense ? (size_t)span + 1 : count;
    map->values = calloc(map->count + 1, sizeof *map->values);
    map->offsets = dense ? NULL : malloc((count + 1) * sizeof *map->offsets);
    if (!map->values || (!dense && !map->offsets)) return false;
    for (size_t i = 0; i < count; i++) {
        const uint64_t offset = list[i].object->label - map->first;
        map->values[dense ? offset : i] = list[i].object->value;
        if (!dense) map->offsets[i] = offset;
    }
    return true;
}

vp_status vp_lookup_make(vp_lookup *lookup, const vp_inventory *inventory)
{
    const vp_listed *next = inventory->list, *end = next + inventory->count;
    if (next == end) return VP_OK;
    const size_t last = end[-1].object->time;
    lookup->maps = calloc(last + 1, sizeof *lookup->maps);
    if (!lookup->maps) return vp_fail_memory();
    lookup->times = (int64_t)last + 1;
    while (next < end) {
        const vp_listed *first = next;
        const uint32_t time = first->object->time;
        if (time == last) next = end;
        while (next < end && next->object->time == time) next++;
        vp_label_map *map = &lookup->maps[time];
        if (!make_map(map, first, (size_t)(next - first))) return vp_fail_memory();
        if (map->count > lookup->longest) lookup->longest = map->count;
    }
    return VP_OK;
}

void vp_lookup_free(vp_lookup *lookup)
{
    for (int64_t time = 0; time < lookup->times; time++) {
        free(lookup->maps[time].offsets);
        free(lookup->maps[time].values);
    }
    free(lookup->maps);
    *lookup = (vp_lookup){0};
}

size_t vp_spare_bytes(const vp_job *job)
{
    const size_t limit = vp_pool_limit(&job->device->pool), used = vp_pool_used(&job->device->pool);
    return limit > used ? limit - used : 0;
}

static vp_status send_slice(vp_job *job, const vp_label_map *map, size_t begin, size_t end,
                            vp_device_lookup *held)
{
    const uint64_t *offsets = map->offsets;
    const size_t count = end - begin;
    held->slice = (vp_lookup_slice){.first = map->first,
                                    .from = offsets ? offsets[begin] : begin,
                                    .to = UINT64_MAX,
                                    .count = count,
                                    .dense = !offsets};
    if (end < map->count) held->slice.to = (offsets ? offsets[end] : end) - 1;
    if (count == 0) return VP_OK;
    vp_status status =
        vp_scratch_write(job, held->values, 0, map->values + begin, count * sizeof *map->values);
    if (status != VP_OK || !offsets) return status;
    return vp_scratch_write(job, held->offsets, 0, offsets + begin, count * sizeof *offsets);
}

vp_status vp_lookup_each_slice(vp_job *job, const vp_lookup *lookup, const vp_region *region,
                               vp_slice_work *work, void *user)
{
    const vp_range times = vp_range_of(region, 3);
    bool sparse = false;
    for (int64_t t = times.from; t < times.to; t++) sparse |= !!vp_lookup_at(lookup, t)->offsets;
    /* The work needs memory too. */
    const size_t fit = vp_spare_bytes(job) / 2 / (sizeof(uint32_t) + sparse * sizeof(uint64_t));
    const size_t room = (size_t)vp_most(
        LEAST_SLICE, vp_least(vp_least((int64_t)lookup->longest, MOST_SLICE), (int64_t)fit));
    vp_device_lookup held = {0};
    vp_status status = vp_scratch_new(job, room * sizeof(uint32_t), &held.values);
    held.offsets = held.values;
    if (status == VP_OK && sparse)
        status = vp_scratch_new(job, room * sizeof(uint64_t), &held.offsets);
    for (int64_t t = times.from; t < times.to && status == VP_OK; t++) {
        const vp_region frame = vp_region_along(region, 3, (vp_range){t, t + 1});
        const vp_label_map *map = vp_lookup_at(lookup, t);
        size_t begin = 0;
        do {
            const size_t end = map->count - begin < room ? map->count : begin + room;
            status = send_slice(job, map, begin, end, &held);
            if (status == VP_OK) status = work(user, &frame, &held);
            begin = end;
        } while (status == VP_OK && begin < map->count);
    }
    return status;
}

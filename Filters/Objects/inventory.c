/* An inventory's table of objects. It is in shards, each a hash table with a lock of its own. */
#include "Filters/Objects/inventory.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"
#include "Core/threads.h"

#include <stdlib.h>
#include <string.h>
#include <voxpipe/opencl.h>

/* Consecutive labels tend to come together, so this many neighbours get consecutive slots. */
enum { SHARD_BITS = 6, SHARDS = 1 << SHARD_BITS, NEIGHBOURS = 16, FIRST_SLOT_BITS = 5 };

/* With the hash at hand, neither a collision nor a move has to fetch the record. */
typedef struct slot {
    uint32_t hash, number; /* the record's, from 1; 0 in an empty slot */
} slot;

typedef struct vp_shard {
    _Alignas(64) pthread_mutex_t lock;
    char *records; /* with room for half as many as there are slots */
    slot *slots;
    uint32_t count;
    int slot_bits; /* 0 until there are any */
} shard;

typedef struct vp_reserve {
    struct vp_reserve *next;
    size_t count;
    _Alignas(vp_measured) char records[];
} reserve;

vp_status vp_inventory_check(const vp_filter *filter, int detail)
{
    const vp_info *info = vp_filter_input_info(filter, 0);
    if (info->components != 1)
        return vp_fail(VP_ERR_ARGUMENT,
                       "labels must have one component, but these have %d; pick one with channel",
                       info->components);
    const int64_t *size = info->size, side = vp_most(size[0], vp_most(size[1], size[2]));
    const int64_t pixels = size[0] * size[1] * size[2];
    if (vp_most(side, size[3]) > INT32_MAX ||
        (detail >= VP_DETAIL_MOMENTS && pixels > INT64_MAX / side))
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "%s is too large: a side must be below 2^31, and a time point's pixels "
                       "times its longest side below 2^63",
                       vp_size_text(size).text);
    return VP_OK;
}

vp_status vp_fail_label(const int64_t pixel[4])
{
    return vp_fail(VP_ERR_ARGUMENT,
                   "labels must be whole numbers below 2^63, but pixel %lld,%lld,%lld,%lld is not "
                   "one; make labels with threshold and label, and resample them with "
                   "interpolation=nearest",
                   (long long)pixel[0], (long long)pixel[1], (long long)pixel[2],
                   (long long)pixel[3]);
}

vp_status vp_inventory_start(vp_inventory *inventory, int detail, const struct vp_lookup *shifts)
{
    static const size_t record_bytes[] = {
        sizeof(vp_object), (offsetof(vp_measured, levels) + 15) / 16 * 16, sizeof(vp_measured)};
    const size_t most_found = inventory->most_found;
    vp_inventory_free(inventory);
    inventory->most_found = most_found;
    shard *shards = aligned_alloc(_Alignof(shard), SHARDS * sizeof *shards);
    if (!shards) return vp_fail_memory();
    memset(shards, 0, SHARDS * sizeof *shards);
    for (int i = 0; i < SHARDS; i++) pthread_mutex_init(&shards[i].lock, NULL);
    inventory->detail = detail;
    inventory->record_bytes = record_bytes[detail];
    inventory->shifts = shifts;
    inventory->shards = shards;
    return VP_OK;
}

void vp_inventory_free(vp_inventory *inventory)
{
    for (int i = 0; inventory->shards && i < SHARDS; i++) {
        pthread_mutex_destroy(&inventory->shards[i].lock);
        free(inventory->shards[i].records);
        free(inventory->shards[i].slots);
    }
    for (reserve *own = inventory->reserves, *next; own; own = next) {
        next = own->next;
        free(own);
    }
    free(inventory->shards);
    free(inventory->list);
    memset(inventory, 0, sizeof *inventory);
}

vp_status vp_inventory_scan(vp_job *job, vp_inventory *inventory, const vp_region *region)
{
    return vp_job_is_opencl(job) ? vp_inventory_on_device(job, inventory, region)
                                 : vp_inventory_on_host(job, inventory, region);
}

static vp_object *record_at(const shard *own, size_t bytes, size_t number)
{
    return (vp_object *)(void *)(own->records + number * bytes);
}

static size_t first_slot(const shard *own, uint32_t hash)
{
    return (size_t)(hash >> (32 - own->slot_bits)) + hash % NEIGHBOURS;
}

static slot *slot_at(const shard *own, size_t place)
{
    return &own->slots[place & (((size_t)1 << own->slot_bits) - 1)];
}

static bool grow(shard *own, size_t bytes)
{
    const int bits = own->slot_bits ? own->slot_bits + 1 : FIRST_SLOT_BITS;
    slot *old = own->slots, *slots = bits <= 32 ? calloc((size_t)1 << bits, sizeof *slots) : NULL;
    char *records = slots ? realloc(own->records, bytes << (bits - 1)) : NULL;
    if (!records) {
        free(slots);
        return false;
    }
    own->records = records;
    own->slots = slots;
    own->slot_bits = bits;
    for (size_t i = 0; i < 2 * (size_t)own->count; i++) {
        if (!old[i].number) continue;
        size_t place = first_slot(own, old[i].hash);
        while (slot_at(own, place)->number) place++;
        *slot_at(own, place) = old[i];
    }
    free(old);
    return true;
}

static void start_object(const vp_inventory *inventory, vp_object *made, uint64_t label,
                         uint32_t time)
{
    memset(made, 0, inventory->record_bytes);
    *made = (vp_object){label, .low = {UINT32_MAX, UINT32_MAX, UINT32_MAX}, .time = time};
    if (inventory->detail == VP_DETAIL_LEVELS) ((vp_measured *)made)->levels.least = UINT64_MAX;
}

/* NULL if memory has run out. */
static vp_object *find_or_make(const vp_inventory *inventory, shard *own, uint32_t hash,
                               uint64_t label, uint32_t time)
{
    const size_t bytes = inventory->record_bytes;
    if (own->count == (uint64_t)1 << own->slot_bits >> 1 && !grow(own, bytes)) return NULL;
    size_t place = first_slot(own, hash);
    for (const slot *at; (at = slot_at(own, place))->number; place++) {
        vp_object *there = record_at(own, bytes, at->number - 1);
        if (at->hash == hash && there->label == label && there->time == time) return there;
    }
    vp_object *made = record_at(own, bytes, own->count);
    *slot_at(own, place) = (slot){hash, ++own->count};
    start_object(inventory, made, label, time);
    return made;
}

static void add_box(vp_object *to, const int64_t corner[4], const vp_partial *more)
{
    to->count += more->count;
    for (int axis = 0; axis < 3; axis++) {
        to->low[axis] = (uint32_t)vp_least(to->low[axis], corner[axis] + more->low[axis]);
        to->high[axis] = (uint32_t)vp_most(to->high[axis], corner[axis] + more->high[axis]);
    }
}

static void add_moments(vp_measured *to, const int64_t corner[4], const vp_partial *more)
{
    for (int pair = 0; pair < 6; pair++) {
        const int a = pair % 3, b = (a + pair / 3) % 3;
        const uint64_t moved = more->moments[b] + more->count * (uint64_t)corner[b];
        to->products[pair] += more->moments[3 + pair] + (vp_u128)moved * (uint64_t)corner[a] +
                              (vp_u128)more->moments[a] * (uint64_t)corner[b];
        if (a == b) to->sums[a] += moved;
    }
}

static void add_levels(vp_levels *to, const vp_levels *more)
{
    if (more->least < to->least) to->least = more->least;
    if (more->most > to->most) to->most = more->most;
    to->nans += more->nans;
    to->lost |= more->lost;
    vp_add_long(to->sum, (vp_u128)more->sum[1] << 64 | more->sum[0]);
    to->squares[2] += more->squares[2] +
                      vp_add_long(to->squares, (vp_u128)more->squares[1] << 64 | more->squares[0]);
}

static void add_partial(const vp_inventory *inventory, vp_object *to, const int64_t corner[4],
                        const vp_partial *more)
{
    add_box(to, corner, more);
    if (inventory->detail >= VP_DETAIL_MOMENTS) add_moments((vp_measured *)to, corner, more);
    if (inventory->detail == VP_DETAIL_LEVELS)
        add_levels(&((vp_measured *)to)->levels, &more->levels);
}

vp_status vp_inventory_reserve(vp_inventory *inventory, size_t count, vp_object **records)
{
    reserve *made = malloc(sizeof *made + count * inventory->record_bytes);
    if (!made) return vp_fail_memory();
    made->count = count;
    made->next = atomic_exchange(&inventory->reserves, made);
    *records = (vp_object *)(void *)made->records;
    return VP_OK;
}

void vp_inventory_put(const vp_inventory *inventory, vp_object *records, size_t number,
                      const int64_t corner[4], const vp_partial *partial)
{
    vp_object *made = (vp_object *)(void *)((char *)records + number * inventory->record_bytes);
    start_object(inventory, made, partial->label, (uint32_t)corner[3]);
    add_partial(inventory, made, corner, partial);
}

vp_status vp_inventory_add(vp_inventory *inventory, const int64_t corner[4],
                           const vp_partial *partial)
{
    const uint32_t time = (uint32_t)corner[3];
    const uint64_t label = partial->label;
    const uint64_t mixed = vp_scatter(label / NEIGHBOURS ^ (uint64_t)time << 32);
    const uint64_t spread = vp_scatter(mixed ^ mixed >> 32);
    const uint32_t hash = (uint32_t)(spread >> (32 - SHARD_BITS)) ^ (uint32_t)(label % NEIGHBOURS);
    shard *own = &inventory->shards[spread >> (64 - SHARD_BITS)];
    vp_lock(&own->lock);
    vp_object *object = find_or_make(inventory, own, hash, label, time);
    if (object) add_partial(inventory, object, corner, partial);
    pthread_mutex_unlock(&own->lock);
    return object ? VP_OK : vp_fail_memory();
}

vp_status vp_inventory_end(const vp_filter *filter, vp_inventory *inventory)
{
    size_t count = 0;
    for (int i = 0; i < SHARDS; i++) count += inventory->shards[i].count;
    for (const reserve *own = inventory->reserves; own; own = own->next) count += own->count;
    vp_listed *next = inventory->list = malloc((count + 1) * sizeof *next);
    if (!next) return vp_fail_memory();
    inventory->count = count;
    const uint64_t sign = vp_filter_input_info(filter, 0)->type == VP_U64 ? 0 : VP_TOP_BIT(u64);
    for (const shard *own = inventory->shards; own < inventory->shards + SHARDS; own++) {
        if (vp_pipeline_cancelled(filter->pipeline)) return vp_fail_cancelled();
        for (uint32_t i = 0; i < own->count; i++) {
            vp_object *object = record_at(own, inventory->record_bytes, i);
            *next++ = (vp_listed){object->label ^ sign, object};
        }
    }
    for (reserve *own = inventory->reserves; own; own = own->next) {
        for (size_t i = 0; i < own->count; i++) {
            vp_object *object = (vp_object *)(void *)(own->records + i * inventory->record_bytes);
            *next++ = (vp_listed){object->label ^ sign, object};
        }
    }
    return vp_sort_objects(filter, inventory->list, count);
}

typedef struct watched_work {
    const vp_pipeline *pipeline;
    vp_work_callback *work;
    void *user;
} watched_work;

static vp_status watch(void *user, size_t item, int worker)
{
    const watched_work *all = user;
    return vp_pipeline_cancelled(all->pipeline) ? vp_fail_cancelled()
                                                : all->work(all->user, item, worker);
}

vp_status vp_objects_parallel(const vp_filter *filter, size_t count, vp_work_callback *work,
                              void *user)
{
    const vp_context *context = filter->pipeline->context;
    return vp_threads_run(context->thread_pool, context->threads, count, watch,
                          &(watched_work){filter->pipeline, work, user});
}

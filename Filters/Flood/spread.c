/* The flood on the host. The image is cut into slabs, and a thread scans each in memory order,
 * passing what a word has reached to its neighbours. One that lies ahead waits for the scan; one
 * behind joins a queue. Then the layers where slabs meet are scanned with the whole image open.
 * A word is queued only when it gains pixels, so the time is linear however the mask winds. */
#include "Core/checked.h"
#include "Core/image.h"
#include "Core/nested.h"
#include "Core/threads.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

enum { THINNEST_SLAB = 4, SLAB_WORDS = 1 << 20, WORDS_BETWEEN_CHECKS = 1 << 16 };

typedef struct flood {
    const vp_filter *filter;
    vp_image *image;
    vp_view view;
    vp_flood_rule rule;
    int axis; /* across the slabs */
    int64_t thickness, slabs;
} flood;

typedef struct place {
    int64_t x, y, z;
} place;

/* One thread's work on one component of one time point. */
typedef struct walk {
    const flood *all;
    uint64_t *words;
    ptrdiff_t step[3];
    int64_t from[3], to[3]; /* where it may go */
    ptrdiff_t scanned;      /* the scan will come to the words after this one */
    place *queue;
    size_t head, tail, capacity, visits;
    vp_status status;
} walk;

/* The runs of `mask` that have one of `bits`, which are within it. */
static uint32_t whole_runs(uint32_t bits, uint32_t mask)
{
    bits |= ((mask + bits) ^ mask) & mask;
    for (int shift = 1; shift < VP_WORD_PIXELS; shift *= 2) {
        bits |= bits >> shift & mask;
        mask &= mask >> shift;
    }
    return bits;
}

static bool make_room(walk *own)
{
    if (own->head > own->capacity / 2) {
        own->tail -= own->head;
        memmove(own->queue, own->queue + own->head, own->tail * sizeof *own->queue);
        own->head = 0;
        return true;
    }
    size_t capacity = 2 * own->capacity + 64;
    place *grown = realloc(own->queue, capacity * sizeof *grown);
    if (!grown) {
        own->status = vp_fail_memory();
        return false;
    }
    own->queue = grown;
    own->capacity = capacity;
    return true;
}

static inline void offer(walk *own, ptrdiff_t index, uint32_t bits, place at)
{
    uint64_t word = own->words[index];
    uint32_t fresh = bits & (uint32_t)(word & ~(word >> VP_WORD_PIXELS));
    if (!fresh) return;
    own->words[index] = word | (uint64_t)whole_runs(fresh, (uint32_t)word) << VP_WORD_PIXELS;
    if (index <= own->scanned && (own->tail < own->capacity || make_room(own)))
        own->queue[own->tail++] = at;
}

static ptrdiff_t index_of(const walk *own, place at)
{
    return at.x * own->step[0] + at.y * own->step[1] + at.z * own->step[2];
}

static void pass_on(walk *own, place at)
{
    bool full = own->all->rule.full;
    uint32_t reached = (uint32_t)(own->words[index_of(own, at)] >> VP_WORD_PIXELS);
    uint32_t across = full ? reached | reached << 1 | reached >> 1 : reached;
    bool left = reached & 1 && at.x > 0, right = reached >> 31 && at.x + 1 < own->to[0];
    int64_t first_y = vp_most(at.y - 1, own->from[1]), end_y = vp_least(at.y + 2, own->to[1]);
    int64_t first_z = vp_most(at.z - 1, own->from[2]), end_z = vp_least(at.z + 2, own->to[2]);
    if (own->all->rule.per_slice) first_z = at.z, end_z = at.z + 1;
    for (int64_t z = first_z; z < end_z; z++) {
        for (int64_t y = first_y; y < end_y; y++) {
            int away = (y != at.y) + (z != at.z);
            ptrdiff_t index = index_of(own, (place){at.x, y, z});
            if (full || away == 1) offer(own, index, across, (place){at.x, y, z});
            if (!full && away > 0) continue;
            if (left) offer(own, index - own->step[0], 1U << 31, (place){at.x - 1, y, z});
            if (right) offer(own, index + own->step[0], 1, (place){at.x + 1, y, z});
        }
    }
    if (++own->visits % WORDS_BETWEEN_CHECKS == 0 &&
        vp_pipeline_cancelled(own->all->filter->pipeline))
        own->status = vp_fail_cancelled();
}

static void empty_queue(walk *own)
{
    while (own->head < own->tail && own->status == VP_OK) pass_on(own, own->queue[own->head++]);
    own->head = own->tail = 0;
}

/* Passes on what the layers from `first` up to `end` have. In a slab, nothing ahead is queued. */
static void scan(walk *own, int64_t first, int64_t end, bool is_slab)
{
    bool deep = own->all->axis == 2;
    int64_t height = deep ? own->to[1] : 1;
    own->scanned = PTRDIFF_MAX;
    for (int64_t row = first * height; row < end * height && own->status == VP_OK; row++) {
        for (place at = {0, deep ? row % height : row, deep ? row / height : 0}; at.x < own->to[0];
             at.x++) {
            ptrdiff_t index = index_of(own, at);
            uint64_t word = own->words[index];
            uint32_t reached = (uint32_t)(word >> VP_WORD_PIXELS);
            if (is_slab) own->scanned = index;
            if (!reached) continue;
            own->words[index] |= (uint64_t)whole_runs(reached, (uint32_t)word) << VP_WORD_PIXELS;
            pass_on(own, at);
        }
        empty_queue(own);
    }
}

static walk start_walk(const flood *all, int64_t t, int component)
{
    walk own = {all, (uint64_t *)vp_view_at(&all->view, 0, 0, 0, t) + component};
    for (int axis = 0; axis < 3; axis++) {
        own.step[axis] = all->view.stride_bytes[axis] / (ptrdiff_t)sizeof *own.words;
        own.to[axis] = all->view.region.size[axis];
    }
    return own;
}

static vp_status flood_slab(void *user, size_t item, int worker)
{
    (void)worker;
    const flood *all = user;
    int axis = all->axis;
    vp_status status = VP_OK;
    for (int c = 0; c < all->view.components && status == VP_OK; c++) {
        walk own = start_walk(all, (int64_t)item / all->slabs, c);
        own.from[axis] = (int64_t)item % all->slabs * all->thickness;
        own.to[axis] = vp_least(own.to[axis], own.from[axis] + all->thickness);
        scan(&own, own.from[axis], own.to[axis], true);
        free(own.queue);
        status = own.status;
    }
    vp_image_page_out(all->image);
    return status;
}

static vp_status flood_seams(void *user, size_t item, int worker)
{
    (void)worker;
    const flood *all = user;
    int components = all->view.components;
    walk own = start_walk(all, (int64_t)item / components, (int)((int64_t)item % components));
    for (int64_t slab = 1; slab < all->slabs; slab++) {
        scan(&own, slab * all->thickness - 1, slab * all->thickness + 1, false);
        vp_image_page_out(all->image);
    }
    free(own.queue);
    return own.status;
}

static void sow(const flood *all)
{
    const vp_seeds *seeds = &all->rule.seeds;
    for (int64_t t = 0; t < all->view.region.size[3]; t++) {
        for (size_t i = 0; i < seeds->count; i++) {
            const int64_t *at = seeds->at[i];
            uint64_t *words = vp_view_at(&all->view, at[0] / VP_WORD_PIXELS, at[1], at[2], t);
            for (int c = 0; c < all->view.components; c++)
                words[c] |= (words[c] & (uint64_t)1 << at[0] % VP_WORD_PIXELS) << VP_WORD_PIXELS;
        }
    }
}

vp_status vp_flood_on_host(vp_filter *filter, vp_image *words, const vp_flood_rule *rule)
{
    const vp_context *context = filter->pipeline->context;
    const vp_region whole = vp_info_region(&words->info);
    vp_snapshot *host = NULL;
    vp_status status = vp_image_enter(words, NULL, &whole, VP_WRITE, NULL, &host);
    if (status != VP_OK) return status;
    int64_t start = vp_nanoseconds();
    flood all = {filter, words, host->view, *rule, whole.size[2] > 1 ? 2 : 1};
    sow(&all);
    int64_t layers = whole.size[all.axis];
    int64_t layer_words = all.view.stride_bytes[all.axis] / (ptrdiff_t)sizeof(uint64_t);
    all.thickness = vp_least(vp_divide_up(layers, context->threads), SLAB_WORDS / layer_words);
    all.thickness = vp_most(all.thickness, THINNEST_SLAB);
    all.slabs = vp_divide_up(layers, all.thickness);
    status = vp_threads_run(context->thread_pool, context->threads,
                            (size_t)(all.slabs * whole.size[3]), flood_slab, &all);
    if (status == VP_OK)
        status = vp_threads_run(context->thread_pool, context->threads,
                                (size_t)(all.view.components * whole.size[3]), flood_seams, &all);
    filter->nanoseconds += vp_nanoseconds() - start;
    vp_image_leave(words, host);
    return status;
}

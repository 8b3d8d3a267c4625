/* A wide ring of the search is shared among the threads, and a narrow one stays with the caller, so
 * a long corridor costs no more for each cell than an open plain. */
#include "plateaus.h"

#include "Core/checked.h"
#include "Core/error.h"

enum { ITEM_CELLS = 1024, LOOK_AHEAD = 8, CELLS_A_CHECK = 1 << 20 };

void vp_front_add(vp_front *front, size_t block, uint64_t cells)
{
    if (!cells) return;
    size_t place = atomic_fetch_add(&front->end, (size_t)__builtin_popcountll(cells));
    while (cells) front->queue[place++] = (uint32_t)(block * VP_BLOCK_CELLS + vp_take_bit(&cells));
}

typedef struct ring {
    vp_front *front;
    size_t first, end; /* in the queue */
    uint32_t steps;
} ring;

/* Lists the open neighbours of some of the ring's cells in `found`, and returns how many. */
VP_INLINE size_t step_out(const ring *from, size_t first, size_t end, uint32_t *found, bool shares)
{
    const vp_terrain *terrain = from->front->terrain;
    const uint32_t *queue = from->front->queue, neighbours = terrain->neighbours;
    uint32_t *steps = from->front->steps;
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        uint32_t open = 0;
        const uint32_t *here = steps + queue[i];
        const uint32_t *soon = steps + queue[i + LOOK_AHEAD < end ? i + LOOK_AHEAD : i];
        for (uint32_t k = 0; k < neighbours; k++) {
            if (k < 6) __builtin_prefetch(soon + terrain->offsets[k]);
            open |= (uint32_t)(VP_PEEK(here[terrain->offsets[k]]) == VP_OPEN) << k;
        }
        for (uint64_t rest = open; rest;) {
            uint32_t cell = queue[i] + (uint32_t)terrain->offsets[vp_take_bit(&rest)];
            uint32_t seen = VP_OPEN;
            if (!shares) steps[cell] = from->steps + 1;
            if (!shares || VP_SWAP(steps[cell], seen, from->steps + 1)) found[count++] = cell;
        }
    }
    return count;
}

static vp_status share_ring(void *user, size_t item, int worker)
{
    (void)worker;
    enum { AT_ONCE = 256 };
    const ring *from = user;
    uint32_t found[AT_ONCE * 26];
    size_t first = from->first + item * ITEM_CELLS;
    size_t end = (size_t)vp_least((int64_t)(first + ITEM_CELLS), (int64_t)from->end);
    for (; first < end; first += AT_ONCE) {
        size_t count =
            step_out(from, first, first + AT_ONCE < end ? first + AT_ONCE : end, found, true);
        memcpy(from->front->queue + atomic_fetch_add(&from->front->end, count), found,
               count * sizeof *found);
    }
    return VP_OK;
}

static vp_status start_ring(void *user, size_t item, int worker)
{
    (void)worker;
    const ring *own = user;
    for (size_t i = item * ITEM_CELLS; i < (item + 1) * ITEM_CELLS && i < own->end; i++)
        own->front->steps[own->front->queue[i]] = 1;
    return VP_OK;
}

static size_t items_of(const ring *own)
{
    return (own->end - own->first + ITEM_CELLS - 1) / ITEM_CELLS;
}

vp_status vp_front_spread(vp_job *job, vp_front *front)
{
    ring now = {front, 0, front->end, 1};
    vp_status status = vp_job_parallel(job, items_of(&now), start_ring, &now);
    for (size_t end; status == VP_OK && now.first < now.end;
         now = (ring){front, now.end, end, now.steps + 1}) {
        if (items_of(&now) > 2) {
            atomic_store(&front->end, now.end);
            status = vp_job_parallel(job, items_of(&now), share_ring, &now);
            end = front->end;
        } else {
            end = now.end + step_out(&now, now.first, now.end, front->queue + now.end, false);
            if (now.first / CELLS_A_CHECK != now.end / CELLS_A_CHECK && vp_job_cancelled(job))
                status = vp_fail_cancelled();
        }
    }
    return status;
}

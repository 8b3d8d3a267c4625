/* Chooses the tiles that the host's threads visit, in rounds, from a heap of those that wait. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "marching.h"

#include <string.h>

/* A round takes this share of the waiting tiles, and enough to keep the threads busy. */
enum { SHARE_A_ROUND = 16, LEAST_A_WORKER = 4, MOST_A_WORKER = 32, PIXELS_TO_FILL = 1 << 18 };

typedef struct waiting {
    float time;
    int64_t tile;
} waiting;

typedef struct tile_state {
    uint64_t rows; /* that may change; 0 unless it is in the heap */
    int64_t place; /* in the heap */
    int64_t round; /* the last in which it was visited */
} tile_state;

typedef struct march {
    const vp_eikonal *grid;
    const vp_marching_loops *loops;
    vp_view speed, time;
    int64_t fill_shape[4];
    int64_t shape[3], counts[3], steps[4]; /* of a tile; of tiles; between their numbers */
    tile_state *tiles;
    waiting *heap;
    int64_t heap_count, tile_count, reached;
    vp_marching_visit *visits;
    waiting *deferred;
} march;

/* ---- The heap ---- */

static void put(march *all, int64_t place, waiting entry)
{
    all->heap[place] = entry;
    all->tiles[entry.tile].place = place;
}

static void raise_to(march *all, int64_t place, waiting entry)
{
    for (; place > 0 && entry.time < all->heap[(place - 1) / 2].time; place = (place - 1) / 2)
        put(all, place, all->heap[(place - 1) / 2]);
    put(all, place, entry);
}

static void wake(march *all, int64_t tile, uint64_t rows, float time)
{
    tile_state *state = &all->tiles[tile];
    if (!state->rows)
        raise_to(all, all->heap_count++, (waiting){time, tile});
    else if (time < all->heap[state->place].time)
        raise_to(all, state->place, (waiting){time, tile});
    state->rows |= rows;
}

static waiting take_earliest(march *all)
{
    const waiting earliest = all->heap[0], last = all->heap[--all->heap_count];
    int64_t place = 0;
    for (int64_t child = 1; child < all->heap_count; place = child, child = 2 * child + 1) {
        child += child + 1 < all->heap_count && all->heap[child + 1].time < all->heap[child].time;
        put(all, place, all->heap[child]);
    }
    raise_to(all, place, last);
    return earliest;
}

/* ---- Tiles ---- */

/* Where a tile lies among the tiles; returns the number of its component and time point. */
static int64_t locate(const march *all, int64_t tile, int64_t at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = tile % all->counts[axis];
        tile /= all->counts[axis];
    }
    return tile;
}

static bool has_neighbour(const march *all, const int64_t at[3], int axis, int side)
{
    return side ? at[axis] + 1 < all->counts[axis] : at[axis] > 0;
}

static int64_t neighbour(const march *all, int64_t tile, int axis, int side)
{
    return tile + (side ? all->steps[axis] : -all->steps[axis]);
}

static float *sample_at(const vp_view *view, const int64_t at[3], int64_t channel)
{
    return (float *)vp_view_at(view, at[0], at[1], at[2], channel / view->components) +
           channel % view->components;
}

static vp_status visit(void *user, size_t item, int worker)
{
    (void)worker;
    const march *all = user;
    vp_marching_tile tile = {.height = (int)all->shape[1]};
    int64_t at[3], first[3];
    const int64_t channel = locate(all, all->visits[item].tile, at);
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = at[axis] * all->shape[axis];
        tile.size[axis] =
            (int)vp_least(all->shape[axis], all->time.region.size[axis] - first[axis]);
        tile.speed_steps[axis] = all->speed.stride_bytes[axis] / (ptrdiff_t)sizeof(float);
        tile.time_steps[axis] = all->time.stride_bytes[axis] / (ptrdiff_t)sizeof(float);
        for (int side = 0; side < 2; side++)
            tile.beside[axis][side] = has_neighbour(all, at, axis, side);
    }
    tile.speed = sample_at(&all->speed, first, channel);
    tile.time = sample_at(&all->time, first, channel);
    all->loops->visit(all->grid, &tile, &all->visits[item]);
    return VP_OK;
}

/* ---- The start ---- */

static vp_status fill(void *user, size_t item, int worker)
{
    (void)worker;
    const march *all = user;
    const vp_region part = vp_region_tile(&all->time.region, all->fill_shape, item);
    const int64_t *at = part.index, *size = part.size, samples = size[0] * all->time.components;
    for (int64_t t = at[3]; t < at[3] + size[3]; t++)
        for (int64_t z = at[2]; z < at[2] + size[2]; z++)
            for (int64_t y = at[1]; y < at[1] + size[1]; y++) {
                float *row = vp_view_at(&all->time, at[0], y, z, t);
                for (int64_t i = 0; i < samples; i++) row[i] = INFINITY;
            }
    return VP_OK;
}

static void plant(march *all, const int64_t seed[3], int64_t channel)
{
    int64_t at[3], tile = channel * all->steps[3];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = seed[axis] / all->shape[axis];
        tile += at[axis] * all->steps[axis];
    }
    *sample_at(&all->time, seed, channel) = 0;
    wake(all, tile, UINT64_MAX, 0);
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            if (has_neighbour(all, at, axis, side) &&
                seed[axis] % all->shape[axis] == (side ? all->shape[axis] - 1 : 0))
                wake(all, neighbour(all, tile, axis, side), UINT64_MAX, 0);
}

static vp_status lay_out(vp_job *job, march *all, int64_t most_a_round)
{
    const int64_t *size = all->time.region.size;
    int64_t height = 8;
    while (height < VP_MARCHING_ROWS && VP_MARCHING_ROWS / height >= 2 * size[2]) height *= 2;
    while (height >= 2 * size[1]) height /= 2;
    all->shape[0] = all->loops->width;
    all->shape[1] = height;
    all->shape[2] = VP_MARCHING_ROWS / height;
    all->steps[0] = 1;
    for (int axis = 0; axis < 3; axis++) {
        all->counts[axis] = vp_divide_up(size[axis], all->shape[axis]);
        all->steps[axis + 1] = all->steps[axis] * all->counts[axis];
    }
    all->tile_count = all->steps[3] * size[3] * all->time.components;
    const size_t tiles = (size_t)all->tile_count, visits = (size_t)most_a_round;
    void *memory = NULL;
    vp_status status = vp_job_memory(job,
                                     tiles * (sizeof *all->tiles + sizeof *all->heap) +
                                         visits * (sizeof *all->visits + sizeof *all->deferred),
                                     &memory);
    if (status != VP_OK) return status;
    all->tiles = memset(memory, 0, tiles * sizeof *all->tiles);
    all->heap = (void *)(all->tiles + tiles);
    all->deferred = all->heap + tiles;
    all->visits = (void *)(all->deferred + visits);
    return VP_OK;
}

/* ---- Rounds ---- */

static bool touches_a_visit(const march *all, int64_t tile, int64_t round)
{
    int64_t at[3];
    locate(all, tile, at);
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            if (has_neighbour(all, at, axis, side) &&
                all->tiles[neighbour(all, tile, axis, side)].round == round)
                return true;
    return false;
}

/* Takes up to `wanted` of the earliest tiles that do not touch, and returns their number. */
static int64_t choose_visits(march *all, int64_t round, int64_t wanted)
{
    int64_t count = 0, deferred = 0;
    while (count < wanted && deferred < wanted && all->heap_count > 0) {
        const waiting next = take_earliest(all);
        tile_state *state = &all->tiles[next.tile];
        if (touches_a_visit(all, next.tile, round)) {
            all->deferred[deferred++] = next;
            continue;
        }
        all->visits[count++] = (vp_marching_visit){next.tile, state->rows};
        all->reached += state->round == 0;
        *state = (tile_state){.round = round};
    }
    while (deferred > 0) raise_to(all, all->heap_count++, all->deferred[--deferred]);
    return count;
}

vp_status vp_march_on_host(vp_job *job, const vp_marching *marching)
{
    march all = {&marching->grid, VP_FOR_JOB(vp_marching_loops, job)};
    const int64_t workers = vp_job_workers(job);
    vp_status status = vp_job_input(job, 0, VP_F32, &all.speed);
    if (status == VP_OK) status = vp_job_output(job, &all.time);
    if (status == VP_OK) status = lay_out(job, &all, MOST_A_WORKER * workers);
    if (status == VP_OK) status = vp_job_progress(job, 0);
    if (status != VP_OK) return status;
    vp_region_run_shape(&all.time.region, PIXELS_TO_FILL, all.fill_shape);
    status =
        vp_job_parallel(job, vp_region_tile_count(&all.time.region, all.fill_shape), fill, &all);
    for (int64_t channel = 0; channel < all.tile_count / all.steps[3] && status == VP_OK; channel++)
        for (size_t i = 0; i < marching->seeds.count; i++)
            plant(&all, marching->seeds.at[i], channel);

    for (int64_t round = 1; all.heap_count > 0 && status == VP_OK; round++) {
        const int64_t share = vp_most(all.heap_count / SHARE_A_ROUND, LEAST_A_WORKER * workers);
        const int64_t count = choose_visits(&all, round, vp_least(share, MOST_A_WORKER * workers));
        status = vp_job_parallel(job, (size_t)count, visit, &all);
        if (status == VP_OK)
            status = vp_job_progress(job, (double)all.reached / (double)all.tile_count);
        for (const vp_marching_visit *done = all.visits; done < all.visits + count; done++)
            for (int axis = 0; axis < 3; axis++)
                for (int side = 0; side < 2; side++)
                    if (done->woken[axis][side])
                        wake(&all, neighbour(&all, done->tile, axis, side), done->woken[axis][side],
                             done->times[axis][side]);
    }
    return status;
}

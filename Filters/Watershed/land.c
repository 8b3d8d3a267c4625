/* The cells in host memory: their arrays, the ways through them, and how they are filled. */
#include "land.h"

#include "Core/checked.h"
#include "Core/job.h"

enum { ITEM_CELLS = 1 << 15, ITEM_BASINS = 1 << 13 };

vp_status vp_room_reserve(vp_job *job, vp_room *room, size_t bytes)
{
    if (bytes <= room->bytes) return VP_OK;
    /* What is outgrown lasts as long as the job, so it must not be outgrown often. */
    room->bytes = bytes > 2 * room->bytes ? bytes : 2 * room->bytes;
    return vp_job_memory(job, room->bytes, &room->memory);
}

vp_status vp_land_open(vp_land *land, vp_job *job, const vp_terrain *terrain, int mask_input)
{
    bool is_wide = vp_terrain_is_wide(terrain);
    *land = (vp_land){job, *terrain,
                      is_wide ? VP_FOR_JOB(vp_wide_loops, job) : VP_FOR_JOB(vp_narrow_loops, job)};
    size_t cells = terrain->cells, blocks = cells / VP_BLOCK_CELLS;
    const size_t bytes[] = {cells * (is_wide ? 8 : 4),
                            cells * 4,
                            cells * 4,
                            blocks,
                            blocks * 8,
                            blocks * 8,
                            blocks * 4};
    void *arrays[VP_COUNT(bytes)] = {0};
    vp_status status = vp_job_progress(job, 0);
    if (status == VP_OK) status = vp_samples_open(job, 0, &land->terrain.image, &land->image);
    if (status == VP_OK)
        status = vp_samples_open(job, mask_input, &land->terrain.mask, &land->mask);
    if (status == VP_OK)
        status = vp_samples_open(job, VP_THE_OUTPUT, &land->terrain.out, &land->out);
    for (size_t i = 0; i < VP_COUNT(bytes) && status == VP_OK; i++)
        status = vp_job_memory(job, bytes[i], &arrays[i]);
    land->levels = arrays[0];
    land->sets = arrays[1];
    land->links = arrays[2];
    land->blocks = arrays[3];
    land->marks = arrays[4];
    land->pits = arrays[5];
    land->first_basins = arrays[6];
    return status;
}

vp_status vp_land_progress(const vp_land *land, double share)
{
    const vp_terrain *terrain = &land->terrain;
    double done = (double)terrain->first_time * terrain->components + terrain->first_component;
    double all = (double)land->job->region.size[3] * terrain->components;
    return vp_job_progress(land->job, (done + share * terrain->volumes) / all);
}

/* ---- The ways through ---- */

typedef struct tour {
    vp_land *land;
    void *user;
    unsigned choice; /* the blocks' flags, or the basins' state */
    vp_row_work *on_row;
    vp_block_work *on_block;
    vp_basin_work *on_basin;
} tour;

static size_t item_end(size_t start, size_t length, size_t end)
{
    return end - start < length ? end : start + length;
}

static vp_status tour_cells(tour *way, vp_work_callback *visit)
{
    const vp_terrain *terrain = &way->land->terrain;
    size_t items = (size_t)vp_divide_up(terrain->end - terrain->first, ITEM_CELLS);
    return vp_job_parallel(way->land->job, items, visit, way);
}

static vp_status visit_rows(void *user, size_t item, int worker)
{
    (void)worker;
    const tour *way = user;
    const vp_terrain *terrain = &way->land->terrain;
    size_t cell = terrain->first + item * ITEM_CELLS,
           end = item_end(cell, ITEM_CELLS, terrain->end);
    while (cell < end) {
        vp_spot spot = vp_spot_of(terrain, (uint32_t)cell);
        if (vp_spot_is_pixel(terrain, spot))
            way->on_row(way->land, way->user, cell, spot,
                        item_end(cell, terrain->size[0] - spot.at[0], end) - cell);
        cell += terrain->stride[1] - spot.at[0];
    }
    return VP_OK;
}

vp_status vp_land_each_row(vp_land *land, vp_row_work *work, void *user)
{
    return tour_cells(&(tour){land, user, .on_row = work}, visit_rows);
}

static vp_status visit_blocks(void *user, size_t item, int worker)
{
    (void)worker;
    const tour *way = user;
    vp_land *land = way->land;
    size_t cell = land->terrain.first + item * ITEM_CELLS;
    size_t end = item_end(cell, ITEM_CELLS, land->terrain.end);
    for (size_t block = cell / VP_BLOCK_CELLS; block < end / VP_BLOCK_CELLS; block++)
        if (land->blocks[block] & way->choice) way->on_block(land, way->user, block);
    return VP_OK;
}

vp_status vp_land_each_block(vp_land *land, unsigned flags, vp_block_work *work, void *user)
{
    return tour_cells(&(tour){land, user, flags, .on_block = work}, visit_blocks);
}

static vp_status visit_basins(void *user, size_t item, int worker)
{
    (void)worker;
    const tour *way = user;
    size_t first = 1 + item * ITEM_BASINS;
    size_t end = item_end(first, ITEM_BASINS, way->land->basin_count + 1);
    const uint8_t *states = way->land->states;
    for (size_t basin = first; basin < end; basin++)
        if (states[basin] == way->choice) way->on_basin(way->land, way->user, (uint32_t)basin);
    return VP_OK;
}

vp_status vp_land_each_basin(vp_land *land, vp_basin_state state, vp_basin_work *work, void *user)
{
    size_t items = (size_t)vp_divide_up((int64_t)land->basin_count, ITEM_BASINS);
    return vp_job_parallel(land->job, items, visit_basins,
                           &(tour){land, user, state, .on_basin = work});
}

/* ---- Loading ---- */

static void shut_out(const vp_land *land, size_t cell, size_t end)
{
    size_t bytes = vp_terrain_is_wide(&land->terrain) ? 8 : 4;
    memset((char *)land->levels + cell * bytes, 0xff, (end - cell) * bytes);
    memset(land->sets + cell, 0xff, (end - cell) * sizeof *land->sets);
}

/* Sets each of `flags` to -1 where a row of that many samples has a zero, and to 0 elsewhere. */
VP_INLINE void find_zeros(int8_t *restrict flags, const char *row, size_t count, ptrdiff_t step,
                          uint32_t bytes, uint64_t magnitude)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = vp_bits_at(row + (ptrdiff_t)i * step, bytes);
        bool is_zero = bytes < 8 ? !((uint32_t)bits & (uint32_t)magnitude) : !(bits & magnitude);
        flags[i] = (int8_t)-is_zero;
    }
}

static void read_zeros(int8_t *flags, const vp_land *land, const vp_samples *samples,
                       const char *data, vp_spot spot, size_t count)
{
    const char *row = data + vp_spot_bytes(&land->terrain, samples, spot);
    ptrdiff_t step = samples->stride_bytes[0];
    if (step == 1)
        find_zeros(flags, row, count, 1, 1, UINT8_MAX);
    else if (step == 4 && samples->bytes == 4)
        find_zeros(flags, row, count, 4, 4, samples->magnitude);
    else
        find_zeros(flags, row, count, step, samples->bytes, samples->magnitude);
}

static void load_row(const vp_land *land, size_t cell, vp_spot spot, size_t count)
{
    const vp_terrain *terrain = &land->terrain;
    uint64_t above = land->grounds ? vp_peak_cutoff(terrain, land->grounds[spot.volume]) : 0;
    if (land->grounds && !above) {
        shut_out(land, cell, cell + count);
        return;
    }
    land->loops->load(land, cell,
                      (char *)land->image + vp_spot_bytes(terrain, &terrain->image, spot), count,
                      above - 1);
    int8_t zeros[ITEM_CELLS];
    uint32_t *sets = land->sets + cell;
    if (land->mask) {
        read_zeros(zeros, land, &terrain->mask, land->mask, spot, count);
        for (size_t i = 0; i < count; i++) sets[i] |= (uint32_t)zeros[i];
        uint64_t *wide = (uint64_t *)land->levels + cell;
        uint32_t *narrow = (uint32_t *)land->levels + cell;
        if (vp_terrain_is_wide(terrain))
            for (size_t i = 0; i < count; i++) wide[i] |= (uint64_t)zeros[i];
        else
            for (size_t i = 0; i < count; i++) narrow[i] |= (uint32_t)zeros[i];
    }
    if (land->markers) {
        read_zeros(zeros, land, &terrain->markers, land->markers, spot, count);
        for (size_t i = 0; i < count; i++)
            sets[i] = sets[i] == VP_OPEN && !zeros[i] ? VP_DRAINED : sets[i];
    }
}

static vp_status load_item(void *user, size_t item, int worker)
{
    (void)worker;
    vp_land *land = ((const tour *)user)->land;
    const vp_terrain *terrain = &land->terrain;
    size_t first = terrain->first + item * ITEM_CELLS;
    size_t end = item_end(first, ITEM_CELLS, terrain->end);
    for (size_t cell = first, next; cell < end; cell = next) {
        vp_spot spot = vp_spot_of(terrain, (uint32_t)cell);
        size_t pixels_end = cell;
        if (vp_spot_is_pixel(terrain, spot)) {
            pixels_end = item_end(cell, terrain->size[0] - spot.at[0], end);
            load_row(land, cell, spot, pixels_end - cell);
        }
        next = item_end(cell, terrain->stride[1] - spot.at[0], end);
        shut_out(land, pixels_end, next);
    }
    for (size_t block = first / VP_BLOCK_CELLS; block < end / VP_BLOCK_CELLS; block++) {
        const uint32_t *sets = land->sets + block * VP_BLOCK_CELLS;
        land->blocks[block] = ~land->loops->equal(sets, VP_OUTSIDE) ? VP_BLOCK_INSIDE : 0;
        land->marks[block] = land->markers ? land->loops->equal(sets, VP_DRAINED) : 0;
    }
    return VP_OK;
}

vp_status vp_land_load(vp_land *land)
{
    shut_out(land, 0, land->terrain.first);
    shut_out(land, land->terrain.end, land->terrain.cells);
    return tour_cells(&(tour){land}, load_item);
}

/* ---- Links ---- */

/* Each way is walked again to leave the answer along it, so that none is walked a third time. */
static void follow_block(vp_land *land, void *user, size_t block)
{
    (void)user;
    uint32_t *sets = land->sets;
    const uint32_t *links = land->links;
    for (size_t cell = block * VP_BLOCK_CELLS, end = cell + VP_BLOCK_CELLS; cell < end; cell++) {
        if (VP_PEEK(sets[cell]) != VP_OPEN) continue;
        size_t last = links[cell];
        uint32_t set;
        while ((set = VP_PEEK(sets[last])) == VP_OPEN) last = links[last];
        for (size_t on = cell; on != last; on = links[on]) VP_POKE(sets[on], set);
    }
}

vp_status vp_land_follow_links(vp_land *land)
{
    return vp_land_each_block(land, VP_BLOCK_UNSETTLED, follow_block, NULL);
}

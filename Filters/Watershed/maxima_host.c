/* Local maxima on the CPU; see maxima.h. */
#include "land.h"
#include "maxima.h"
#include "summits.h"

#include "Core/job.h"

/* Finds the ground, and clears the result on the way. */
static void start_row(vp_land *land, void *user, size_t cell, vp_spot spot, size_t count)
{
    (void)cell;
    const vp_terrain *terrain = &land->terrain;
    uint64_t *ground = (uint64_t *)user + spot.volume, seen = VP_PEEK(*ground);
    uint64_t level = land->loops->highest(
        land, (char *)land->image + vp_spot_bytes(terrain, &terrain->image, spot), count);
    while (level > seen && !VP_SWAP(*ground, seen, level)) continue;
    char *to = (char *)land->out + vp_spot_bytes(terrain, &terrain->out, spot);
    const ptrdiff_t step = terrain->out.stride_bytes[0];
    if (step == 1)
        memset(to, 0, count);
    else
        for (size_t i = 0; i < count; i++) to[(ptrdiff_t)i * step] = 0;
}

/* ---- Peaks ---- */

static void judge_basin(vp_land *land, void *user, uint32_t number)
{
    (void)user;
    const vp_basin *basin = &land->basins[number];
    if (basin->target == VP_OUTSIDE || vp_is_prominent(&land->terrain, basin->level, basin->pass))
        land->states[number] = VP_BASIN_PEAK;
}

static void mark_tops(vp_land *land, void *user, size_t block)
{
    (void)user;
    const uint32_t *sets = land->sets + block * VP_BLOCK_CELLS;
    uint64_t rest = ~(land->loops->equal(sets, VP_DRAINED) | land->loops->equal(sets, VP_OUTSIDE));
    while (rest) {
        size_t i = vp_take_bit(&rest), cell = block * VP_BLOCK_CELLS + i;
        if (land->states[sets[i]] != VP_BASIN_PEAK ||
            land->basins[sets[i]].level != vp_land_level(land, cell))
            continue;
        land->links[cell] = sets[i];
        land->marks[block] |= (uint64_t)1 << i;
        land->blocks[block] |= VP_BLOCK_MARKED;
    }
}

/* ---- A pixel for each ---- */

/* Cells of one top that follow one another, along the first axis that is longer than 1. */
typedef struct run {
    vp_peak *peak;
    uint32_t first, last;
} run;

static run take_run(const vp_land *land, vp_peak *peaks, size_t block, uint64_t *tops)
{
    const uint32_t *links = land->links + block * VP_BLOCK_CELLS;
    size_t first = vp_take_bit(tops), last = first;
    while (*tops >> last & 2 && links[last + 1] == links[first]) last = vp_take_bit(tops);
    return (run){peaks + links[first], (uint32_t)(block * VP_BLOCK_CELLS + first),
                 (uint32_t)(block * VP_BLOCK_CELLS + last)};
}

static void clear_peak(vp_land *land, void *user, uint32_t basin)
{
    (void)land;
    ((vp_peak *)user)[basin] = (vp_peak){{UINT32_MAX, UINT32_MAX, UINT32_MAX}, {0}, VP_OUTSIDE};
}

static void enclose_block(vp_land *land, void *user, size_t block)
{
    for (uint64_t tops = land->marks[block]; tops;) {
        run own = take_run(land, user, block, &tops);
        vp_spot low = vp_spot_of(&land->terrain, own.first);
        vp_spot high = own.last == own.first ? low : vp_spot_of(&land->terrain, own.last);
        for (int axis = 0; axis < 3; axis++) {
            uint32_t seen = VP_PEEK(own.peak->low[axis]);
            while (low.at[axis] < seen && !VP_SWAP(own.peak->low[axis], seen, low.at[axis]))
                continue;
            seen = VP_PEEK(own.peak->high[axis]);
            while (high.at[axis] > seen && !VP_SWAP(own.peak->high[axis], seen, high.at[axis]))
                continue;
        }
    }
}

static void centre_block(vp_land *land, void *user, size_t block)
{
    const vp_terrain *terrain = &land->terrain;
    int along = terrain->size[0] > 1 ? 0 : terrain->size[1] > 1 ? 1 : 2;
    for (uint64_t tops = land->marks[block]; tops;) {
        run own = take_run(land, user, block, &tops);
        vp_peak seen = {.cell = VP_PEEK(own.peak->cell)};
        memcpy(&seen, own.peak, offsetof(vp_peak, cell));
        uint32_t cell = own.first;
        if (own.last > own.first) {
            uint32_t middle = seen.low[along] + (seen.high[along] - seen.low[along]) / 2;
            uint32_t start = vp_spot_of(terrain, cell).at[along];
            if (middle > start)
                cell = middle - start < own.last - cell ? cell + middle - start : own.last;
        }
        while (vp_peak_prefers(terrain, seen, cell) && !VP_SWAP(own.peak->cell, seen.cell, cell))
            continue;
    }
}

/* ---- The radius ---- */

static bool row_beats(const vp_land *land, const vp_peak *peaks, size_t cell, size_t first,
                      size_t end)
{
    const uint64_t own = vp_land_level(land, cell);
    for (size_t other = first; other < end; other++) {
        uint64_t level = vp_land_level(land, other);
        if (level > own) continue;
        if (level < own) return true;
        if (other < cell && land->marks[other / VP_BLOCK_CELLS] >> other % VP_BLOCK_CELLS & 1 &&
            peaks[land->links[other]].cell == other)
            return true;
    }
    return false;
}

/* A cancellation ends the search, and the caller then reports it. */
static bool is_beaten(const vp_land *land, const vp_peak *peaks, uint32_t cell, vp_spot spot)
{
    enum { LONG_REACH = 64 };
    const vp_terrain *terrain = &land->terrain;
    if (terrain->radius[0] < 2 && terrain->radius[1] < 2 && terrain->radius[2] < 2) return false;
    for (uint32_t reach = 2;; reach *= 2) {
        vp_spot corner = spot;
        uint32_t size[3];
        bool is_last = vp_search_box(terrain, reach, &corner, size);
        for (size_t z = 0; z < size[2]; z++) {
            size_t row = vp_spot_cell(terrain, corner) + z * terrain->stride[2];
            for (size_t y = 0; y < size[1]; y++, row += terrain->stride[1])
                if (row_beats(land, peaks, cell, row, row + size[0]) ||
                    (reach >= LONG_REACH && vp_job_cancelled(land->job)))
                    return true;
        }
        if (is_last) return false;
    }
}

static void mark_block(vp_land *land, void *user, size_t block)
{
    const vp_terrain *terrain = &land->terrain;
    for (uint64_t tops = land->marks[block]; tops;) {
        run own = take_run(land, user, block, &tops);
        uint32_t cell = own.peak->cell;
        if (cell < own.first || cell > own.last) continue;
        vp_spot spot = vp_spot_of(terrain, cell);
        if (vp_peak_counts(terrain, vp_land_level(land, cell), land->grounds[spot.volume]) &&
            !is_beaten(land, user, cell, spot))
            ((uint8_t *)land->out)[vp_spot_bytes(terrain, &terrain->out, spot)] = 1;
    }
}

static vp_status search_batch(vp_land *land, uint64_t *grounds, vp_room *peaks)
{
    static vp_block_work *const steps[] = {enclose_block, centre_block, mark_block};
    memset(grounds, 0, land->terrain.volumes * sizeof *grounds);
    vp_status status = vp_land_each_row(land, start_row, grounds);
    if (status == VP_OK) status = vp_land_load(land);
    if (status == VP_OK) status = vp_land_merge(land, judge_basin, mark_tops);
    if (status == VP_OK)
        status = vp_room_reserve(land->job, peaks, (land->basin_count + 1) * sizeof(vp_peak));
    if (status == VP_OK)
        status = vp_land_each_basin(land, VP_BASIN_PEAK, clear_peak, peaks->memory);
    for (int i = 0; i < 3 && status == VP_OK; i++)
        status = vp_land_each_block(land, VP_BLOCK_MARKED, steps[i], peaks->memory);
    return status != VP_OK ? status : vp_land_progress(land, 1);
}

vp_status vp_maxima_on_host(vp_job *job, const vp_info *info, const vp_terrain *terrain)
{
    bool is_done = false;
    vp_status status = VP_OK;
    if (terrain->drains && !vp_filter_input_info(job->filter, VP_MAXIMA_MASK))
        status =
            vp_mark_summits(job, terrain->radius, vp_get_number(job->filter, "lower"), &is_done);
    if (status != VP_OK || is_done) return status;
    uint64_t grounds[VP_MOST_VOLUMES];
    vp_room peaks = {0};
    vp_land land;
    status = vp_land_open(&land, job, terrain, VP_MAXIMA_MASK);
    land.grounds = grounds;
    for (bool more = true; more && status == VP_OK; more = vp_terrain_advance(&land.terrain, info))
        status = search_batch(&land, grounds, &peaks);
    return status;
}

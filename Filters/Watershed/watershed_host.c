/* The watershed on the CPU; see watershed.h. */
#include "plateaus.h"
#include "watershed.h"

static void survey_row(vp_land *land, void *user, size_t cell, vp_spot spot, size_t count)
{
    (void)cell;
    const vp_samples *markers = &land->terrain.markers;
    const char *row = (char *)land->markers + vp_spot_bytes(&land->terrain, markers, spot);
    const ptrdiff_t step = markers->stride_bytes[0];
    uint8_t any = step != markers->bytes;
    for (size_t i = 0, end = any ? 0 : count * markers->bytes; i < end; i++) any |= (uint8_t)row[i];
    if (!any) return;
    uint64_t set = 0, clear = 0, last = 0;
    bool is_bad = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = vp_bits_at(row + (ptrdiff_t)i * step, markers->bytes);
        if (bits == last || !(bits & markers->magnitude)) continue;
        last = bits;
        set |= bits;
        clear |= ~bits;
        is_bad |= !vp_label_of(markers, bits);
    }
    const uint32_t mine[VP_SEEN_WORDS] = {(uint32_t)set, (uint32_t)(set >> 32), (uint32_t)clear,
                                          (uint32_t)(clear >> 32), is_bad};
    uint32_t *seen = user;
    for (int i = 0; i < VP_SEEN_WORDS; i++)
        if (mine[i] & ~VP_PEEK(seen[i])) __atomic_fetch_or(&seen[i], mine[i], __ATOMIC_RELAXED);
}

/* ---- The levels ---- */

static void keep_pass(vp_land *land, void *user, uint32_t basin)
{
    (void)user;
    land->basins[basin].level = land->basins[basin].pass;
}

/* No way to a marker is lower than the basin's lowest pass. */
static void fill_block(vp_land *land, void *user, size_t block)
{
    (void)user;
    const vp_basin *basins = land->basins;
    const uint32_t *sets = land->sets + block * VP_BLOCK_CELLS;
    uint64_t *wide = (uint64_t *)land->levels + block * VP_BLOCK_CELLS;
    uint32_t *narrow = (uint32_t *)land->levels + block * VP_BLOCK_CELLS;
    const bool is_wide = vp_terrain_is_wide(&land->terrain);
    for (size_t i = 0; i < VP_BLOCK_CELLS; i++) {
        uint64_t pass = basins[sets[i] == VP_OUTSIDE ? VP_DRAINED : sets[i]].level;
        if (is_wide)
            wide[i] = pass > wide[i] ? pass : wide[i];
        else
            narrow[i] = (uint32_t)pass > narrow[i] ? (uint32_t)pass : narrow[i];
    }
}

/* ---- The steps ---- */

static void open_plateaus(vp_land *land, void *user, size_t block)
{
    (void)user;
    uint32_t *steps = land->sets + block * VP_BLOCK_CELLS;
    uint64_t flat = land->loops->equal(steps, VP_DRAINED) & ~land->marks[block] &
                    ~land->loops->has_lower(land, block * VP_BLOCK_CELLS);
    if (flat) land->blocks[block] |= VP_BLOCK_UNSETTLED;
    while (flat) steps[vp_take_bit(&flat)] = VP_OPEN;
}

static void queue_block(vp_land *land, void *user, size_t block)
{
    vp_front_add(user, block, land->loops->first_step(land, block * VP_BLOCK_CELLS));
}

static vp_status count_steps(vp_land *land)
{
    vp_front front = {&land->terrain, land->sets, land->links};
    vp_status status = vp_land_each_block(land, VP_BLOCK_INSIDE, open_plateaus, NULL);
    if (status == VP_OK) status = vp_land_each_block(land, VP_BLOCK_UNSETTLED, queue_block, &front);
    return status != VP_OK ? status : vp_front_spread(land->job, &front);
}

/* ---- The labels ---- */

static void link_block(vp_land *land, void *user, size_t block)
{
    (void)user;
    land->loops->upstream(land, block * VP_BLOCK_CELLS);
}

static void plant_block(vp_land *land, void *user, size_t block)
{
    (void)user;
    uint32_t *sets = land->sets + block * VP_BLOCK_CELLS;
    for (size_t i = 0; i < VP_BLOCK_CELLS; i++) sets[i] = sets[i] == VP_OUTSIDE ? sets[i] : VP_OPEN;
    for (uint64_t markers = land->marks[block]; markers;) {
        size_t i = vp_take_bit(&markers);
        sets[i] = (uint32_t)(block * VP_BLOCK_CELLS + i);
    }
    land->blocks[block] |= VP_BLOCK_UNSETTLED;
}

static uint64_t label_at(const vp_land *land, uint32_t cell)
{
    if (cell == VP_OUTSIDE) return 0;
    const vp_terrain *terrain = &land->terrain;
    int64_t place = vp_spot_bytes(terrain, &terrain->markers, vp_spot_of(terrain, cell));
    return vp_label_of(&terrain->markers,
                       vp_bits_at((char *)land->markers + place, terrain->markers.bytes));
}

static void paint_row(vp_land *land, void *user, size_t cell, vp_spot spot, size_t count)
{
    (void)user;
    const vp_samples out = land->terrain.out;
    char *to = (char *)land->out + vp_spot_bytes(&land->terrain, &out, spot);
    const uint32_t *sources = land->sets + cell;
    uint32_t source = VP_OUTSIDE;
    uint64_t label = 0;
    for (size_t i = 0; i < count; i++, to += out.stride_bytes[0]) {
        if (sources[i] != source) label = label_at(land, source = sources[i]);
        if (out.bytes == 8)
            *(uint64_t *)to = label;
        else
            *(uint32_t *)to = (uint32_t)label;
    }
}

static vp_status flood_batch(vp_land *land)
{
    vp_status status = vp_land_load(land);
    if (status == VP_OK) status = vp_land_merge(land, keep_pass, fill_block);
    if (status == VP_OK) status = vp_land_progress(land, 0.7);
    if (status == VP_OK) status = count_steps(land);
    if (status == VP_OK) status = vp_land_progress(land, 0.85);
    if (status == VP_OK) status = vp_land_each_block(land, VP_BLOCK_INSIDE, link_block, NULL);
    if (status == VP_OK) status = vp_land_each_block(land, VP_BLOCK_INSIDE, plant_block, NULL);
    if (status == VP_OK) status = vp_land_follow_links(land);
    return status != VP_OK ? status : vp_land_each_row(land, paint_row, NULL);
}

vp_status vp_watershed_on_host(vp_job *job, const vp_filter *part, const vp_terrain *terrain)
{
    const vp_info *info = vp_filter_input_info(part, 0);
    uint32_t seen[VP_SEEN_WORDS] = {0};
    int labels = VP_WATERSHED_MARKERS;
    vp_land land;
    vp_status status = vp_land_open(&land, job, terrain, VP_WATERSHED_MASK);
    if (status == VP_OK)
        status = vp_samples_open(job, labels, &land.terrain.markers, &land.markers);
    for (bool more = true; more && status == VP_OK; more = vp_terrain_advance(&land.terrain, info))
        status = vp_land_each_row(&land, survey_row, seen);
    if (status == VP_OK) status = vp_watershed_choose(part, seen, &labels);
    if (status == VP_OK && labels != VP_WATERSHED_MARKERS)
        status = vp_samples_open(job, labels, &land.terrain.markers, &land.markers);
    for (bool more = true; more && status == VP_OK; more = vp_terrain_advance(&land.terrain, info))
        status = flood_batch(&land);
    return status;
}

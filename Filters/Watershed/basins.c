/* Merges basins on the host; see cells.h. */
#include "land.h"

static void descend_block(vp_land *land, void *user, size_t block)
{
    (void)user;
    land->pits[block] = land->loops->descend(land, block * VP_BLOCK_CELLS);
    if (land->loops->equal(land->sets + block * VP_BLOCK_CELLS, VP_OPEN))
        land->blocks[block] |= VP_BLOCK_UNSETTLED | VP_BLOCK_BORDERS;
}

static void withdraw_offers(vp_basin *basin)
{
    basin->pass = UINT64_MAX;
    basin->target = VP_OUTSIDE;
}

static void number_block(vp_land *land, void *user, size_t block)
{
    (void)user;
    uint32_t basin = land->first_basins[block];
    for (uint64_t pits = land->pits[block]; pits; basin++) {
        size_t cell = block * VP_BLOCK_CELLS + vp_take_bit(&pits);
        land->sets[cell] = basin;
        land->states[basin] = VP_BASIN_LIVE;
        land->basins[basin].level = vp_land_level(land, cell);
        withdraw_offers(&land->basins[basin]);
    }
}

static vp_status find_basins(vp_land *land)
{
    vp_status status = vp_land_each_block(land, VP_BLOCK_INSIDE, descend_block, NULL);
    if (status != VP_OK) return status;
    size_t next = 1;
    for (size_t block = land->terrain.first / VP_BLOCK_CELLS;
         block < land->terrain.end / VP_BLOCK_CELLS; block++) {
        land->first_basins[block] = (uint32_t)next;
        if (land->blocks[block] & VP_BLOCK_UNSETTLED && land->pits[block])
            next += (size_t)__builtin_popcountll(land->pits[block]);
    }
    land->basin_count = next - 1;
    status = vp_room_reserve(land->job, &land->basin_room,
                             next * (sizeof *land->basins + sizeof *land->parents + 1));
    if (status != VP_OK) return status;
    land->basins = land->basin_room.memory;
    land->parents = (uint32_t *)(land->basins + next);
    land->states = (uint8_t *)(land->parents + next);
    land->basins[VP_DRAINED] = (vp_basin){.target = VP_OUTSIDE};
    land->parents[VP_DRAINED] = VP_DRAINED;
    land->states[VP_DRAINED] = VP_BASIN_GONE;
    status = vp_land_each_block(land, VP_BLOCK_UNSETTLED, number_block, NULL);
    return status != VP_OK ? status : vp_land_follow_links(land);
}

/* The target is the lock too. It is read after the pass, so it is never older. */
static void offer(vp_basin *basin, uint64_t pass, uint32_t target)
{
    for (;;) {
        uint64_t best = __atomic_load_n(&basin->pass, __ATOMIC_ACQUIRE);
        if (pass > best) return;
        uint32_t seen = VP_PEEK(basin->target);
        if (pass == best && target >= seen) return;
        if (seen == VP_OPEN || !VP_SWAP(basin->target, seen, VP_OPEN)) continue;
        best = VP_PEEK(basin->pass);
        bool wins = pass < best || (pass == best && target < seen);
        if (wins) __atomic_store_n(&basin->pass, pass, __ATOMIC_RELEASE);
        __atomic_store_n(&basin->target, wins ? target : seen, __ATOMIC_RELEASE);
        return;
    }
}

static void offer_block(vp_land *land, void *user, size_t block)
{
    (void)user;
    uint64_t passes[VP_BLOCK_CELLS];
    uint32_t targets[VP_BLOCK_CELLS];
    const uint32_t *sets = land->sets + block * VP_BLOCK_CELLS;
    uint64_t found = land->loops->passes(land, block * VP_BLOCK_CELLS, passes, targets), worthy = 0;
    if (!found) land->blocks[block] &= ~VP_BLOCK_BORDERS;
    /* Without a branch, so that the basins are fetched side by side. */
    while (found) {
        size_t i = vp_take_bit(&found);
        worthy |= (uint64_t)(passes[i] <= VP_PEEK(land->basins[sets[i]].pass)) << i;
    }
    while (worthy) {
        size_t i = vp_take_bit(&worthy);
        offer(&land->basins[sets[i]], passes[i], targets[i]);
    }
}

typedef struct rules {
    vp_basin_work *judge;
    vp_block_work *move;
} rules;

static void hook(vp_land *land, void *user, uint32_t basin)
{
    ((const rules *)user)->judge(land, NULL, basin);
    uint32_t target =
        land->states[basin] == VP_BASIN_PEAK ? VP_DRAINED : land->basins[basin].target;
    land->parents[basin] =
        vp_is_basin(target) ? vp_basin_parent(basin, target, land->basins[target].target) : target;
}

static void find_root(vp_land *land, void *user, uint32_t basin)
{
    (void)user;
    uint32_t *parents = land->parents, root = basin;
    while (vp_is_basin(root) && VP_PEEK(parents[root]) != root) root = VP_PEEK(parents[root]);
    for (uint32_t on = basin, next; on != root; on = next) {
        next = VP_PEEK(parents[on]);
        if (next != root) VP_POKE(parents[on], root);
    }
    if (root == basin) {
        withdraw_offers(&land->basins[basin]);
        if (!land->has_basins) land->has_basins = true;
        return;
    }
    land->states[basin] = VP_BASIN_GONE;
    if (!land->grounds || !vp_is_basin(root)) return;
    uint64_t summit = land->basins[basin].level, seen = VP_PEEK(land->basins[root].level);
    while (summit < seen && !VP_SWAP(land->basins[root].level, seen, summit)) continue;
}

static void move_block(vp_land *land, void *user, size_t block)
{
    ((const rules *)user)->move(land, NULL, block);
    uint32_t *restrict sets = land->sets + block * VP_BLOCK_CELLS;
    const uint32_t *parents = land->parents;
    for (size_t i = 0; i < VP_BLOCK_CELLS; i++) {
        uint32_t outside = -(uint32_t)(sets[i] == VP_OUTSIDE);
        sets[i] = parents[sets[i] & ~outside] | outside;
    }
    if (!~(land->loops->equal(sets, VP_DRAINED) | land->loops->equal(sets, VP_OUTSIDE)))
        land->blocks[block] &= ~(VP_BLOCK_UNSETTLED | VP_BLOCK_BORDERS);
}

vp_status vp_land_merge(vp_land *land, vp_basin_work *judge, vp_block_work *move)
{
    rules own = {judge, move};
    vp_status status = find_basins(land);
    land->has_basins = land->basin_count > 0;
    for (int round = 1; status == VP_OK && land->has_basins; round++) {
        land->has_basins = false;
        status = vp_land_progress(land, 0.7 * round / (round + 2));
        if (status == VP_OK) status = vp_land_each_block(land, VP_BLOCK_BORDERS, offer_block, NULL);
        if (status == VP_OK) status = vp_land_each_basin(land, VP_BASIN_LIVE, hook, &own);
        if (status == VP_OK) status = vp_land_each_basin(land, VP_BASIN_LIVE, find_root, NULL);
        if (status == VP_OK)
            status = vp_land_each_block(land, VP_BLOCK_UNSETTLED, move_block, &own);
    }
    return status;
}

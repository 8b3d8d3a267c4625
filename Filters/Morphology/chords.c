/* Any shape on the CPU, by its chords along y.
 *
 * For each row of a slice, a table holds the extrema along y for every length of chord, each made
 * from the one before. A layer of the shape is then one shifted row of the table for each dx. Its
 * extremum goes to the results of all the slices that see this one through such a layer.
 *
 * If no layer is pointed, the rows are first replaced by their extrema over a few pixels along x.
 * Chords are then that broad, and a layer needs hardly more of them than it has corners. */
#include "extrema.h"

#include <string.h>

enum { TABLE_BYTES = 24 << 10, PENDING_BYTES = 256 << 10, NARROWEST = 512, WIDEST = 4096 };
enum { MOST_PENDING_BYTES = 768 << 10, BROADEST = 7 };

typedef struct layer {
    const ptrdiff_t *chords; /* where each lies in the table */
    int count;
    bool is_as_before; /* the layer that is one nearer to the centre has the same chords */
} layer;

typedef struct sweep {
    const vp_stage_plan *stage;
    vp_keys keys;
    vp_extremum_function *extremum;
    int *level_of; /* the table's row for each reach along y, or -1 if no chord has that */
    int levels;
    int breadth;                /* of a chord, in pixels */
    ptrdiff_t across[BROADEST]; /* where those pixels lie */
    layer *layers;              /* by the distance along z */
    ptrdiff_t pitch, pending_pitch;
    /* Places in a worker's memory, which begins with room for the offsets of a ring of rows. */
    ptrdiff_t ring, table, found, spare, pending, end;
} sweep;

/* `newest` is the ring's place of the last row that the chords reach. */
static void fill_table(const sweep *all, char *memory, int newest, ptrdiff_t bytes)
{
    int radius = all->stage->radius[1], rows = 2 * radius + 1, count = 0;
    ptrdiff_t *offsets = (ptrdiff_t *)(void *)memory;
    for (int reach = 0; reach <= radius; reach++) {
        for (int dy = -reach; dy <= reach; dy += reach ? 2 * reach : 1) {
            int place = newest - radius + dy;
            offsets[count++] = all->ring + (place < 0 ? place + rows : place) * all->pitch;
        }
        if (all->level_of[reach] < 0) continue;
        ptrdiff_t level = all->table + all->level_of[reach] * all->pitch;
        all->extremum(memory + level, memory, offsets, count, bytes);
        offsets[0] = level;
        count = 1;
    }
}

/* Gives row y of the tile's results what the table has for them from the slice z. */
static void spread_row(const sweep *all, const vp_region *tile, char *memory, int64_t y, int64_t z,
                       bool is_inside)
{
    int radius = all->stage->radius[2];
    int64_t depth = vp_least(2 * radius + 1, all->keys.shape[2]);
    ptrdiff_t bytes = tile->size[0] * all->keys.pixel_bytes;
    bool is_found = false;
    for (int distance = 0; distance <= radius; distance++) {
        const layer *own = &all->layers[distance];
        is_found &= own->is_as_before || !is_inside;
        for (int dz = -distance; dz <= distance; dz += distance ? 2 * distance : 1) {
            int64_t target = z + dz;
            if (target < 0 || target >= tile->size[2] || !(is_inside || distance == radius))
                continue;
            if (!is_found && is_inside)
                all->extremum(memory + all->found, memory + all->table, own->chords, own->count,
                              bytes);
            if (!is_found && !is_inside)
                vp_keys_fill(&all->keys, memory + all->found, bytes / all->keys.sample_bytes);
            is_found = true;
            ptrdiff_t result = all->found;
            if (radius > 0) {
                result = all->pending + (target % depth * tile->size[1] + y) * all->pending_pitch;
                all->extremum(memory + result, memory, (ptrdiff_t[]){all->found, result},
                              dz == radius ? 1 : 2, bytes);
            }
            const int64_t *first = tile->index;
            if (dz == -radius)
                vp_keys_store(&all->keys,
                              (int64_t[]){first[0], first[1] + y, first[2] + target, first[3]},
                              memory + result, tile->size[0], memory + all->spare);
        }
    }
}

static void load_row(const sweep *all, char *to, const int64_t at[4], int64_t width)
{
    vp_keys_load(&all->keys, to, at, width);
    if (all->breadth > 1)
        all->extremum(to, to, all->across, all->breadth,
                      (width - all->breadth + 1) * all->keys.pixel_bytes);
}

static vp_status sweep_tile(const void *user, const vp_region *tile, void *scratch)
{
    const sweep *all = user;
    char *memory = scratch;
    const int *radius = all->stage->radius;
    int64_t corner[3], width = tile->size[0] + 2 * (int64_t)radius[0];
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = tile->index[axis] + vp_stage_shift(all->stage, axis);
    for (int64_t z = -radius[2]; z < tile->size[2] + radius[2]; z++) {
        int64_t at[4] = {corner[0] - radius[0], 0, corner[2] + z, tile->index[3]};
        bool is_inside = at[2] >= 0 && at[2] < all->keys.size[2];
        int place = 0;
        for (int64_t y = -2 * (int64_t)radius[1]; y < tile->size[1]; y++) {
            if (vp_keys_check(&all->keys) != VP_OK) return VP_ERR_CANCELLED;
            at[1] = corner[1] + y + radius[1];
            if (is_inside) load_row(all, memory + all->ring + place * all->pitch, at, width);
            if (y >= 0 && is_inside) fill_table(all, memory, place, width * all->keys.pixel_bytes);
            if (y >= 0) spread_row(all, tile, memory, y, z, is_inside);
            place = place == 2 * radius[1] ? 0 : place + 1;
        }
    }
    return VP_OK;
}

static void find_levels(sweep *all)
{
    const int *radius = all->stage->radius;
    memset(all->level_of, 0, ((size_t)radius[1] + 1) * sizeof *all->level_of);
    for (int dz = 0; dz <= radius[2]; dz++)
        for (int dx = 0; dx <= radius[0]; dx++) {
            int reach = vp_stage_reach(all->stage, 1, dx, 0, dz);
            if (reach >= 0) all->level_of[reach] = 1;
        }
    for (int reach = 0; reach <= radius[1]; reach++)
        all->level_of[reach] = all->level_of[reach] ? all->levels++ : -1;
}

/* Covers a layer with chords of that breadth, and gives their number; -1 if they do not fit in it.
 * `chords` may be NULL. */
static int cover(const sweep *all, int dz, int breadth, ptrdiff_t *chords)
{
    const int radius = all->stage->radius[0];
    int count = 0;
    for (int dx = -radius, covered = dx, covered_reach = -1; dx <= radius; dx++) {
        const int reach = vp_stage_reach(all->stage, 1, dx, 0, dz);
        if (reach < 0 || (dx < covered && reach == covered_reach)) continue;
        const int end = vp_stage_reach(all->stage, 0, 0, reach, dz) + 1;
        if (2 * end - 1 < breadth) return -1;
        covered = (int)vp_least(dx + breadth, end);
        covered_reach = reach;
        if (chords)
            chords[count] = all->level_of[reach] * all->pitch +
                            (covered - breadth + radius) * all->keys.pixel_bytes;
        count++;
    }
    return count;
}

static void choose_breadth(sweep *all)
{
    int64_t least = INT64_MAX;
    for (int breadth = 1; breadth <= BROADEST; breadth += 2) {
        /* Rows beyond the tile are broadened too. */
        int64_t loads = breadth > 1 ? 2 * (breadth + 2) : 0;
        for (int dz = 0; dz <= all->stage->radius[2]; dz++) {
            const int count = cover(all, dz, breadth, NULL);
            if (count < 0) return;
            loads += count;
        }
        if (loads >= least) return;
        least = loads;
        all->breadth = breadth;
        for (int i = 0; i < breadth; i++) all->across[i] = i * all->keys.pixel_bytes;
    }
}

static void find_layers(sweep *all, ptrdiff_t *next)
{
    for (int dz = 0; dz <= all->stage->radius[2]; dz++) {
        layer *own = &all->layers[dz];
        *own = (layer){next, cover(all, dz, all->breadth, next)};
        own->is_as_before = dz > 0 && own[-1].count == own->count &&
                            memcmp(own[-1].chords, next, (size_t)own->count * sizeof *next) == 0;
        next += own->count;
    }
}

static void lay_out(sweep *all)
{
    vp_keys *keys = &all->keys;
    const int *radius = all->stage->radius;
    int64_t rows = 2 * radius[1] + 1, depth = radius[2] ? 2 * radius[2] + 1 : 0;
    int64_t row_bytes = vp_least(vp_most(NARROWEST, TABLE_BYTES / (all->levels + 3)), WIDEST);
    row_bytes = vp_least(row_bytes, keys->allowance_bytes / (2 * rows + 4 * depth + 2));
    vp_keys_limit(keys, 0, vp_most(row_bytes / keys->pixel_bytes, 4 * (int64_t)radius[0]));
    if (depth > 0) {
        /* A tile that is lower than the shape would spend its time loading the rows beyond it. */
        int64_t each = depth * vp_keys_pitch(keys, keys->shape[0]);
        int64_t room = vp_most(PENDING_BYTES, vp_least(rows * each, MOST_PENDING_BYTES));
        vp_keys_limit(keys, 1, vp_most(4, vp_least(room, keys->allowance_bytes / 2) / each));
    }
    /* Rows beyond a tile are only loaded, and slices beyond it need only some of the layers. */
    vp_keys_share(keys, (int[]){radius[0], radius[1] > 0, radius[2]});

    all->pitch = vp_keys_pitch(keys, keys->shape[0] + 2 * (int64_t)radius[0]);
    all->pending_pitch = vp_keys_pitch(keys, keys->shape[0]);
    all->ring = vp_round_up(rows * (int64_t)sizeof(ptrdiff_t), VP_CACHE_LINE);
    all->table = all->ring + rows * all->pitch;
    all->found = all->table + all->levels * all->pitch;
    all->spare = all->found + all->pending_pitch;
    all->pending = all->spare + all->pending_pitch;
    all->end = all->pending + vp_least(depth, keys->shape[2]) * keys->shape[1] * all->pending_pitch;
}

vp_status vp_stage_by_chords(vp_job *job, const vp_stage_plan *stage)
{
    sweep all = {stage};
    size_t layers = (size_t)stage->radius[2] + 1, reaches = (size_t)stage->radius[1] + 1;
    size_t chords = layers * (2 * (size_t)stage->radius[0] + 1);
    vp_status status = vp_extrema_open(job, stage, &all.keys, &all.extremum);
    if (status == VP_OK)
        status = vp_job_memory(
            job, layers * sizeof(layer) + chords * sizeof(ptrdiff_t) + reaches * sizeof(int),
            (void **)&all.layers);
    if (status != VP_OK) return status;
    ptrdiff_t *offsets = (ptrdiff_t *)(all.layers + layers);
    all.level_of = (int *)(offsets + chords);
    find_levels(&all);
    choose_breadth(&all);
    lay_out(&all);
    find_layers(&all, offsets);
    return vp_keys_run(job, &all.keys, all.end, sweep_tile, &all);
}

/* The watershed on an OpenCL device; see watershed.h. */
#include "Core/checked.h"
#include "device.h"
#include "plateaus.h"
#include "watershed.h"
#include "watershed_narrow_text.h"
#include "watershed_wide_text.h"

/* A front crosses one tile in a round. Once the rounds have cost what the host's search would, with
 * its transfers, the plateau is taken to be a long corridor, and the host finishes it. */
enum { LEAST_ROUNDS = 256, CELLS_A_ROUND = 8192, ROUNDS_A_LOOK = 8, GROUPS_A_UNIT = 8 };

static vp_plateau_tiles tiles_of(const vp_terrain *terrain, bool full)
{
    static const uint32_t bits[][3] = {{10}, {10}, {5, 5}, {4, 3, 3}};
    const uint32_t cells = terrain->volumes * terrain->stride[3];
    vp_plateau_tiles tiles = {{1, 1, 1}, {1, cells, cells}, .total = 1};
    int axes = 0;
    for (int axis = 0; axis < 3; axis++)
        if (terrain->size[axis] > 1) tiles.stride[axes++] = terrain->stride[axis];
    int64_t moves[3], offsets[26], room = 1;
    for (int axis = 0; axis < 3; axis++) {
        tiles.span[axis] = (axis < 2 ? tiles.stride[axis + 1] : cells) / tiles.stride[axis];
        tiles.bits[axis] = bits[axes][axis];
        tiles.halo[axis] = axis < axes;
        tiles.count[axis] = (uint32_t)vp_divide_up(tiles.span[axis], 1 << tiles.bits[axis]);
        tiles.total *= tiles.count[axis];
        moves[axis] = axis < axes ? room : 0;
        room *= (1 << tiles.bits[axis]) + 2;
    }
    for (uint32_t k = vp_list_neighbours(moves, full, offsets); k-- > 0;)
        tiles.offsets[k] = (int32_t)offsets[k];
    return tiles;
}

enum { ITEM_BLOCKS = 512 };

/* Forgets all but the first steps, and queues those. */
static vp_status restart(void *user, size_t item, int worker)
{
    (void)worker;
    vp_front *front = user;
    size_t blocks = front->terrain->cells / VP_BLOCK_CELLS;
    for (size_t block = item * ITEM_BLOCKS; block < blocks && block / ITEM_BLOCKS == item;
         block++) {
        uint32_t *steps = front->steps + block * VP_BLOCK_CELLS;
        uint64_t first = 0;
        for (size_t i = 0; i < VP_BLOCK_CELLS; i++) {
            first |= (uint64_t)(steps[i] == 1) << i;
            steps[i] = vp_is_basin(steps[i]) ? VP_OPEN : steps[i];
        }
        vp_front_add(front, block, first);
    }
    return VP_OK;
}

static void count_on_host(vp_field *field, vp_room *room)
{
    const vp_terrain *terrain = &field->terrain;
    size_t bytes = terrain->cells * sizeof(uint32_t);
    if (field->status == VP_OK) field->status = vp_room_reserve(field->job, room, 2 * bytes);
    if (field->status != VP_OK) return;
    vp_front front = {terrain, room->memory, (uint32_t *)room->memory + terrain->cells};
    vp_field_read(field, front.steps, VP_B_SETS, bytes);
    size_t items = (size_t)vp_divide_up(terrain->cells / VP_BLOCK_CELLS, ITEM_BLOCKS);
    if (field->status == VP_OK) field->status = vp_job_parallel(field->job, items, restart, &front);
    if (field->status == VP_OK) field->status = vp_front_spread(field->job, &front);
    vp_field_write(field, VP_B_SETS, front.steps, bytes);
}

static void count_steps(vp_field *field, bool full, vp_room *room)
{
    const vp_plateau_tiles tiles = tiles_of(&field->terrain, full);
    const unsigned shared = VP_WITH(SETS) | VP_WITH(TILING) | VP_WITH(TILES);
    vp_field_write(field, VP_B_TILING, &tiles, sizeof tiles);
    vp_field_run(field, "open_plateaus", shared | VP_WITH(LEVELS) | VP_WITH(MARKS), 0);
    vp_field_run(field, "first_step", shared | VP_WITH(LEVELS) | VP_WITH(NEWS), 0);
    size_t groups = (size_t)vp_least(
        tiles.total, GROUPS_A_UNIT * vp_most(1, vp_job_device(field->job)->compute_units));
    for (uint32_t round = 1; field->status == VP_OK; round++) {
        if (round % ROUNDS_A_LOOK == 1) {
            vp_field_read(field, field->news, VP_B_NEWS, sizeof field->news);
            if (!field->news[VP_NEWS_COUNTS + round % 3]) return;
            if (round > LEAST_ROUNDS + field->terrain.cells / CELLS_A_ROUND) break;
        }
        vp_field_launch(field, "relax", shared | VP_WITH(NEWS), round, groups * VP_TILE_GROUP,
                        VP_TILE_GROUP);
    }
    count_on_host(field, room);
}

static void fill(vp_field *field)
{
    vp_field_run(field, "fill",
                 VP_WITH(LEVELS) | VP_WITH(SETS) | VP_WITH(PASSES) | VP_WITH(TARGETS), 0);
}

static void flood_batch(vp_field *field, bool full, vp_room *room)
{
    const unsigned cells = VP_WITH(LEVELS) | VP_WITH(SETS) | VP_WITH(MARKS);
    vp_field_start_batch(field);
    vp_field_launch(field, "load", cells | VP_WITH(IMAGE) | VP_WITH(MASK) | VP_WITH(MARKERS), 0,
                    field->terrain.cells, 0);
    vp_field_run(field, "descend", VP_WITH(LEVELS) | VP_WITH(SETS), 0);
    vp_field_merge(field, fill);
    count_steps(field, full, room);
    vp_field_run(field, "upstream", cells | VP_WITH(TARGETS), 0);
    vp_scratch *links = field->buffers[VP_B_TARGETS];
    field->buffers[VP_B_TARGETS] = field->buffers[VP_B_SETS];
    field->buffers[VP_B_SETS] = links;
    vp_field_follow_links(field);
    vp_field_run(field, "paint", VP_WITH(MARKERS) | VP_WITH(OUT) | VP_WITH(SETS), 0);
}

vp_status vp_watershed_on_device(vp_job *job, const vp_filter *part, const vp_terrain *terrain,
                                 bool full)
{
    const vp_info *info = vp_filter_input_info(part, 0);
    uint32_t seen[VP_SEEN_WORDS] = {0};
    int labels = VP_WATERSHED_MARKERS;
    vp_room room = {0};
    vp_field field;
    vp_field_open(&field, job, terrain, VP_WATERSHED_MASK,
                  vp_terrain_is_wide(terrain) ? vp_watershed_wide_text : vp_watershed_narrow_text);
    vp_field_input(&field, VP_B_MARKERS, labels, &field.terrain.markers);
    vp_field_allocate(&field, VP_B_MARKS, terrain->cells);
    vp_field_allocate(&field, VP_B_SEEN, sizeof seen);
    vp_field_allocate(&field, VP_B_TILING, sizeof(vp_plateau_tiles));
    vp_field_allocate(&field, VP_B_TILES, 3 * sizeof(uint32_t) * tiles_of(terrain, full).total);
    vp_field_write(&field, VP_B_SEEN, seen, sizeof seen);
    do {
        vp_field_start_batch(&field);
        vp_field_run(&field, "survey", VP_WITH(MARKERS) | VP_WITH(SEEN), 0);
    } while (field.status == VP_OK && vp_terrain_advance(&field.terrain, info));
    vp_field_read(&field, seen, VP_B_SEEN, sizeof seen);
    if (field.status == VP_OK) field.status = vp_watershed_choose(part, seen, &labels);
    vp_field_input(&field, VP_B_MARKERS, labels, &field.terrain.markers);
    do flood_batch(&field, full, &room);
    while (field.status == VP_OK && vp_terrain_advance(&field.terrain, info));
    return field.status;
}

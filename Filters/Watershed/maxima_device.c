/* Local maxima on an OpenCL device; see maxima.h. */
#include "Core/checked.h"
#include "device.h"
#include "maxima.h"
#include "maxima_narrow_text.h"
#include "maxima_wide_text.h"

enum {
    MOST_GROUPS = 1 << 16,
    SMALL_GROUP = 64,
    LARGE_GROUP = 256,
    LARGE_BOX = 1 << 15,
    BLOCKS_A_GROUP = 8
};

static void judge(vp_field *field)
{
    const unsigned cells = VP_WITH(LEVELS) | VP_WITH(SETS) | VP_WITH(SUMMITS);
    /* Without a height, a basin is all at one level. */
    if (!field->terrain.drains) vp_field_run(field, "climb", cells, 0);
    vp_field_run(field, "judge",
                 cells | VP_WITH(PASSES) | VP_WITH(TARGETS) | VP_WITH(NEWS) | VP_WITH(TOPS) |
                     VP_WITH(LIST),
                 0);
}

static void sweep(vp_field *field, const char *kernel, unsigned buffers)
{
    const int64_t groups =
        vp_divide_up(field->terrain.cells, (int64_t)VP_SWEEP_GROUP * VP_SWEEP_CELLS);
    vp_field_launch(field, kernel, buffers, 0, (size_t)groups * VP_SWEEP_GROUP, VP_SWEEP_GROUP);
}

/* With `count` 0 it takes the listed peaks, with up to `groups` at once. */
static void mark(vp_field *field, uint32_t count, uint32_t groups)
{
    double box = 1;
    for (int axis = 0; axis < 3; axis++) box *= 2.0 * field->terrain.radius[axis] + 1;
    size_t group = box < LARGE_BOX ? SMALL_GROUP : LARGE_GROUP;
    vp_field_launch(field, "mark",
                    VP_WITH(TARGETS) | VP_WITH(TOPS) | VP_WITH(PEAKS) | VP_WITH(OUT) |
                        VP_WITH(LEVELS) | VP_WITH(GROUNDS) | VP_WITH(NEWS) | VP_WITH(LIST),
                    count, (size_t)vp_least(groups, MOST_GROUPS) * group, group);
}

/* Whether it has marked all the peaks; see blocks.cl. */
static bool search_blocks(vp_field *field)
{
    const vp_terrain *terrain = &field->terrain;
    uint32_t count = terrain->volumes;
    for (int axis = 0; axis < 3; axis++) count *= vp_block_count(terrain, axis);
    /* A block's bits take the room of two cells. */
    if (!terrain->drains || count > terrain->cells / 2) return false;
    for (int axis = 0; axis < 3; axis++)
        if (terrain->size[axis] > INT32_MAX) return false;
    const unsigned blocks = VP_WITH(LEVELS) | VP_WITH(PASSES) | VP_WITH(TARGETS);
    vp_field_launch(field, "sound_blocks", blocks, count, count, 0);
    vp_field_launch(field, "list_peaks", blocks | VP_WITH(NEWS) | VP_WITH(GROUNDS) | VP_WITH(LIST),
                    count, count, 0);
    mark(field, 0, count / BLOCKS_A_GROUP + 1);
    vp_field_read(field, field->news, VP_B_NEWS, sizeof field->news);
    if (!field->news[VP_NEWS_PLATEAU]) return true;
    vp_field_start_batch(field);
    return false;
}

/* `room` is how many peaks their buffer holds. */
static void search_batch(vp_field *field, size_t *room)
{
    static const uint64_t zeros[VP_MOST_VOLUMES] = {0};
    const vp_terrain *terrain = &field->terrain;
    vp_field_start_batch(field);
    vp_field_write(field, VP_B_GROUNDS, zeros, terrain->volumes * field->level_bytes);
    const unsigned both = VP_WITH(LEVELS) | VP_WITH(GROUNDS);
    sweep(field, "load", both | VP_WITH(IMAGE) | VP_WITH(MASK) | VP_WITH(OUT));
    if (search_blocks(field)) return;
    sweep(field, "sift",
          both | VP_WITH(SETS) | VP_WITH(NEWS) | VP_WITH(SUMMITS) | VP_WITH(TOPS) | VP_WITH(LIST));
    if (terrain->drains && !vp_field_take_list(field)) return;
    vp_field_merge(field, judge);

    uint32_t count = field->news[VP_NEWS_COUNTS];
    if (!count) return;
    if (count > *room) {
        *room = count > 2 * *room ? count : 2 * *room;
        vp_field_allocate(field, VP_B_PEAKS, *room * sizeof(vp_peak));
    }
    const unsigned peaks = VP_WITH(TARGETS) | VP_WITH(TOPS) | VP_WITH(PEAKS);
    vp_field_run(field, "number", peaks | VP_WITH(SETS) | VP_WITH(NEWS) | VP_WITH(LIST), 0);
    for (uint32_t turn = 0; turn < 2; turn++)
        vp_field_run(field, "centre", peaks | VP_WITH(LIST), turn);
    mark(field, count, count);
}

vp_status vp_maxima_on_device(vp_job *job, const vp_info *info, const vp_terrain *terrain)
{
    size_t room = 0;
    vp_field field;
    vp_field_open(&field, job, terrain, VP_MAXIMA_MASK,
                  vp_terrain_is_wide(terrain) ? vp_maxima_wide_text : vp_maxima_narrow_text);
    vp_field_allocate(&field, VP_B_GROUNDS, terrain->volumes * field.level_bytes);
    if (terrain->drains) {
        vp_field_allocate(&field, VP_B_LIST, terrain->cells * sizeof(uint32_t));
        field.buffers[VP_B_SUMMITS] = field.buffers[VP_B_LEVELS];
    } else {
        vp_field_allocate(&field, VP_B_SUMMITS, terrain->cells * field.level_bytes);
    }
    vp_field_allocate(&field, VP_B_TOPS, terrain->cells * sizeof(uint32_t));
    field.buffers[VP_B_PEAKS] = field.buffers[VP_B_TOPS]; /* unread, until there are some */
    do search_batch(&field, &room);
    while (field.status == VP_OK && vp_terrain_advance(&field.terrain, info));
    return field.status;
}

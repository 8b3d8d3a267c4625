/* Local maxima on an OpenCL device; see maxima.h. */
#include "Core/checked.h"
#include "device.h"
#include "maxima.h"
#include "maxima_narrow_text.h"
#include "maxima_wide_text.h"

enum { MOST_GROUPS = 1 << 16, SMALL_GROUP = 64, LARGE_GROUP = 256, LARGE_BOX = 1 << 15 };

static void judge(vp_field *field)
{
    const unsigned cells = VP_WITH(LEVELS) | VP_WITH(SETS) | VP_WITH(SUMMITS);
    /* Without a height, a basin is all at one level. */
    if (!field->terrain.drains) vp_field_run(field, "climb", cells, 0);
    vp_field_run(field, "judge",
                 cells | VP_WITH(PASSES) | VP_WITH(TARGETS) | VP_WITH(NEWS) | VP_WITH(TOPS), 0);
}

/* `room` is how many peaks their buffer holds. */
static void search_batch(vp_field *field, size_t *room)
{
    static const uint64_t zeros[VP_MOST_VOLUMES] = {0};
    const vp_terrain *terrain = &field->terrain;
    vp_field_start_batch(field);
    vp_field_write(field, VP_B_GROUNDS, zeros, terrain->volumes * field->level_bytes);
    vp_field_run(field, "start", VP_WITH(IMAGE) | VP_WITH(OUT) | VP_WITH(GROUNDS), 0);
    vp_field_launch(field, "load",
                    VP_WITH(IMAGE) | VP_WITH(MASK) | VP_WITH(LEVELS) | VP_WITH(SETS) |
                        VP_WITH(GROUNDS) | VP_WITH(SUMMITS) | VP_WITH(TOPS),
                    0, terrain->cells, 0);
    vp_field_merge(field, judge);

    uint32_t count = field->news[VP_NEWS_COUNTS];
    if (!count) return;
    if (count > *room) {
        *room = count > 2 * *room ? count : 2 * *room;
        vp_field_allocate(field, VP_B_PEAKS, *room * sizeof(vp_peak));
    }
    const unsigned peaks = VP_WITH(TARGETS) | VP_WITH(TOPS) | VP_WITH(PEAKS);
    vp_field_run(field, "number", peaks | VP_WITH(SETS) | VP_WITH(NEWS), 0);
    for (uint32_t turn = 0; turn < 2; turn++) vp_field_run(field, "centre", peaks, turn);
    double box = 1;
    for (int axis = 0; axis < 3; axis++) box *= 2.0 * terrain->radius[axis] + 1;
    size_t group = box < LARGE_BOX ? SMALL_GROUP : LARGE_GROUP;
    vp_field_launch(field, "mark", peaks | VP_WITH(OUT) | VP_WITH(LEVELS) | VP_WITH(GROUNDS), count,
                    (size_t)vp_least(count, MOST_GROUPS) * group, group);
}

vp_status vp_maxima_on_device(vp_job *job, const vp_info *info, const vp_terrain *terrain)
{
    size_t room = 0;
    vp_field field;
    vp_field_open(&field, job, terrain, VP_MAXIMA_MASK,
                  vp_terrain_is_wide(terrain) ? vp_maxima_wide_text : vp_maxima_narrow_text);
    vp_field_allocate(&field, VP_B_GROUNDS, terrain->volumes * field.level_bytes);
    vp_field_allocate(&field, VP_B_SUMMITS, terrain->cells * field.level_bytes);
    vp_field_allocate(&field, VP_B_TOPS, terrain->cells * sizeof(uint32_t));
    do search_batch(&field, &room);
    while (field.status == VP_OK && vp_terrain_advance(&field.terrain, info));
    return field.status;
}

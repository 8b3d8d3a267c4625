/* Launches a stage on a device. */
#include "stage.h"

#include "Core/checked.h"
#include "GPU/Raw/raw.h"
#include "morphology_text.h"

#include <stdlib.h>
#include <string.h>
#include <voxpipe/opencl.h>

/* The first three are as in morphology.cl. */
enum { GROUP_BITS = 8, GROUP = 1 << GROUP_BITS, COLUMNS = 8, LEAST_TEAM_BITS = 4 };
enum { MOST_RADIUS_IN_ROWS = GROUP * COLUMNS / 4, OPERATIONS_A_CHORD = 4 };

typedef struct teams {
    int bits;
    int64_t width;
} teams;

/* The teams that cover a row with the fewest work-items. It has `pixels` results, and a team loads
 * up to `loadable` pixels. It `repeats` if they do not fit. */
static teams choose_teams(int64_t pixels, int64_t loadable, int radius, bool repeats)
{
    teams best = {GROUP_BITS, 1};
    int64_t least = INT64_MAX;
    for (int bits = GROUP_BITS; bits >= 0; bits--) {
        int64_t span = COLUMNS << bits,
                width = loadable <= span ? span : span - 2 * (int64_t)radius;
        if (repeats && width < span / 2) width = span;
        /* Small teams fetch memory badly, and so take only whole rows. */
        if (width <= 0 || (bits < LEAST_TEAM_BITS && width < pixels)) break;
        int64_t turns = vp_divide_up(vp_least(loadable, width + 2 * (int64_t)radius), span);
        int64_t items = vp_divide_up(pixels, width) * turns * span;
        if (items < least || (items == least && bits > LEAST_TEAM_BITS))
            best = (teams){bits, width}, least = items;
    }
    return best;
}

static vp_status run_teams(vp_job *job, const char *name, const vp_argument *arguments,
                           const int64_t size[4], teams chosen)
{
    int64_t groups = vp_divide_up(size[0], chosen.width) * job->filter->info.components;
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_morphology_text), .name = name,
                                 .arguments = arguments,
                                 .items = {(size_t)groups * GROUP,
                                           (size_t)vp_divide_up(size[1], GROUP >> chosen.bits),
                                           (size_t)(size[2] * size[3])},
                                 .group = {GROUP}});
}

typedef struct chord {
    int32_t dy, dz, reach, padding;
} chord;

static int longest_first(const void *first, const void *second)
{
    const chord *a = first, *b = second;
    if (a->reach != b->reach) return b->reach - a->reach;
    return a->dz != b->dz ? a->dz - b->dz : a->dy - b->dy;
}

static vp_status run_chords(vp_job *job, const vp_stage_plan *stage, const vp_region *region,
                            const vp_region *needed)
{
    const int *radius = stage->radius;
    chord *list =
        malloc(((2 * (size_t)radius[1] + 1) * (2 * (size_t)radius[2] + 1) + 1) * sizeof *list);
    if (!list) return vp_fail_memory();
    size_t count = 0;
    for (int dz = -radius[2]; dz <= radius[2]; dz++)
        for (int dy = -radius[1]; dy <= radius[1]; dy++) {
            list[count] = (chord){dy, dz, vp_stage_reach(stage, 0, 0, dy, dz)};
            count += list[count].reach >= 0;
        }
    qsort(list, count, sizeof *list, longest_first);
    list[count++] = (chord){.reach = -1};
    const int32_t shift[4] = {vp_stage_shift(stage, 0), vp_stage_shift(stage, 1),
                              vp_stage_shift(stage, 2)};
    teams chosen = choose_teams(region->size[0], needed->size[0], radius[0], true);
    const int64_t *size = region->size, slices = size[2] * size[3];
    const double a_slice = OPERATIONS_A_CHORD * (double)count * (double)(size[0] * size[1]) *
                           job->filter->info.components;
    const int64_t batch = vp_most(1, (int64_t)(vp_launch_operations(job->device) / a_slice));
    vp_status status = VP_OK;
    for (int64_t first = 0; first < slices && status == VP_OK; first += batch) {
        const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                         VP_BIND_OUTPUT("out"),
                                         VP_BIND_DATA("list", list, count * sizeof *list),
                                         VP_BIND_DATA("shift", shift, sizeof shift),
                                         VP_BIND_INTEGER("team_bits", chosen.bits),
                                         VP_BIND_INTEGER("width", chosen.width),
                                         VP_BIND_INTEGER("erodes", stage->erodes),
                                         VP_BIND_INTEGER("first_slice", first),
                                         {0}};
        const int64_t part[4] = {size[0], size[1], vp_least(batch, slices - first), 1};
        if (batch < slices) status = vp_job_pace(job);
        if (status == VP_OK) status = run_teams(job, "chords", arguments, part, chosen);
    }
    free(list);
    return status;
}

/* The image between the passes along x and y, if there are both. */
typedef struct between {
    vp_scratch *scratch;
    vp_box box;
    bool is_used;
} between;

static vp_status run_axis(vp_job *job, const vp_stage_plan *stage, const vp_region *region,
                          const between *middle, int axis)
{
    int radius = stage->radius[axis];
    bool writes_between = middle->is_used && axis == 0;
    int64_t size[4];
    memcpy(size, writes_between ? middle->box.size : region->size, sizeof size);
    vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                               VP_BIND_OUTPUT("out"),
                               VP_BIND_SCRATCH("between", middle->scratch),
                               VP_BIND_DATA("between_box", &middle->box, sizeof middle->box),
                               VP_BIND_INTEGER("writes_between", writes_between),
                               VP_BIND_INTEGER("radius", radius),
                               VP_BIND_INTEGER("shift", vp_stage_shift(stage, axis)),
                               VP_BIND_INTEGER("erodes", stage->erodes),
                               VP_BIND_INTEGER("reads_between", middle->is_used && axis > 0),
                               VP_BIND_INTEGER("axis", axis),
                               {0}};
    if (axis == 0 && radius <= MOST_RADIUS_IN_ROWS) {
        teams chosen = choose_teams(size[0], INT64_MAX, radius, false);
        vp_argument *own = arguments + VP_COUNT(arguments) - 3;
        own[0] = (vp_argument)VP_BIND_INTEGER("team_bits", chosen.bits);
        own[1] = (vp_argument)VP_BIND_INTEGER("width", chosen.width);
        return run_teams(job, "rows", arguments, size, chosen);
    }
    size[axis] = vp_divide_up(size[axis], 2 * radius + 1);
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_morphology_text), .name = "lines",
                                 .arguments = arguments,
                                 .items = {(size_t)(size[0] * job->filter->info.components),
                                           (size_t)size[1], (size_t)(size[2] * size[3])},
                                 .group = {GROUP / 2}});
}

vp_status vp_stage_on_device(vp_job *job, const vp_stage_plan *stage, const vp_region *region,
                             const vp_region *needed)
{
    const vp_info *input = vp_filter_input_info(job->filter, 0);
    bool suits = false;
    vp_status status = vp_stage_by_planes(job, stage, region, &suits);
    if (suits) return status;
    if (!vp_stage_is_separated(stage)) return run_chords(job, stage, region, needed);
    between middle = {.box.components = input->components,
                      .is_used = stage->radius[0] && stage->radius[1]};
    int64_t samples = input->components;
    for (int axis = 0; axis < 4; axis++) {
        const vp_region *like = axis == 0 ? region : needed;
        middle.box.first[axis] = like->index[axis];
        middle.box.size[axis] = like->size[axis];
        middle.box.stride[axis] = samples;
        middle.box.base -= like->index[axis] * samples;
        samples *= like->size[axis];
    }
    status = vp_scratch_new(job, middle.is_used ? (size_t)samples * vp_type_size(input->type) : 0,
                            &middle.scratch);
    for (int axis = 0; axis < 3 && status == VP_OK; axis++)
        if (stage->radius[axis]) status = run_axis(job, stage, region, &middle, axis);
    return status;
}

/* The layout of the cells, and the descriptions of the images that they come from. */
#include "terrain.h"

#include "Core/checked.h"
#include "Core/job.h"
#include "Core/samples.h"

#include <voxpipe/opencl.h>

/* Small volumes share a batch of up to this size, and so its launches. */
enum { BATCH_CELLS = 1 << 24 };

static vp_samples samples_of(vp_type type)
{
    uint32_t bytes = (uint32_t)vp_type_size(type);
    uint64_t all = UINT64_MAX >> (64 - 8 * bytes), sign = all / 2 + 1;
    uint32_t point = type == VP_F16 ? 10 : type == VP_F32 ? 23 : type == VP_F64 ? 52 : 0;
    bool is_signed = point || vp_is_signed_integer(type);
    return (vp_samples){.sign = is_signed ? sign : 0,
                        .magnitude = point ? all / 2 : all,
                        .greatest = point ? all / 2 >> point << point : all,
                        .bytes = bytes,
                        .fraction_bits = point};
}

vp_status vp_samples_open(vp_job *job, int input, vp_samples *samples, void **data)
{
    *samples = (vp_samples){0};
    *data = NULL;
    if (input != VP_THE_OUTPUT && !vp_filter_input_info(job->filter, input)) return VP_OK;
    vp_view view = {0};
    vp_status status;
    if (!vp_job_is_opencl(job))
        status = input == VP_THE_OUTPUT ? vp_job_output(job, &view)
                                        : vp_job_input(job, input, VP_TYPE_NONE, &view);
    else
        status = input == VP_THE_OUTPUT
                     ? vp_job_own_output(job, job->device, &view)
                     : vp_job_read(job, input, job->device, &view, &(vp_region){0});
    if (status != VP_OK) return status;
    *samples = samples_of(view.type);
    for (int axis = 0; axis < 4; axis++) samples->stride_bytes[axis] = view.stride_bytes[axis];
    samples->component_bytes = view.components > 1 ? samples->bytes : 0;
    *data = view.data;
    return VP_OK;
}

uint32_t vp_list_neighbours(const int64_t stride[3], bool full, int64_t offsets[26])
{
    uint32_t count = 0;
    for (int wanted = 1; wanted <= (full ? 3 : 1); wanted++) {
        for (int place = 0; place < 27; place++) {
            int64_t offset = 0;
            int moves = 0;
            for (int axis = 0, rest = place; axis < 3; axis++, rest /= 3) {
                offset += (rest % 3 - 1) * stride[axis];
                if (rest % 3 != 1) moves += stride[axis] ? 1 : 4;
            }
            if (moves == wanted) offsets[count++] = offset;
        }
    }
    return count;
}

static void start_batch(vp_terrain *terrain, const vp_info *info, int64_t volume)
{
    int64_t most = vp_least(VP_MOST_VOLUMES, vp_most(1, BATCH_CELLS / terrain->stride[3]));
    int64_t volumes = vp_least(most, info->size[3] * info->components - volume);
    terrain->first_time = volume / info->components;
    terrain->first_component = (uint32_t)(volume % info->components);
    terrain->volumes = (uint32_t)volumes;
    terrain->end =
        terrain->first + (uint32_t)vp_round_up(volumes * terrain->stride[3], VP_BLOCK_CELLS);
    terrain->cells = terrain->end + terrain->first;
}

bool vp_terrain_advance(vp_terrain *terrain, const vp_info *info)
{
    int64_t next =
        terrain->first_time * info->components + terrain->first_component + terrain->volumes;
    bool goes_on = next < info->size[3] * info->components;
    start_batch(terrain, info, goes_on ? next : 0);
    return goes_on;
}

vp_status vp_terrain_init(vp_terrain *terrain, const vp_info *info, const bool joins[3], bool full,
                          bool inverts)
{
    *terrain = (vp_terrain){samples_of(info->type), .components = (uint32_t)info->components};
    if (inverts) terrain->flip = terrain->image.magnitude | terrain->image.sign;
    int64_t stride = 1, guard = 1, moves[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t size = info->size[axis];
        terrain->size[axis] = (uint32_t)size;
        terrain->stride[axis] = (uint32_t)stride;
        moves[axis] = size > 1 && joins[axis] ? stride : 0;
        guard += moves[axis];
        stride *= size + (size > 1);
        if (stride + 2 * guard > UINT32_MAX - 1024)
            return vp_fail(VP_ERR_UNSUPPORTED,
                           "a volume of %lldx%lldx%lld is too large: with a margin of a few "
                           "slices, it must have under 2^32 pixels; crop or shrink it",
                           (long long)info->size[0], (long long)info->size[1],
                           (long long)info->size[2]);
    }
    terrain->stride[3] = (uint32_t)stride;
    terrain->first = (uint32_t)vp_round_up(guard, VP_BLOCK_CELLS);
    terrain->neighbours = vp_list_neighbours(moves, full, terrain->offsets);
    start_batch(terrain, info, 0);
    return VP_OK;
}

/* What a device allows a launch. */
#include "GPU/gpu.h"

#include "Core/checked.h"

#include <inttypes.h>
#include <string.h>

vp_status vp_gpu_read_limits(vp_gpu *gpu)
{
    size_t items[16] = {0};
    const struct {
        cl_device_info name;
        size_t bytes;
        void *value;
    } queries[] = {
        {CL_DEVICE_LOCAL_MEM_SIZE, sizeof gpu->local_bytes, &gpu->local_bytes},
        {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof gpu->constant_bytes, &gpu->constant_bytes},
        {CL_DEVICE_MAX_CONSTANT_ARGS, sizeof gpu->most_constants, &gpu->most_constants},
        {CL_DEVICE_MAX_PARAMETER_SIZE, sizeof gpu->argument_bytes, &gpu->argument_bytes},
        {CL_DEVICE_IMAGE_SUPPORT, sizeof gpu->has_images, &gpu->has_images},
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items},
    };
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < VP_COUNT(queries) && code == CL_SUCCESS; i++)
        code = clGetDeviceInfo(gpu->model->id, queries[i].name, queries[i].bytes, queries[i].value,
                               NULL);
    memcpy(gpu->most_items, items, sizeof gpu->most_items);
    return vp_gpu_check(gpu, "clGetDeviceInfo", code);
}

bool vp_gpu_group_fits(const vp_gpu *gpu, const vp_entry *entry, const size_t group[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (group[axis] > gpu->most_items[axis]) return false;
    return group[0] * group[1] * group[2] <= entry->most_items;
}

void vp_gpu_shrink_group(const vp_gpu *gpu, const vp_entry *entry, size_t group[3])
{
    while (group[0] * group[1] > 1 && !vp_gpu_group_fits(gpu, entry, group))
        group[group[1] > 1] /= 2;
}

vp_status vp_gpu_check_bytes(const vp_gpu *gpu, const char *what, uint64_t bytes, uint64_t most)
{
    if (bytes <= most) return VP_OK;
    return vp_fail(VP_ERR_UNSUPPORTED,
                   "the kernel needs %" PRIu64 " bytes of %s, but %s allows %" PRIu64
                   "; use another device",
                   bytes, what, gpu->model->label, most);
}

vp_status vp_gpu_check_group(const vp_gpu *gpu, const vp_entry *entry, const size_t group[3],
                             size_t local_bytes)
{
    if (vp_gpu_group_fits(gpu, entry, group))
        return vp_gpu_check_bytes(gpu, "local memory", entry->local_bytes + local_bytes,
                                  gpu->local_bytes);
    return vp_fail(VP_ERR_UNSUPPORTED,
                   "the kernel needs work-groups of %zux%zux%zu, but %s allows up to %zu items, "
                   "within %zux%zux%zu; use another device",
                   group[0], group[1], group[2], gpu->model->label, entry->most_items,
                   gpu->most_items[0], gpu->most_items[1], gpu->most_items[2]);
}

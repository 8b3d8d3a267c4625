/* An array of 2D OpenCL images, which one kernel of a job writes and the next ones sample. */
#include "GPU/Raw/layers.h"

#include "Core/checked.h"

#include <string.h>

enum { MOST_FORMATS = 512 };

static cl_image_format format_of(vp_layers_format format)
{
    static const cl_channel_order orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
    return (cl_image_format){orders[format.channels], format.is_half ? CL_HALF_FLOAT : CL_FLOAT};
}

static bool has_format(const vp_gpu *gpu, vp_layers_format format)
{
    const cl_image_format wanted = format_of(format);
    cl_image_format all[MOST_FORMATS];
    cl_uint count = 0;
    if (clGetSupportedImageFormats(gpu->context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D_ARRAY,
                                   MOST_FORMATS, all, &count) != CL_SUCCESS)
        return false;
    for (cl_uint i = 0; i < count && i < MOST_FORMATS; i++)
        if (all[i].image_channel_order == wanted.image_channel_order &&
            all[i].image_channel_data_type == wanted.image_channel_data_type)
            return true;
    return false;
}

bool vp_layers_limits(const vp_gpu *gpu, vp_layers_format *format, int64_t most[3])
{
    static const cl_device_info names[] = {
        CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE};
    if (!gpu->has_images) return false;
    /* What a driver will not tell stays 0. */
    for (int axis = 0; axis < 3; axis++) {
        size_t limit = 0;
        clGetDeviceInfo(gpu->model->id, names[axis], sizeof limit, &limit, NULL);
        if (limit == 0) return false;
        most[axis] = limit < INT32_MAX ? (int64_t)limit : INT32_MAX;
    }
    /* PoCL 3.1 lists half with one channel, but gives wrong values for it. */
    if (format->is_half && strstr(gpu->model->driver, "Portable Computing Language"))
        format->channels = 4;
    for (; format->channels <= 4; format->channels *= 2)
        if (has_format(gpu, *format)) return true;
    return false;
}

vp_status vp_layers_new(vp_gpu *gpu, vp_layers_format format, const int64_t size[3],
                        vp_layers *layers)
{
    size_t bytes = (size_t)format.channels * vp_type_size(format.is_half ? VP_F16 : VP_F32);
    for (int axis = 0; axis < 3; axis++)
        if (!vp_size_mul(bytes, (size_t)size[axis], &bytes)) return vp_fail_memory();
    vp_status status = vp_pool_charge(&gpu->base.pool, bytes);
    if (status != VP_OK) return status;
    const cl_image_format texel = format_of(format);
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D_ARRAY, (size_t)size[0], (size_t)size[1], 1,
                                 (size_t)size[2]};
    cl_int code = CL_SUCCESS;
    cl_mem memory = clCreateImage(gpu->context, CL_MEM_READ_WRITE, &texel, &shape, NULL, &code);
    if (code == CL_SUCCESS)
        *layers = (vp_layers){memory, bytes};
    else
        vp_pool_refund(&gpu->base.pool, bytes);
    return vp_gpu_check(gpu, "clCreateImage", code);
}

void vp_layers_free(vp_gpu *gpu, vp_layers *layers)
{
    if (!layers->memory) return;
    /* The driver would hold the memory until then anyway. It keeps a failure for the next call. */
    vp_queue_drain(gpu, VP_COMPUTE);
    clReleaseMemObject(layers->memory);
    vp_pool_refund(&gpu->base.pool, layers->bytes);
    *layers = (vp_layers){0};
}

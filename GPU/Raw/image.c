/* An input as an OpenCL image of floats, for the hardware to interpolate. */
#include "GPU/Raw/raw.h"

static const char PACK[] =
    "__kernel void pack(VP_INPUT(in), __global float *texels, int channels)\n"
    "{\n"
    "    long4 pixel = vp_pixel(in), at = pixel - vp_first(in), size = vp_extent(in);\n"
    "    if (!vp_contains(in, pixel)) return;\n"
    "    texels += (((at.w * size.z + at.z) * size.y + at.y) * size.x + at.x) * channels;\n"
    "    for (int c = 0; c < channels; c++)\n"
    "        texels[c] = c < vp_channels(in) ? vp_load(in, pixel, c) : 0;\n"
    "}\n";

/* The further axes are stacked along the image's last. The box's strides become steps along that.
 */
static void stack(vp_bound *bound, size_t size[3])
{
    vp_box *box = &bound->box;
    for (int axis = 0; axis < 3; axis++)
        size[axis] = axis < bound->dimensions ? (size_t)box->size[axis] : 1;
    for (int axis = bound->dimensions; axis < 4; axis++) {
        box->stride[axis] = (vp_i64)size[bound->dimensions - 1];
        size[bound->dimensions - 1] *= (size_t)box->size[axis];
    }
}

static vp_status create(vp_gpu *gpu, vp_bound *bound, const size_t size[3], int *channels)
{
    static const cl_mem_object_type shapes[] = {0, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                CL_MEM_OBJECT_IMAGE3D};
    const cl_image_desc shape = {shapes[bound->dimensions], size[0], size[1], size[2]};
    cl_int code = CL_IMAGE_FORMAT_NOT_SUPPORTED;
    /* A device need have no format but that of four channels. */
    for (int tried = 0; tried < 2 && !bound->image.memory; tried++) {
        *channels = tried || bound->box.components > 2 ? 4 : (int)bound->box.components;
        cl_image_format format = {*channels == 1   ? CL_R
                                  : *channels == 2 ? CL_RG
                                                   : CL_RGBA,
                                  CL_FLOAT};
        bound->image.memory =
            clCreateImage(gpu->context, CL_MEM_READ_ONLY, &format, &shape, NULL, &code);
    }
    /* As a lack of memory, this is tried again with smaller tiles. */
    if (code == CL_INVALID_IMAGE_SIZE)
        return vp_fail(VP_ERR_MEMORY, "%s has no OpenCL image as large as %zux%zux%zu",
                       gpu->model->label, size[0], size[1], size[2]);
    return vp_gpu_check(gpu, "clCreateImage", code);
}

vp_status vp_bind_image(vp_job *job, int input, vp_bound *bound)
{
    vp_gpu *gpu = (vp_gpu *)job->device;
    const vp_i64 *extent = bound->box.size;
    if (!gpu->has_images)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "%s has no OpenCL images; use VP_INPUT, or another device",
                       gpu->model->label);
    if (bound->box.components > 4)
        return vp_fail(VP_ERR_UNSUPPORTED, "an OpenCL image has up to 4 components, not %d",
                       (int)bound->box.components);
    size_t size[3];
    int channels = 0;
    stack(bound, size);
    vp_status status = create(gpu, bound, size, &channels);
    size_t bytes = size[0] * size[1] * size[2] * (size_t)channels * sizeof(float);
    if (status == VP_OK) status = vp_pool_charge(&gpu->base.pool, bytes);
    if (status != VP_OK) return status;
    bound->image_bytes = bytes;
    bound->buffer = &bound->image;

    vp_buffer texels = {0};
    status = vp_pool_take_briefly(&gpu->base.pool, bytes, &texels);
    const vp_argument arguments[] = {VP_BIND_INPUT("in", input),
                                     VP_BIND_SCRATCH("texels", texels.memory),
                                     VP_BIND_INTEGER("channels", channels),
                                     {0}};
    if (status == VP_OK)
        status =
            vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(PACK), .arguments = arguments,
                                                   .items = {(size_t)extent[0], (size_t)extent[1],
                                                             (size_t)(extent[2] * extent[3])}});
    if (status == VP_OK) {
        vp_command command = {VP_COMPUTE, {texels.memory}};
        pthread_mutex_lock(&gpu->queues[VP_COMPUTE].lock);
        vp_command_begin(gpu, &command);
        cl_int code = clEnqueueCopyBufferToImage(command.queue, command.buffers[0]->memory,
                                                 bound->image.memory, 0, (size_t[3]){0}, size,
                                                 VP_EVENTS(command));
        status = vp_command_end(gpu, &command, "clEnqueueCopyBufferToImage", code);
        pthread_mutex_unlock(&gpu->queues[VP_COMPUTE].lock);
    }
    vp_pool_give(&gpu->base.pool, &texels);
    return status;
}

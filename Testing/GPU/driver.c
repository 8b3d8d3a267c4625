/* Stands between the library and the OpenCL loader, to make the real device seem to be another. */
#include "Testing/GPU/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

struct driver driver;

#define REAL(name)                                                                                 \
    __typeof__(name) *real;                                                                        \
    *(void **)&real = dlsym(RTLD_NEXT, #name)

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    REAL(clGetPlatformIDs);
    driver.started = true;
    return driver.no_platform ? CL_INVALID_PLATFORM : real(num_entries, platforms, num_platforms);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    REAL(clGetDeviceInfo);
    cl_int code = real(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (param_name == CL_DEVICE_TYPE && driver.kind != AS_IT_IS)
        *(cl_device_type *)param_value =
            driver.kind == AS_GPU ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    if (param_name == CL_DEVICE_MAX_COMPUTE_UNITS && driver.kind != AS_IT_IS)
        *(cl_uint *)param_value = 100;
    if (param_name == CL_DEVICE_MAX_COMPUTE_UNITS && driver.units)
        *(cl_uint *)param_value = driver.units;
    if (param_name == CL_DEVICE_GLOBAL_MEM_SIZE && driver.memory_bytes)
        *(cl_ulong *)param_value = driver.memory_bytes;
    if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG && driver.no_doubles)
        *(cl_device_fp_config *)param_value = 0;
    if (param_name == CL_DEVICE_MAX_WORK_ITEM_SIZES && driver.most_items)
        *(size_t *)param_value = driver.most_items;
    if (param_name == CL_DEVICE_VERSION && driver.version)
        snprintf(param_value, param_value_size, "%s", driver.version);
    if (param_name == CL_DEVICE_ENDIAN_LITTLE && driver.is_big_endian)
        *(cl_bool *)param_value = CL_FALSE;
    if (param_name == CL_DEVICE_IMAGE_SUPPORT && driver.no_images)
        *(cl_bool *)param_value = CL_FALSE;
    static const cl_device_info limits[] = {
        CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE};
    for (int axis = 0; axis < 3; axis++)
        if (param_name == limits[axis] && driver.most_texels[axis])
            *(size_t *)param_value = driver.most_texels[axis];
    return code;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *pfn_notify)(const char *, const void *, size_t,
                                                         void *),
                           void *user_data, cl_int *errcode_ret)
{
    REAL(clCreateContext);
    driver.contexts++;
    if (!driver.no_context)
        return real(properties, num_devices, devices, pfn_notify, user_data, errcode_ret);
    *errcode_ret = CL_DEVICE_NOT_AVAILABLE;
    return NULL;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format *image_formats, cl_uint *num_image_formats)
{
    REAL(clGetSupportedImageFormats);
    cl_int code = real(context, flags, image_type, num_entries, image_formats, num_image_formats);
    for (cl_uint i = 0; driver.only_rgba && i < num_entries && i < *num_image_formats; i++)
        image_formats[i].image_channel_order = CL_RGBA;
    return code;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    REAL(clCreateImage);
    const size_t size[] = {image_desc->image_width, image_desc->image_height,
                           image_desc->image_array_size};
    *errcode_ret = CL_SUCCESS;
    for (int axis = 0; axis < 3; axis++)
        if (driver.most_texels[axis] && size[axis] > driver.most_texels[axis])
            *errcode_ret = CL_INVALID_IMAGE_SIZE;
    if (driver.only_rgba && image_format->image_channel_order != CL_RGBA)
        *errcode_ret = CL_IMAGE_FORMAT_NOT_SUPPORTED;
    if (driver.no_images) *errcode_ret = CL_INVALID_OPERATION;
    if (*errcode_ret != CL_SUCCESS) return NULL;
    driver.images++;
    return real(context, flags, image_format, image_desc, host_ptr, errcode_ret);
}

static _Atomic size_t bytes_held;

cl_int clReleaseMemObject(cl_mem memobj)
{
    REAL(clReleaseMemObject);
    size_t bytes = 0;
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(memobj, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    clGetMemObjectInfo(memobj, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (!(flags & CL_MEM_ALLOC_HOST_PTR)) bytes_held -= bytes;
    return real(memobj);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    REAL(clEnqueueNDRangeKernel);
    if (driver.free_bytes && bytes_held > driver.free_bytes) return driver.refusal;
    return real(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                local_work_size, num_events_in_wait_list, event_wait_list, event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    REAL(clCreateBuffer);
    if (!(flags & CL_MEM_ALLOC_HOST_PTR)) bytes_held += size;
    if (!driver.most_bytes || size <= driver.most_bytes || flags & CL_MEM_ALLOC_HOST_PTR)
        return real(context, flags, size, host_ptr, errcode_ret);
    *errcode_ret = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    REAL(clGetEventInfo);
    cl_int code = real(event, param_name, param_value_size, param_value, param_value_size_ret);
    if (driver.events_until_fault > 0 && --driver.events_until_fault == 0)
        *(cl_int *)param_value = CL_OUT_OF_RESOURCES;
    return code;
}

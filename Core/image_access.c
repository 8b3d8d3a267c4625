/* A program's own access to images: making, wrapping, mapping, and single pixels. */
#include "Core/Cpu/rows.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/image.h"
#include "Core/machine.h"

#include <string.h>

vp_image *vp_image_new(const vp_info *info)
{
    if (!info || info->struct_size != sizeof *info) {
        vp_fail(VP_ERR_ARGUMENT, "an image needs a vp_info that started from vp_info_make()");
        return NULL;
    }
    return vp_info_check(info) == VP_OK ? vp_image_make(NULL, info) : NULL;
}

static vp_status check_layout(const vp_view *packed, const void *pixels, const ptrdiff_t strides[4])
{
    ptrdiff_t sample = (ptrdiff_t)vp_type_size(packed->type);
    if (!pixels) return vp_fail(VP_ERR_ARGUMENT, "the memory to wrap is NULL");
    if ((uintptr_t)pixels % (size_t)sample != 0)
        return vp_fail(VP_ERR_ARGUMENT, "the memory to wrap is not aligned to %td bytes", sample);
    if (strides[0] != packed->stride_bytes[0])
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the stride along x is %td bytes, but must be one pixel, %td", strides[0],
                       packed->stride_bytes[0]);
    for (int axis = 1; axis < 4; axis++) {
        ptrdiff_t row = packed->stride_bytes[1];
        if (packed->region.size[axis] == 1) continue;
        if (strides[axis] % sample != 0 || (strides[axis] < row && strides[axis] > -row))
            return vp_fail(VP_ERR_ARGUMENT,
                           "the stride along %c is %td bytes, but must be whole samples and at "
                           "least a row, %td",
                           "xyzt"[axis], strides[axis], row);
    }
    return VP_OK;
}

vp_image *vp_image_wrap(const vp_info *info, void *pixels, const ptrdiff_t stride_bytes[4],
                        void (*release)(void *user), void *user)
{
    vp_image *image = vp_image_new(info);
    if (!image) return NULL;
    vp_view *view = &image->host.view;
    if (check_layout(view, pixels, stride_bytes ? stride_bytes : view->stride_bytes) != VP_OK) {
        vp_image_release(image);
        return NULL;
    }
    if (stride_bytes) memcpy(view->stride_bytes, stride_bytes, sizeof view->stride_bytes);
    view->data = pixels;
    image->wrapped = true;
    image->release = release;
    image->user = user;
    return image;
}

const vp_info *vp_image_info(const vp_image *image)
{
    if (!image) vp_fail_null();
    return image ? &image->info : NULL;
}

/* The host's snapshot is never freed before the image, so nobody need stay inside the gate. */
static vp_status touch(vp_image *image, const vp_region *region, vp_intent intent)
{
    vp_snapshot *host = NULL;
    vp_status status = vp_region_check(region, &image->info);
    if (status == VP_OK) status = vp_image_enter(image, NULL, region, intent, NULL, &host);
    vp_image_leave(image, host);
    if (status == VP_OK && intent != VP_READ) image->modified = vp_tick();
    return status;
}

void *vp_image_map(vp_image *image, const vp_region *region, vp_intent intent,
                   ptrdiff_t stride_bytes[4])
{
    if (!image) {
        vp_fail_null();
        return NULL;
    }
    if (intent != VP_READ && intent != VP_WRITE && intent != VP_OVERWRITE) {
        vp_fail(VP_ERR_ARGUMENT, "the intent must be VP_READ, VP_WRITE or VP_OVERWRITE");
        return NULL;
    }
    const vp_view *view = &image->host.view;
    if (!region) region = &view->region;
    if (touch(image, region, intent) != VP_OK) return NULL;
    pthread_mutex_lock(&image->lock);
    image->maps++;
    image->mapped_for_writing |= intent != VP_READ;
    pthread_mutex_unlock(&image->lock);
    if (stride_bytes) memcpy(stride_bytes, view->stride_bytes, sizeof view->stride_bytes);
    return vp_view_at(view, region->index[0], region->index[1], region->index[2], region->index[3]);
}

vp_status vp_image_unmap(vp_image *image)
{
    if (!image) return vp_fail_null();
    pthread_mutex_lock(&image->lock);
    bool mapped = image->maps > 0;
    if (mapped && --image->maps == 0) image->mapped_for_writing = false;
    pthread_mutex_unlock(&image->lock);
    return mapped ? VP_OK : vp_fail(VP_ERR_ARGUMENT, "the image is not mapped");
}

static vp_status find_sample(vp_image *image, const vp_region *pixel, int component,
                             vp_intent intent, void **sample)
{
    if (component < 0 || component >= image->info.components)
        return vp_fail(VP_ERR_ARGUMENT, "there is no component %d: the image has %d, from 0",
                       component, image->info.components);
    /* One pixel is seldom the last, and a download for each would be far slower than one of all. */
    vp_status status = vp_image_to_host(image);
    if (status == VP_OK) status = touch(image, pixel, intent);
    if (status != VP_OK) return status;
    const int64_t *at = pixel->index;
    *sample = (char *)vp_view_at(&image->host.view, at[0], at[1], at[2], at[3]) +
              (size_t)component * vp_type_size(image->info.type);
    return VP_OK;
}

vp_status vp_image_get_pixel(vp_image *image, int64_t x, int64_t y, int64_t z, int64_t t,
                             int component, double *value)
{
    if (!image) return vp_fail_null();
    if (!value) return vp_fail(VP_ERR_ARGUMENT, "the place for the value is NULL");
    void *sample = NULL;
    vp_status status =
        find_sample(image, &(vp_region){{x, y, z, t}, {1, 1, 1, 1}}, component, VP_READ, &sample);
    if (status == VP_OK) vp_rows_baseline.convert[VP_F64][image->info.type](value, sample, 1);
    return status;
}

vp_status vp_image_set_pixel(vp_image *image, int64_t x, int64_t y, int64_t z, int64_t t,
                             int component, double value)
{
    if (!image) return vp_fail_null();
    void *sample = NULL;
    vp_status status =
        find_sample(image, &(vp_region){{x, y, z, t}, {1, 1, 1, 1}}, component, VP_WRITE, &sample);
    if (status == VP_OK) vp_rows_baseline.convert[image->info.type][VP_F64](sample, &value, 1);
    return status;
}

vp_status vp_image_modified(vp_image *image)
{
    if (!image) return vp_fail_null();
    return touch(image, &image->host.view.region, image->wrapped ? VP_OVERWRITE : VP_WRITE);
}

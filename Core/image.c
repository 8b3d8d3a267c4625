/* The image's life, its snapshots, and the gate that keeps them in step. */
#include "Core/image.h"

#include "Core/context.h"
#include "Core/error.h"
#include "Core/geometry.h"

#include <stdlib.h>
#include <string.h>

/* More dirty regions than this are cheaper to upload as one. */
enum { MOST_DIRTY_REGIONS = 32 };

vp_image *vp_image_make(vp_context *context, const vp_info *info)
{
    vp_image *image = calloc(1, sizeof *image);
    if (!image) {
        vp_fail_memory();
        return NULL;
    }
    atomic_init(&image->references, 1);
    pthread_mutex_init(&image->lock, NULL);
    image->info = *info;
    vp_region whole = vp_info_region(info);
    image->host.view = vp_view_packed(NULL, &whole, info->type, info->components);
    image->context = context ? vp_context_retain(context) : NULL;
    return image;
}

static void drop(vp_snapshot **link)
{
    vp_snapshot *snapshot = *link;
    *link = snapshot->next;
    vp_pool_give(&snapshot->device->pool, &snapshot->buffer);
    vp_context_free(snapshot->device->context);
    free(snapshot->dirty.regions);
    free(snapshot);
}

vp_image *vp_image_retain(vp_image *image)
{
    if (image) atomic_fetch_add(&image->references, 1);
    return image;
}

void vp_image_release(vp_image *image)
{
    if (!image || atomic_fetch_sub(&image->references, 1) > 1) return;
    while (image->devices) drop(&image->devices);
    if (image->context)
        vp_pool_give(&image->context->cpu.pool, &image->host.buffer);
    else if (image->host.buffer.memory)
        vp_host_allocator.discard(NULL, image->host.buffer);
    if (image->release) image->release(image->user);
    vp_context_free(image->context);
    pthread_mutex_destroy(&image->lock);
    free(image->host.dirty.regions);
    free(image);
}

static size_t bytes_in(const vp_image *image, const vp_region *region)
{
    return (size_t)vp_region_pixels(region) * vp_info_pixel_bytes(&image->info);
}

static vp_status allocate_host(vp_image *image)
{
    vp_snapshot *host = &image->host;
    if (host->view.data) return VP_OK;
    size_t bytes = bytes_in(image, &host->view.region);
    vp_status status;
    if (image->context) {
        status = vp_pool_take(&image->context->cpu.pool, bytes, &host->buffer);
    } else {
        status = vp_host_allocator.obtain(NULL, bytes, &host->buffer.memory);
        host->buffer.bytes = bytes;
    }
    host->view.data = host->buffer.memory;
    return status;
}

static vp_status transfer(vp_image *image, vp_snapshot *remote, const vp_region *region, bool up)
{
    vp_device *device = remote->device;
    vp_counters *counters = &device->context->counters;
    const vp_view *host = &image->host.view;
    vp_status status = up ? device->ops->upload(device, &remote->view, host, region)
                          : device->ops->download(device, host, &remote->view, region);
    if (status != VP_OK) return status;
    atomic_fetch_add(up ? &counters->uploads : &counters->downloads, 1);
    atomic_fetch_add(up ? &counters->upload_bytes : &counters->download_bytes,
                     (int64_t)bytes_in(image, region));
    return vp_region_set_remove(up ? &remote->dirty : &image->host.dirty, region);
}

/* Finds a part of `region` that is dirty in `snapshot`. */
static bool find_dirty(const vp_snapshot *snapshot, const vp_region *region, vp_region *part)
{
    for (size_t i = 0; i < snapshot->dirty.count; i++)
        if (vp_region_intersect(&snapshot->dirty.regions[i], region, part)) return true;
    return false;
}

/* Downloads all that is clean on the device, dirty on the host and within `region`. */
static vp_status download(vp_image *image, vp_snapshot *remote, const vp_region *region)
{
    vp_region held, part;
    if (!vp_region_intersect(&remote->view.region, region, &held)) return VP_OK;
    vp_region_set wanted = {0};
    vp_status status = VP_OK;
    for (size_t i = 0; i < image->host.dirty.count && status == VP_OK; i++)
        if (vp_region_intersect(&image->host.dirty.regions[i], &held, &part))
            status = vp_region_set_add(&wanted, &part);
    for (size_t i = 0; i < remote->dirty.count && status == VP_OK; i++)
        status = vp_region_set_remove(&wanted, &remote->dirty.regions[i]);
    if (status == VP_OK && wanted.count > 0) status = allocate_host(image);
    for (size_t i = 0; i < wanted.count && status == VP_OK; i++)
        status = transfer(image, remote, &wanted.regions[i], false);
    free(wanted.regions);
    return status;
}

static vp_status refresh_host(vp_image *image, const vp_region *region)
{
    vp_status status = allocate_host(image);
    vp_region part;
    for (vp_snapshot *remote = image->devices; remote && status == VP_OK; remote = remote->next) {
        if (!find_dirty(&image->host, region, &part)) return VP_OK;
        if (!atomic_load(&remote->device->lost)) status = download(image, remote, region);
    }
    if (status == VP_OK && find_dirty(&image->host, region, &part))
        return vp_fail(VP_ERR_DEVICE, "the image's pixels were on a device that has failed");
    return status;
}

static vp_status refresh_device(vp_image *image, vp_snapshot *remote, const vp_region *region)
{
    vp_status status = VP_OK;
    vp_region part;
    while (status == VP_OK && find_dirty(remote, region, &part)) {
        status = refresh_host(image, &part);
        if (status == VP_OK) status = transfer(image, remote, &part, true);
    }
    return status;
}

static vp_status snapshot_on(vp_image *image, vp_device *device, const vp_region *region,
                             const int reach[3], vp_snapshot **found)
{
    for (*found = image->devices; *found; *found = (*found)->next)
        if ((*found)->device == device && vp_region_contains(&(*found)->view.region, region))
            return VP_OK;
    /* Others on this device hold the wrong part. Save what only they have, and free them. */
    for (vp_snapshot **link = &image->devices; *link;) {
        if ((*link)->device != device || (*link)->users > 0) {
            link = &(*link)->next;
            continue;
        }
        vp_status status = download(image, *link, &image->host.view.region);
        if (status != VP_OK) return status;
        drop(link);
    }
    vp_region room = *region;
    for (int axis = 0; axis < 3 && reach; axis++) {
        room.index[axis] -= reach[axis];
        room.size[axis] += 2 * (int64_t)reach[axis];
    }
    vp_region_intersect(&room, &image->host.view.region, &room);
    region = &room;
    vp_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) return vp_fail_memory();
    snapshot->device = device;
    vp_context_retain(device->context);
    snapshot->next = image->devices;
    image->devices = snapshot;
    vp_status status = vp_region_set_add(&snapshot->dirty, region);
    if (status == VP_OK)
        status = vp_pool_take(&device->pool, bytes_in(image, region), &snapshot->buffer);
    if (status != VP_OK) {
        drop(&image->devices);
        return status;
    }
    snapshot->view =
        vp_view_packed(snapshot->buffer.memory, region, image->info.type, image->info.components);
    *found = snapshot;
    return VP_OK;
}

static vp_status dirty_others(vp_image *image, vp_snapshot *writer, const vp_region *region)
{
    vp_snapshot *host = &image->host;
    vp_status status = vp_region_set_remove(&writer->dirty, region);
    if (status == VP_OK && writer != host) status = vp_region_set_add(&host->dirty, region);
    for (vp_snapshot *other = image->devices; other && status == VP_OK; other = other->next) {
        vp_region part;
        if (other == writer || !vp_region_intersect(&other->view.region, region, &part)) continue;
        status = vp_region_set_add(&other->dirty, &part);
        /* Calling clean pixels dirty is safe only if the host has them all. */
        if (other->dirty.count > MOST_DIRTY_REGIONS && host->dirty.count == 0)
            vp_region_set_simplify(&other->dirty);
    }
    return status;
}

vp_status vp_image_enter(vp_image *image, vp_device *device, const vp_region *region,
                         vp_intent intent, const int reach[3], vp_snapshot **snapshot)
{
    vp_snapshot *own = &image->host;
    vp_status status;
    pthread_mutex_lock(&image->lock);
    if (!device || vp_device_is_host(device)) {
        status = intent == VP_OVERWRITE ? allocate_host(image) : refresh_host(image, region);
    } else {
        status = snapshot_on(image, device, region, reach, &own);
        if (status == VP_OK && intent != VP_OVERWRITE) status = refresh_device(image, own, region);
    }
    if (status == VP_OK && intent != VP_READ) status = dirty_others(image, own, region);
    if (status == VP_OK) own->users++;
    pthread_mutex_unlock(&image->lock);
    *snapshot = status == VP_OK ? own : NULL;
    return status;
}

void vp_image_leave(vp_image *image, vp_snapshot *snapshot)
{
    if (!snapshot) return;
    pthread_mutex_lock(&image->lock);
    snapshot->users--;
    pthread_mutex_unlock(&image->lock);
}

vp_status vp_image_to_host(vp_image *image)
{
    pthread_mutex_lock(&image->lock);
    vp_status status = refresh_host(image, &image->host.view.region);
    pthread_mutex_unlock(&image->lock);
    return status;
}

void vp_image_drop_copies(vp_image *image)
{
    if (!image) return;
    pthread_mutex_lock(&image->lock);
    for (vp_snapshot **link = &image->devices; *link && image->host.dirty.count == 0;) {
        if ((*link)->users == 0)
            drop(link);
        else
            link = &(*link)->next;
    }
    pthread_mutex_unlock(&image->lock);
}

bool vp_image_intact(vp_image *image)
{
    pthread_mutex_lock(&image->lock);
    bool intact = true;
    for (const vp_snapshot *remote = image->devices; remote; remote = remote->next)
        if (atomic_load(&remote->device->lost) && image->host.dirty.count > 0) intact = false;
    pthread_mutex_unlock(&image->lock);
    return intact;
}

bool vp_image_is_on_device(vp_image *image)
{
    pthread_mutex_lock(&image->lock);
    const vp_snapshot *remote = image->devices;
    while (remote && remote->dirty.count > 0) remote = remote->next;
    pthread_mutex_unlock(&image->lock);
    return remote != NULL;
}

bool vp_image_is_being_written(vp_image *image)
{
    pthread_mutex_lock(&image->lock);
    bool writing = image->mapped_for_writing;
    pthread_mutex_unlock(&image->lock);
    return writing;
}

/* The addresses that the host's snapshot spans; an empty range if it has no memory yet. */
static void host_span(vp_image *image, uintptr_t span[2])
{
    pthread_mutex_lock(&image->lock);
    const vp_view *view = &image->host.view;
    span[0] = span[1] = (uintptr_t)view->data;
    for (int axis = 0; axis < 4 && view->data; axis++) {
        ptrdiff_t reach = view->stride_bytes[axis] * (view->region.size[axis] - (axis > 0));
        span[reach > 0] += (uintptr_t)reach;
    }
    pthread_mutex_unlock(&image->lock);
}

bool vp_image_shares_memory(vp_image *a, vp_image *b)
{
    uintptr_t first[2], second[2];
    host_span(a, first);
    host_span(b, second);
    return a == b || (first[0] < second[1] && second[0] < first[1]);
}

vp_status vp_image_copy(vp_image *to, vp_image *from, const int64_t index[4])
{
    vp_region whole = vp_info_region(&to->info), part = whole;
    memcpy(part.index, index, sizeof part.index);
    vp_snapshot *source = NULL, *target = NULL;
    vp_status status = vp_image_enter(from, NULL, &part, VP_READ, NULL, &source);
    if (status == VP_OK) status = vp_image_enter(to, NULL, &whole, VP_OVERWRITE, NULL, &target);
    if (status == VP_OK) {
        vp_view placed = target->view;
        placed.region = part;
        vp_view_copy(&placed, &source->view, &part);
    }
    vp_image_leave(to, target);
    vp_image_leave(from, source);
    return status;
}

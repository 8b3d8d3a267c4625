/* The gate, which keeps an image's snapshots in step. All but the last few functions here are
 * called with the image's lock, and let go of it while pixels cross the bus. */
#include "Core/image.h"

#include "Core/checked.h"
#include "Core/context.h"
#include "Core/error.h"
#include "Core/geometry.h"

#include <stdlib.h>

/* More dirty regions than this are cheaper to upload as one. */
enum { MOST_DIRTY_REGIONS = 32 };

static size_t bytes_in(const vp_image *image, const vp_region *region)
{
    return (size_t)vp_region_pixels(region) * vp_info_pixel_bytes(&image->info);
}

static vp_status scroll_to(vp_image *image, const vp_region *region)
{
    int axis = image->slide.axis;
    int64_t live = image->slide.live;
    for (const vp_snapshot *remote = image->devices; remote; remote = remote->next)
        if (remote->busy) live = vp_least(live, remote->view.region.index[axis]);
    vp_view *view = &image->host.view;
    vp_status status =
        vp_scroll_to(&image->scroll, &image->context->cpu.pool, bytes_in(image, &view->region),
                     (size_t)(live * view->stride_bytes[axis]),
                     (size_t)(vp_range_of(region, axis).to * view->stride_bytes[axis]));
    if (!view->data) view->data = image->scroll.base;
    if (!view->data) atomic_store(&image->context->lacks_addresses, true);
    return status;
}

static vp_status allocate_host(vp_image *image, const vp_region *region)
{
    vp_snapshot *host = &image->host;
    if (image->scroll.chunk_bytes) return scroll_to(image, region);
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

/* Afterwards anything may have changed, but that the snapshot is still there. */
static void await_transfer(vp_image *image, vp_snapshot *remote)
{
    remote->users++;
    while (remote->busy) pthread_cond_wait(&image->moved, &image->lock);
    remote->users--;
}

static vp_status transfer(vp_image *image, vp_snapshot *remote, vp_way way, const vp_region *region)
{
    vp_device *device = remote->device;
    vp_counters *counters = &device->context->counters;
    const vp_view *host = &image->host.view;
    bool up = way == VP_UPLOAD;
    remote->busy = true;
    remote->users++;
    pthread_mutex_unlock(&image->lock);
    vp_status status = device->ops->move(device, way, up ? &remote->view : host,
                                         up ? host : &remote->view, region);
    vp_lock(&image->lock);
    remote->users--;
    remote->busy = false;
    pthread_cond_broadcast(&image->moved);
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

/* Finds a part of `region` that is dirty in `to` and clean in `from`; it is empty if there is none.
 */
static vp_status find_to_move(const vp_snapshot *to, const vp_snapshot *from,
                              const vp_region *region, vp_region *part)
{
    vp_region held;
    vp_region_set parts = {0};
    vp_status status = VP_OK;
    bool meets = vp_region_intersect(&from->view.region, region, &held);
    for (size_t i = 0; i < to->dirty.count && meets && status == VP_OK; i++)
        if (vp_region_intersect(&to->dirty.regions[i], &held, part))
            status = vp_region_set_add(&parts, part);
    for (size_t i = 0; i < from->dirty.count && parts.count > 0 && status == VP_OK; i++)
        status = vp_region_set_remove(&parts, &from->dirty.regions[i]);
    *part = status == VP_OK && parts.count > 0 ? parts.regions[0] : (vp_region){0};
    free(parts.regions);
    return status;
}

/* A snapshot to wait for, before `part` is fetched from `remote`. Another on its device may hold
 * the same pixels, and two threads must not both bring them to the host. */
static vp_snapshot *find_busy(const vp_image *image, const vp_snapshot *remote,
                              const vp_region *part)
{
    vp_region common;
    for (vp_snapshot *other = image->devices; other; other = other->next)
        if (other->busy && other->device == remote->device &&
            vp_region_intersect(&other->view.region, part, &common))
            return other;
    return NULL;
}

/* Downloads all that is clean on the device, dirty on the host and within `region`. */
static vp_status download(vp_image *image, vp_snapshot *remote, const vp_region *region, bool *any)
{
    for (;;) {
        vp_region part;
        vp_status status = find_to_move(&image->host, remote, region, &part);
        if (vp_region_pixels(&part) == 0) return status;
        *any = true;
        vp_snapshot *busy = find_busy(image, remote, &part);
        if (busy) {
            remote->users++;
            await_transfer(image, busy);
            remote->users--;
            continue;
        }
        status = allocate_host(image, &part);
        if (status == VP_OK) status = transfer(image, remote, VP_DOWNLOAD, &part);
        if (status != VP_OK) return status;
    }
}

static vp_status fail_lost(const vp_image *image)
{
    for (const vp_snapshot *remote = image->devices; remote; remote = remote->next)
        if (atomic_load(&remote->device->lost) &&
            remote->device->ops->finish(remote->device) != VP_OK)
            return vp_fail(VP_ERR_DEVICE, "the image's pixels were lost when %s", vp_last_error());
    return vp_fail(VP_ERR_DEVICE, "the image's pixels were on a device that has failed");
}

static vp_status refresh_host(vp_image *image, const vp_region *region)
{
    vp_status status = allocate_host(image, region);
    vp_region part;
    while (status == VP_OK && find_dirty(&image->host, region, &part)) {
        bool any = false;
        for (vp_snapshot *remote = image->devices; remote && status == VP_OK; remote = remote->next)
            if (!atomic_load(&remote->device->lost)) status = download(image, remote, region, &any);
        if (status == VP_OK && !any) return fail_lost(image);
    }
    return status;
}

/* Takes what the device's other snapshots have of the region. */
static vp_status copy_from_others(vp_image *image, vp_snapshot *remote, const vp_region *region)
{
    vp_device *device = remote->device;
    vp_status status = VP_OK;
    for (const vp_snapshot *other = image->devices; other; other = other->next) {
        while (other != remote && other->device == device && status == VP_OK) {
            vp_region part;
            status = find_to_move(remote, other, region, &part);
            if (vp_region_pixels(&part) == 0) break;
            status =
                device->ops->move(device, VP_WITHIN_DEVICE, &remote->view, &other->view, &part);
            if (status == VP_OK) status = vp_region_set_remove(&remote->dirty, &part);
        }
    }
    return status;
}

static vp_status refresh_device(vp_image *image, vp_snapshot *remote, const vp_region *region)
{
    vp_status status = copy_from_others(image, remote, region);
    vp_region wanted, part;
    while (status == VP_OK && find_dirty(remote, region, &wanted)) {
        status = refresh_host(image, &wanted);
        if (status == VP_OK && remote->busy)
            await_transfer(image, remote);
        else if (status == VP_OK && find_dirty(remote, &wanted, &part))
            status = transfer(image, remote, VP_UPLOAD, &part);
    }
    return status;
}

/* The new snapshot has one user. Its buffer has room for `length` along the sliding axis. */
static vp_status add_snapshot(vp_image *image, vp_device *device, const vp_region *region,
                              int64_t length, vp_snapshot **added)
{
    vp_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) return vp_fail_memory();
    *snapshot = (vp_snapshot){.device = device, .users = 1, .next = image->devices};
    snapshot->spent_at = image->slide.on ? vp_range_of(region, image->slide.axis).to : INT64_MAX;
    vp_context_retain(device->context);
    image->devices = snapshot;
    vp_region room = *region;
    room.size[image->slide.axis] = vp_most(length, room.size[image->slide.axis]);
    vp_status status = vp_region_set_add(&snapshot->dirty, region);
    if (status == VP_OK)
        status = vp_pool_take(&device->pool, bytes_in(image, &room), &snapshot->buffer);
    if (status != VP_OK) {
        vp_image_drop_snapshot(image, snapshot);
        return status;
    }
    snapshot->view =
        vp_view_packed(snapshot->buffer.memory, region, image->info.type, image->info.components);
    *added = snapshot;
    return VP_OK;
}

static void drop_spent(vp_image *image)
{
    for (vp_snapshot *remote = image->devices, *next; remote; remote = next) {
        next = remote->next;
        if (remote->users == 0 && remote->spent_at <= image->slide.live)
            vp_image_drop_snapshot(image, remote);
    }
}

/* Others on this device hold the wrong part. Saves what only they have, and frees them; those
 * within `room` are left for absorb(). */
static vp_status make_room(vp_image *image, const vp_device *device, const vp_region *room)
{
    for (vp_snapshot *other = image->devices, *next; other; other = next) {
        bool goes = other->device == device && other->users == 0 &&
                    !vp_region_contains(room, &other->view.region);
        vp_status status =
            goes ? download(image, other, &image->host.view.region, &(bool){0}) : VP_OK;
        if (status != VP_OK) return status;
        next = other->next;
        if (goes && other->users == 0) vp_image_drop_snapshot(image, other);
    }
    return VP_OK;
}

/* A new snapshot replaces the device's that lie within it, so that a piece which only lacked room
 * for a halo does not go through the host. */
static vp_status absorb(vp_image *image, vp_snapshot *larger)
{
    vp_status status = copy_from_others(image, larger, &larger->view.region);
    for (vp_snapshot *other = larger->next, *next; other && status == VP_OK; other = next) {
        next = other->next;
        if (other->device == larger->device && other->users == 0 &&
            vp_region_contains(&larger->view.region, &other->view.region))
            vp_image_drop_snapshot(image, other);
    }
    return status;
}

/* A sliding image's new window takes over from the device's snapshots that do not lie ahead. */
static vp_status take_over(vp_image *image, vp_snapshot *window)
{
    const vp_slide slide = image->slide;
    vp_status status = copy_from_others(image, window, &window->view.region);
    for (vp_snapshot *other = window->next; other && status == VP_OK; other = other->next) {
        int64_t end = vp_range_of(&other->view.region, slide.axis).to;
        if (other->device != window->device || end > slide.window.to || end <= slide.window.from)
            continue;
        /* If the devices' shares have changed, some of it is no longer this one's. */
        vp_region rest[8], kept = vp_region_along(&other->view.region, slide.axis, slide.window);
        int count = vp_region_subtract(&kept, &window->view.region, rest);
        for (int i = 0; i < count && status == VP_OK; i++)
            status = download(image, other, &rest[i], &(bool){0});
        if (status == VP_OK) other->spent_at = vp_least(other->spent_at, slide.window.from);
    }
    drop_spent(image);
    return status;
}

/* Counts the caller as a user of *found, unless that is left NULL. */
static vp_status snapshot_on(vp_image *image, vp_device *device, const vp_region *region,
                             const int reach[3], vp_snapshot **found)
{
    const vp_slide *slide = &image->slide;
    for (*found = image->devices; *found; *found = (*found)->next) {
        if ((*found)->device != device || !vp_region_contains(&(*found)->view.region, region) ||
            (slide->on && (*found)->spent_at <= slide->window.from))
            continue;
        (*found)->users++;
        return VP_OK;
    }
    vp_region room = reach ? vp_region_widen(region, reach) : *region;
    if (slide->on) room = vp_region_along(&room, slide->axis, slide->window);
    vp_region_intersect(&room, &image->host.view.region, &room);
    vp_status status = slide->on ? VP_OK : make_room(image, device, &room);
    if (status == VP_OK) status = add_snapshot(image, device, &room, slide->longest, found);
    if (status != VP_OK) return status;
    return slide->on ? take_over(image, *found) : absorb(image, *found);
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
    vp_lock(&image->lock);
    if (!device || vp_device_is_host(device)) {
        own->users++;
        status =
            intent == VP_OVERWRITE ? allocate_host(image, region) : refresh_host(image, region);
    } else {
        status = snapshot_on(image, device, region, reach, &own);
        if (status == VP_OK && intent != VP_OVERWRITE) status = refresh_device(image, own, region);
    }
    if (status == VP_OK && intent != VP_READ) status = dirty_others(image, own, region);
    if (status != VP_OK && own) own->users--;
    pthread_mutex_unlock(&image->lock);
    *snapshot = status == VP_OK ? own : NULL;
    return status;
}

void vp_image_leave(vp_image *image, vp_snapshot *snapshot)
{
    if (!snapshot) return;
    vp_lock(&image->lock);
    snapshot->users--;
    pthread_mutex_unlock(&image->lock);
}

vp_status vp_image_fetch(vp_image *image, const vp_region *region)
{
    vp_lock(&image->lock);
    vp_status status = refresh_host(image, region);
    pthread_mutex_unlock(&image->lock);
    return status;
}

vp_status vp_image_send_ahead(vp_image *image, vp_device *device, const vp_region *region)
{
    vp_snapshot *ahead = NULL;
    vp_lock(&image->lock);
    vp_status status = add_snapshot(image, device, region, image->slide.stride, &ahead);
    if (status == VP_OK) status = refresh_device(image, ahead, region);
    if (ahead) ahead->users--;
    pthread_mutex_unlock(&image->lock);
    return status;
}

void vp_image_slide(vp_image *image, vp_range window)
{
    vp_lock(&image->lock);
    image->slide.window = window;
    pthread_mutex_unlock(&image->lock);
}

vp_status vp_image_forget(vp_image *image, int64_t before)
{
    vp_lock(&image->lock);
    vp_region dead =
        vp_region_along(&image->host.view.region, image->slide.axis, (vp_range){0, before});
    vp_status status = before > 0 ? vp_region_set_remove(&image->host.dirty, &dead) : VP_OK;
    image->slide.live = before;
    drop_spent(image);
    pthread_mutex_unlock(&image->lock);
    return status;
}

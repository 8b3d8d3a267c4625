/* The image's life, and questions about its snapshots. */
#include "Core/image.h"

#include "Core/context.h"
#include "Core/error.h"
#include "Core/geometry.h"

#include <stdlib.h>
#include <string.h>

vp_image *vp_image_make(vp_context *context, const vp_info *info)
{
    vp_image *image = calloc(1, sizeof *image);
    if (!image) {
        vp_fail_memory();
        return NULL;
    }
    atomic_init(&image->references, 1);
    pthread_mutex_init(&image->lock, NULL);
    pthread_cond_init(&image->moved, NULL);
    image->info = *info;
    vp_region whole = vp_info_region(info);
    image->host.view = vp_view_packed(NULL, &whole, info->type, info->components);
    image->context = context ? vp_context_retain(context) : NULL;
    return image;
}

static void release_original(void *user)
{
    vp_image_release(user);
}

vp_image *vp_image_alias(vp_context *context, vp_image *image)
{
    vp_image *alias = vp_image_make(context, &image->info);
    if (!alias) return NULL;
    alias->host.view = image->host.view;
    alias->release = release_original;
    alias->user = vp_image_retain(image);
    return alias;
}

void vp_image_drop_snapshot(vp_image *image, vp_snapshot *snapshot)
{
    vp_snapshot **link = &image->devices;
    while (*link != snapshot) link = &(*link)->next;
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
    for (vp_snapshot *remote = image->devices, *next; remote; remote = next) {
        next = remote->next;
        vp_image_drop_snapshot(image, remote);
    }
    if (image->context) vp_scroll_free(&image->scroll, &image->context->cpu.pool);
    if (image->context)
        vp_pool_give(&image->context->cpu.pool, &image->host.buffer);
    else if (image->host.buffer.memory)
        vp_host_allocator.discard(NULL, image->host.buffer);
    if (image->release) image->release(image->user);
    vp_context_free(image->context);
    pthread_cond_destroy(&image->moved);
    pthread_mutex_destroy(&image->lock);
    free(image->host.dirty.regions);
    free(image);
}

void vp_image_drop_copies(vp_image *image)
{
    if (!image) return;
    pthread_mutex_lock(&image->lock);
    for (vp_snapshot *remote = image->devices, *next; remote && image->host.dirty.count == 0;
         remote = next) {
        next = remote->next;
        if (remote->users == 0) vp_image_drop_snapshot(image, remote);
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

bool vp_image_is_on_host(vp_image *image)
{
    pthread_mutex_lock(&image->lock);
    const bool is_clean = image->host.dirty.count == 0;
    pthread_mutex_unlock(&image->lock);
    return is_clean;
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

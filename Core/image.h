/* The image's snapshots, and the gate through which all access to pixels goes. */
#ifndef VP_CORE_IMAGE_H
#define VP_CORE_IMAGE_H

#include "Core/device.h"
#include "Core/region_set.h"

/* A copy of some pixels in one memory. Each pixel that has been written is clean in at least one
 * snapshot, and all the clean copies of it are equal. */
typedef struct vp_snapshot {
    vp_device *device; /* NULL for the host's; else its context is retained */
    vp_buffer buffer;  /* empty if the memory is the caller's */
    vp_view view;      /* all that it holds: for the host, the whole image */
    vp_region_set dirty;
    int users; /* those between the gate and vp_image_leave() */
    struct vp_snapshot *next;
} vp_snapshot;

struct vp_image {
    atomic_int references;
    vp_info info;
    vp_context *context; /* whose pool gives the host memory; NULL if a user made the image */
    bool wrapped;
    size_t spilled_bytes; /* not 0 if the host's snapshot is a temporary file's mapping */
    void (*release)(void *user);
    void *user;
    _Atomic uint64_t modified; /* when a user last changed it; 0 if none has */

    pthread_mutex_t lock; /* guards the rest */
    vp_snapshot host;     /* its view's data is NULL until someone asks */
    vp_snapshot *devices;
    int maps;
    bool mapped_for_writing;
};

/* An image whose pixels are undefined until they are overwritten, or zeros without a context. */
vp_image *vp_image_make(vp_context *context, const vp_info *info);

/* spill.c: gives a new image a temporary file for host memory. */
vp_status vp_image_spill(vp_image *image);
/* If the image has spilled, takes the pages that have been touched out of the process. */
void vp_image_page_out(vp_image *image);

/* The gate. Makes `region` usable on `device` (NULL or the CPU: in host memory) as `intent` says.
 * The snapshot holds at least that region, and lasts until vp_image_leave(). If it is new, it has
 * room for a halo of `reach` pixels, unless that is NULL. */
vp_status vp_image_enter(vp_image *image, vp_device *device, const vp_region *region,
                         vp_intent intent, const int reach[3], vp_snapshot **snapshot);
/* Accepts NULL for the snapshot. */
void vp_image_leave(vp_image *image, vp_snapshot *snapshot);

vp_status vp_image_to_host(vp_image *image);
/* Frees the devices' snapshots, if the host's is clean. Accepts NULL. */
void vp_image_drop_copies(vp_image *image);
/* False if some pixels were only on a device that has been lost. */
bool vp_image_intact(vp_image *image);
/* Whether some device has all its pixels clean. */
bool vp_image_is_on_device(vp_image *image);
bool vp_image_is_being_written(vp_image *image);
/* Whether the two are the same, or wrap memory that overlaps. */
bool vp_image_shares_memory(vp_image *a, vp_image *b);
/* Fills `to` in host memory with the part of `from` that starts at `index`. */
vp_status vp_image_copy(vp_image *to, vp_image *from, const int64_t index[4]);

#endif

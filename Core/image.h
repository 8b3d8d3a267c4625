/* The image's snapshots, and the gate through which all access to pixels goes. */
#ifndef VP_CORE_IMAGE_H
#define VP_CORE_IMAGE_H

#include "Core/device.h"
#include "Core/geometry.h"
#include "Core/region_set.h"
#include "Core/scroll.h"

/* A copy of some pixels in one memory. Each pixel that has been written is clean in at least one
 * snapshot, and all the clean copies of it are equal. */
typedef struct vp_snapshot {
    vp_device *device; /* NULL for the host's; else its context is retained */
    vp_buffer buffer;  /* empty if the memory is the caller's */
    vp_view view;      /* all that it holds: for the host, the whole image */
    vp_region_set dirty;
    int users;        /* those between the gate and vp_image_leave() */
    bool busy;        /* pixels are crossing the bus, to it or from it */
    int64_t spent_at; /* it is of no more use once vp_slide's `live` has come this far */
    struct vp_snapshot *next;
} vp_snapshot;

/* How far an image has got that is made and used from front to back. */
typedef struct vp_slide {
    bool on;
    int axis;
    int64_t live;    /* the pixels before this are forgotten */
    vp_range window; /* what the kernels are using; a device's new snapshot holds all of it */
    /* The most that a window, and what is sent ahead, will measure along the axis. Their buffers
     * are all that long, so that the pool can hand the same ones out again. */
    int64_t longest, stride;
} vp_slide;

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
    pthread_cond_t moved; /* a snapshot is no longer busy */
    vp_slide slide;
    vp_scroll scroll; /* the host's memory, if the image slides and it is worth it */
    vp_snapshot host; /* its view's data is NULL until someone asks */
    vp_snapshot *devices;
    int maps;
    bool mapped_for_writing;
};

/* An image whose pixels are undefined until they are overwritten, or zeros without a context. */
vp_image *vp_image_make(vp_context *context, const vp_info *info);

/* Another image on the host memory of `image`, which must be up to date, with snapshots of its
 * own. It retains `image`. */
vp_image *vp_image_alias(vp_context *context, vp_image *image);

/* spill.c: gives the image a temporary file for host memory, unless it has that memory. */
vp_status vp_image_spill(vp_image *image);
/* If the image has spilled, takes the pages that have been touched out of the process. */
void vp_image_page_out(vp_image *image);
/* For a spilled image that is used in bands, before it is written: no more pages are then mapped
 * than are touched. */
void vp_image_page_finely(vp_image *image);

/* The gate. Makes `region` usable on `device` (NULL or the CPU: in host memory) as `intent` says.
 * The snapshot holds at least that region, and lasts until vp_image_leave(). If it is new, it has
 * room for a halo of `reach` pixels, unless that is NULL. */
vp_status vp_image_enter(vp_image *image, vp_device *device, const vp_region *region,
                         vp_intent intent, const int reach[3], vp_snapshot **snapshot);
/* Accepts NULL for the snapshot. */
void vp_image_leave(vp_image *image, vp_snapshot *snapshot);

/* Brings a region up to date in host memory. */
vp_status vp_image_fetch(vp_image *image, const vp_region *region);

/* For an image that slides. vp_image_send_ahead() uploads pixels that a later window will hold. */
void vp_image_slide(vp_image *image, vp_range window);
vp_status vp_image_send_ahead(vp_image *image, vp_device *device, const vp_region *region);
vp_status vp_image_forget(vp_image *image, int64_t before);

static inline vp_status vp_image_to_host(vp_image *image)
{
    return vp_image_fetch(image, &image->host.view.region);
}

/* Under the image's lock. */
void vp_image_drop_snapshot(vp_image *image, vp_snapshot *snapshot);
/* Frees the devices' snapshots, if the host's is clean. Accepts NULL. */
void vp_image_drop_copies(vp_image *image);
/* False if some pixels were only on a device that has been lost. */
bool vp_image_intact(vp_image *image);
/* Whether the host, or some device, has all its pixels clean. */
bool vp_image_is_on_host(vp_image *image);
bool vp_image_is_on_device(vp_image *image);
bool vp_image_is_being_written(vp_image *image);
/* Whether the two are the same, or wrap memory that overlaps. */
bool vp_image_shares_memory(vp_image *a, vp_image *b);
/* Fills `to` in host memory with the part of `from` that starts at `index`. */
vp_status vp_image_copy(vp_image *to, vp_image *from, const int64_t index[4]);

#endif

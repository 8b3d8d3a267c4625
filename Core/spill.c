/* Images that are too large for memory, in temporary files that the system pages in and out. */
#include "Core/image.h"

#include "Core/geometry.h"
#include "Core/machine.h"
#include "Core/text.h"
#include "Core/unnamed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void unmap(void *user)
{
    const vp_image *image = user;
    munmap(image->host.view.data, image->spilled_bytes);
}

/* Returns an errno. The file has no name, so nothing is left behind whatever happens. */
static int map_file(const char *folder, size_t bytes, void **mapped)
{
    int file = vp_scratch_open(folder);
    if (file < 0) return errno;
    /* The space is claimed now, because a write to a mapping can report a full disk only by a
     * signal. Asking for more than there is would fill the disk before failing. */
    struct statvfs disk;
    bool too_large =
        fstatvfs(file, &disk) == 0 && (double)disk.f_bavail * (double)disk.f_frsize < (double)bytes;
    int error = too_large ? ENOSPC : posix_fallocate(file, 0, (off_t)bytes);
    if (!error) *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (!error && *mapped == MAP_FAILED) error = errno;
    close(file);
    return error;
}

static vp_status spill(vp_image *image)
{
    /* Not /tmp, which is often memory. */
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/var/tmp";
    size_t bytes =
        (size_t)vp_region_pixels(&image->host.view.region) * vp_info_pixel_bytes(&image->info);
    void *mapped = NULL;
    int error = map_file(folder, bytes, &mapped);
    if (error)
        return vp_fail(
            VP_ERR_MEMORY,
            "an image of %s fits neither in memory nor in %s (%s); TMPDIR chooses the folder",
            vp_bytes_text((double)bytes).text, folder, strerror(error));
    image->host.view.data = mapped;
    image->spilled_bytes = bytes;
    image->release = unmap;
    image->user = image;
    return VP_OK;
}

vp_status vp_image_spill(vp_image *image)
{
    pthread_mutex_lock(&image->lock);
    vp_status status = image->host.view.data ? VP_OK : spill(image);
    pthread_mutex_unlock(&image->lock);
    return status;
}

void vp_image_page_out(vp_image *image)
{
    if (image && image->spilled_bytes)
        madvise(image->host.view.data, image->spilled_bytes, MADV_DONTNEED);
}

/* The system otherwise maps up to 2 MiB around each band of each slice. The advice also ends
 * reading ahead, which a file that cannot stay in the page cache needs more. */
void vp_image_page_finely(vp_image *image)
{
    if (image && image->spilled_bytes && image->spilled_bytes <= vp_machine_memory() / 2)
        madvise(image->host.view.data, image->spilled_bytes, MADV_RANDOM);
}

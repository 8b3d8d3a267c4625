/* Open files, read and written by position. */
#include "IO/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

vp_status vp_fail_system(int error)
{
    char text[128] = "unknown error";
#ifdef __GLIBC__
    vp_fail(VP_ERR_IO, "%s", strerror_r(error, text, sizeof text));
#else
    strerror_r(error, text, sizeof text);
    vp_fail(VP_ERR_IO, "%s", text);
#endif
    return VP_ERR_IO;
}

vp_status vp_file_open(const char *path, vp_file *file, struct stat *stamp)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    *file = (vp_file){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), 0};
    if (file->descriptor < 0) return vp_fail_system(errno);

    vp_status status = VP_OK;
    if (fstat(file->descriptor, stamp) != 0)
        status = vp_fail_system(errno);
    else if (S_ISDIR(stamp->st_mode))
        status = vp_fail(VP_ERR_IO, "it is a folder, not a file");
    else if (!S_ISREG(stamp->st_mode))
        status = vp_fail(VP_ERR_IO, "it is not a regular file");
    else
        file->bytes = (uint64_t)stamp->st_size;
    if (status != VP_OK) vp_file_close(file);
    return status;
}

void vp_file_close(vp_file *file)
{
    if (file->descriptor >= 0) close(file->descriptor);
    file->descriptor = -1;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool vp_stamps_match(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           same_time(a->st_mtim, b->st_mtim) && same_time(a->st_ctim, b->st_ctim);
}

bool vp_path_is_unchanged(const char *path, const struct stat *stamp)
{
    struct stat now;
    return stat(path, &now) == 0 && vp_stamps_match(&now, stamp);
}

vp_status vp_file_check_range(const vp_file *file, uint64_t offset, uint64_t bytes)
{
    if (offset <= file->bytes && bytes <= file->bytes - offset) return VP_OK;
    return vp_fail(VP_ERR_FORMAT,
                   "the file is truncated or damaged: it ends after %" PRIu64 " bytes, but %" PRIu64
                   " are expected at offset %" PRIu64,
                   file->bytes, bytes, offset);
}

vp_status vp_file_read(const vp_file *file, uint64_t offset, void *data, size_t bytes)
{
    vp_status status = vp_file_check_range(file, offset, bytes);
    if (status != VP_OK) return status;
    for (size_t done = 0; done < bytes;) {
        ssize_t got =
            pread(file->descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return vp_fail_system(errno);
        if (got == 0) return vp_fail(VP_ERR_FORMAT, "the file was truncated while it was open");
        done += (size_t)got;
    }
    return VP_OK;
}

vp_status vp_file_write(const vp_file *file, uint64_t offset, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t put = pwrite(file->descriptor, (const char *)data + done, bytes - done,
                             (off_t)(offset + done));
        if (put < 0 && errno == EINTR) continue;
        if (put <= 0) return vp_fail_system(put < 0 ? errno : ENOSPC);
        done += (size_t)put;
    }
    return VP_OK;
}

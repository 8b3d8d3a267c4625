/* Open files, read and written by position. */
#include "Core/Files/file.h"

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
    if (error == EMFILE)
        vp_fail(VP_ERR_IO,
                "%s; raise the limit with `ulimit -n`, or have fewer steps write, as each keeps 2 "
                "to 8 files open until the update ends",
                vp_last_error());
    return VP_ERR_IO;
}

vp_status vp_file_check_kind(const struct stat *facts)
{
    if (S_ISDIR(facts->st_mode)) return vp_fail(VP_ERR_IO, "it is a folder, not a file");
    return S_ISREG(facts->st_mode) ? VP_OK : vp_fail(VP_ERR_IO, "it is not a regular file");
}

vp_status vp_file_adopt(vp_file *file, struct stat *stamp)
{
    vp_status status =
        fstat(file->descriptor, stamp) == 0 ? vp_file_check_kind(stamp) : vp_fail_system(errno);
    if (status == VP_OK)
        file->bytes = (uint64_t)stamp->st_size;
    else
        vp_file_close(file);
    return status;
}

vp_status vp_file_open(const char *path, vp_file *file, struct stat *stamp)
{
    *file = (vp_file){path, open(path, VP_FILE_READ_FLAGS), 0};
    return file->descriptor < 0 ? vp_fail_system(errno) : vp_file_adopt(file, stamp);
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

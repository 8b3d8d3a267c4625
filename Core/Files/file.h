/* Open files, read and written by position so that threads can share one descriptor.
 *
 * Failures here and in the formats give only the cause. `read` and `write` add the path. */
#ifndef VP_CORE_FILES_FILE_H
#define VP_CORE_FILES_FILE_H

#include <fcntl.h>
#include <sys/stat.h>
#include <voxpipe/filter.h>

typedef struct vp_file {
    const char *path; /* borrowed */
    int descriptor;   /* -1 when closed */
    uint64_t bytes;   /* the length when it was opened */
} vp_file;

/* Opens a regular file to read. `stamp` receives its identity, for vp_stamps_match(). */
vp_status vp_file_open(const char *path, vp_file *file, struct stat *stamp);
void vp_file_close(vp_file *file);

/* The parts of that. Without O_NONBLOCK, opening a named pipe would wait for a writer. A file that
 * cannot be adopted is closed. */
#define VP_FILE_READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
vp_status vp_file_adopt(vp_file *file, struct stat *stamp);
vp_status vp_file_check_kind(const struct stat *facts);

/* Whether the open file, or the one now at `path`, is the stamped one and has not been touched. */
bool vp_stamps_match(const struct stat *a, const struct stat *b);
bool vp_path_is_unchanged(const char *path, const struct stat *stamp);

/* Both move all `bytes` or fail. Reading past the end is VP_ERR_FORMAT. */
vp_status vp_file_read(const vp_file *file, uint64_t offset, void *data, size_t bytes);
vp_status vp_file_write(const vp_file *file, uint64_t offset, const void *data, size_t bytes);

/* Fails as vp_file_read() would if the file does not hold those bytes. */
vp_status vp_file_check_range(const vp_file *file, uint64_t offset, uint64_t bytes);

/* VP_ERR_IO with the system's words for `error`, an errno value. */
vp_status vp_fail_system(int error);

static inline vp_status vp_fail_changed(void)
{
    vp_fail(VP_ERR_IO, "the file changed during the update");
    return VP_ERR_IO;
}

/* Unless `status` is VP_OK or a cancel, puts `what "path": ` before this thread's message. */
static inline vp_status vp_blame_file(vp_status status, const char *what, const char *path)
{
    if (status != VP_OK && status != VP_ERR_CANCELLED)
        vp_fail(status, "%s \"%s\": %s", what, path, vp_last_error());
    return status;
}

static inline bool vp_host_is_little_endian(void)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

#endif

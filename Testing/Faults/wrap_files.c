/* Calls on files that can fail with EIO. */
#include "inject.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_refused(const char *call)
{
    if (!inject_fails(FAULT_FILE, call)) return false;
    errno = EIO;
    return true;
}

WRAP(int, open, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return is_refused(CALLED) ? -1 : real_open(path, flags, mode);
}

WRAP(int, openat, int folder, const char *name, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return is_refused(CALLED) ? -1 : real_openat(folder, name, flags, mode);
}

WRAP(int, mkdirat, int folder, const char *name, mode_t mode)
{
    return is_refused(CALLED) ? -1 : real_mkdirat(folder, name, mode);
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return is_refused(CALLED) ? -1 : real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(int, mkostemp, char *pattern, int flags)
{
    return is_refused(CALLED) ? -1 : real_mkostemp(pattern, flags);
}

WRAP(int, fstat, int file, struct stat *status)
{
    return is_refused(CALLED) ? -1 : real_fstat(file, status);
}

WRAP(ssize_t, pread, int file, void *data, size_t bytes, off_t offset)
{
    return is_refused(CALLED) ? -1 : real_pread(file, data, bytes, offset);
}

WRAP(ssize_t, pwrite, int file, const void *data, size_t bytes, off_t offset)
{
    return is_refused(CALLED) ? -1 : real_pwrite(file, data, bytes, offset);
}

WRAP(int, posix_fallocate, int file, off_t offset, off_t bytes)
{
    return is_refused(CALLED) ? EIO : real_posix_fallocate(file, offset, bytes);
}

WRAP(int, fchmod, int file, mode_t mode)
{
    return is_refused(CALLED) ? -1 : real_fchmod(file, mode);
}

/* As on Linux, the descriptor is gone either way. */
WRAP(int, close, int file)
{
    const int result = real_close(file);
    return is_refused(CALLED) ? -1 : result;
}

WRAP(int, rename, const char *from, const char *to)
{
    return is_refused(CALLED) ? -1 : real_rename(from, to);
}

/* If every rename failed, nothing could put back the files that have been moved aside. */
WRAP(int, renameat, int from_folder, const char *from, int to_folder, const char *to)
{
    if (!inject_fails_once(FAULT_FILE, CALLED))
        return real_renameat(from_folder, from, to_folder, to);
    errno = EIO;
    return -1;
}

WRAP(DIR *, opendir, const char *path)
{
    return is_refused(CALLED) ? NULL : real_opendir(path);
}

WRAP(DIR *, fdopendir, int folder)
{
    return is_refused(CALLED) ? NULL : real_fdopendir(folder);
}

WRAP(struct dirent *, readdir, DIR *folder)
{
    return is_refused(CALLED) ? NULL : real_readdir(folder);
}

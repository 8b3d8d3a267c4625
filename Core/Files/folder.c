/* Folders that are held by a descriptor. */
#include "Core/Files/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int vp_folder_open(const char *path)
{
#ifdef O_PATH
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
#else
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
#endif
}

int vp_folder_open_within(int folder, const char *name, int *opened)
{
    *opened = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return *opened < 0 ? errno : 0;
}

int vp_folder_sync(int folder)
{
    int opened = -1, error = vp_folder_open_within(folder, ".", &opened);
    if (!error && fsync(opened) != 0) error = errno;
    if (opened >= 0) close(opened);
    /* A folder may be unreadable, and not every file system can sync one. */
    return error == EACCES || error == EINVAL ? 0 : error;
}

int vp_folder_visit(int folder, int (*visit)(int folder, const char *name, void *user), void *user)
{
    int opened = -1, error = folder < 0 ? 0 : vp_folder_open_within(folder, ".", &opened);
    if (opened < 0) return error;
    DIR *entries = fdopendir(opened);
    if (!entries) {
        error = errno;
        close(opened);
        return error;
    }
    while (!error) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            error = errno;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            error = visit(folder, entry->d_name, user);
    }
    closedir(entries);
    return error;
}

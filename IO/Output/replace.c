/* The place of a file that is to be written. */
#include "IO/replace.h"

#include "Core/error.h"
#include "Core/unnamed.h"
#include "IO/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

char *vp_replacement_target(const char *path)
{
    char *current = strdup(path);
    for (int links = 0; current; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0) return current;
        link[length] = '\0';
        if (links == MOST_LINKS) {
            free(current);
            vp_fail_system(ELOOP);
            return NULL;
        }
        char *next = vp_path_beside(current, link);
        free(current);
        current = next;
    }
    vp_fail_memory();
    return NULL;
}

/* In a sticky folder, such as /tmp, only the folder's or the file's owner may rename over a file.
 */
static bool is_stuck(const char *folder, const char *target)
{
    struct stat facts;
    if (stat(folder, &facts) != 0 || !(facts.st_mode & S_ISVTX) || facts.st_uid == geteuid())
        return false;
    if (stat(target, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_uid == geteuid())
        return false;
    /* O_NOATIME takes the same privilege as that renaming. */
    int descriptor = open(target, O_RDONLY | O_NOATIME | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return errno == EPERM;
    close(descriptor);
    return false;
}

static vp_status check_folder(const char *target)
{
    char *folder = vp_path_beside(target, ".");
    if (!folder) return vp_fail_memory();
    vp_status status = VP_OK;
    if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) != 0) {
        int error = errno, length = (int)strlen(folder);
        if (length > 2) length -= 2; /* without the "/." */
        vp_fail_system(error);
        if (error == ENOENT)
            status = vp_fail(VP_ERR_IO, "the folder \"%.*s\" does not exist", length, folder);
        else
            status = vp_fail(VP_ERR_IO, "no file can be made in the folder \"%.*s\": %s", length,
                             folder, vp_last_error());
    } else if (is_stuck(folder, target)) {
        status = vp_fail(VP_ERR_IO, "it is another user's, and its folder's sticky bit lets only "
                                    "the owner replace it");
    }
    free(folder);
    return status;
}

vp_status vp_replacement_inspect(const char *target, struct stat *old)
{
    *old = (struct stat){0};
    vp_status status = check_folder(target);
    if (status != VP_OK) return status;
    if (stat(target, old) != 0) return errno == ENOENT ? VP_OK : vp_fail_system(errno);
    if (S_ISDIR(old->st_mode)) return vp_fail(VP_ERR_IO, "it is a folder, not a file");
    if (!S_ISREG(old->st_mode)) return vp_fail(VP_ERR_IO, "it is not a regular file");
    /* A rename would get round the protection that the file's owner has chosen. */
    if (faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) != 0) return vp_fail_system(errno);
    return VP_OK;
}

vp_status vp_replacement_check(const char *path)
{
    char *target = vp_replacement_target(path);
    if (!target) return vp_last_status();
    struct stat old;
    vp_status status = vp_replacement_inspect(target, &old);
    free(target);
    return status;
}

vp_status vp_replacement_inherit(int descriptor, const struct stat *old)
{
    mode_t mode = old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    /* Only root may give a file away. If not even the group can be kept, the new group gets no
     * more than everybody else. */
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* File systems without permissions, such as FAT, refuse. */
    if (fchmod(descriptor, mode) != 0 && errno != EPERM && errno != ENOTSUP)
        return vp_fail_system(errno);
    return VP_OK;
}

vp_status vp_replacement_scratch(const char *path, vp_file *file)
{
    *file = (vp_file){path, -1, 0};
    char *target = vp_replacement_target(path);
    if (!target) return vp_last_status();
    char *folder = vp_path_beside(target, ".");
    if (folder) file->descriptor = vp_scratch_open(folder);
    vp_status status = !folder                ? vp_fail_memory()
                       : file->descriptor < 0 ? vp_fail_system(errno)
                                              : VP_OK;
    free(folder);
    free(target);
    return status;
}

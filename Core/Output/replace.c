/* The place of a file that is to be written. */
#include "Core/Output/replace.h"

#include "Core/Files/path.h"
#include "Core/error.h"
#include "Core/unnamed.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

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
    status = vp_file_check_kind(old);
    if (status != VP_OK) return status;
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

#ifdef __linux__
static const char ACL[] = "system.posix_acl_access";

/* After a version come entries of a tag, permissions and an id, all little-endian. */
static void limit_owning_group(unsigned char *acl, size_t bytes, mode_t most)
{
    enum { VERSION_BYTES = 4, ENTRY_BYTES = 8, OWNING_GROUP = 4 };
    for (size_t at = VERSION_BYTES; at + ENTRY_BYTES <= bytes; at += ENTRY_BYTES)
        if (acl[at] == OWNING_GROUP) acl[at + 2] &= (unsigned char)most;
}

/* With an ACL, a mode's group bits are its mask: the most that any entry may give. They are right
 * for the new file only if it has the old one's ACL, or like that has none. */
static vp_status inherit_acl(int descriptor, const char *target, const struct stat *old,
                             mode_t most_for_group, mode_t *mode)
{
    const ssize_t bytes = getxattr(target, ACL, NULL, 0);
    if (bytes < 0 && errno == ENOTSUP) return VP_OK;
    if (bytes < 0 && errno == ENODATA) {
        /* The folder's default has given it one. */
        if (fgetxattr(descriptor, ACL, NULL, 0) > 0 && fremovexattr(descriptor, ACL) != 0)
            *mode &= ~(mode_t)S_IRWXG;
        return VP_OK;
    }
    *mode &= ~(mode_t)S_IRWXG;
    if (bytes <= 0) return VP_OK;
    unsigned char *acl = malloc((size_t)bytes);
    if (!acl) return vp_fail_memory();
    if (getxattr(target, ACL, acl, (size_t)bytes) == bytes) {
        limit_owning_group(acl, (size_t)bytes, most_for_group);
        if (fsetxattr(descriptor, ACL, acl, (size_t)bytes, 0) == 0) *mode |= old->st_mode & S_IRWXG;
    }
    free(acl);
    return VP_OK;
}
#endif

vp_status vp_replacement_inherit(int descriptor, const char *target, const struct stat *old)
{
    /* Only root may give a file away. If not even the group can be kept, the new group gets no
     * more than everybody else. */
    const bool keeps_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                             fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    const mode_t most_for_group = keeps_group ? S_IRWXO : old->st_mode & S_IRWXO;
    mode_t mode = old->st_mode & (S_IRWXU | most_for_group << 3 | S_IRWXO);
#ifdef __linux__
    const vp_status status = inherit_acl(descriptor, target, old, most_for_group, &mode);
    if (status != VP_OK) return status;
#else
    (void)target;
#endif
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

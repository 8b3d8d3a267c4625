/* Writing a file all or nothing. */
#include "IO/replace.h"

#include "Core/error.h"
#include "IO/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_NAME_TRIES = 10000 };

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
    }
    free(folder);
    return status;
}

/* `old` receives the file that is there now, with st_mode 0 if there is none. */
static vp_status check_target(const char *target, struct stat *old)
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
    vp_status status = check_target(target, &old);
    free(target);
    return status;
}

/* mkstemp() would ignore the umask, which a library cannot safely ask for. */
static vp_status create_temporary(vp_replacement *replacement, mode_t mode)
{
    static atomic_uint serial;
    int error = EEXIST;
    for (int tries = 0; error == EEXIST && tries < MOST_NAME_TRIES; tries++) {
        char name[64];
        snprintf(name, sizeof name, ".voxpipe-%ld-%u.tmp", (long)getpid(),
                 atomic_fetch_add(&serial, 1));
        char *temporary = vp_path_beside(replacement->target, name);
        if (!temporary) return vp_fail_memory();
        replacement->file.descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (replacement->file.descriptor >= 0) {
            replacement->temporary = temporary;
            return VP_OK;
        }
        error = errno;
        free(temporary);
    }
    return vp_fail_system(error);
}

static vp_status inherit_permissions(int descriptor, const struct stat *old)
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

vp_status vp_replacement_begin(vp_replacement *replacement, const char *path)
{
    *replacement = (vp_replacement){{path, -1, 0}, vp_replacement_target(path), NULL};
    if (!replacement->target) return vp_last_status();
    struct stat old;
    vp_status status = check_target(replacement->target, &old);
    if (status == VP_OK) status = create_temporary(replacement, old.st_mode ? 0600 : 0666);
    if (status == VP_OK && old.st_mode)
        status = inherit_permissions(replacement->file.descriptor, &old);
    return status;
}

vp_status vp_replacement_close(vp_replacement *replacement)
{
    /* Network file systems report a full disk as late as this. */
    int closed = replacement->file.descriptor < 0 ? 0 : close(replacement->file.descriptor);
    replacement->file.descriptor = -1;
    return closed == 0 ? VP_OK : vp_fail_system(errno);
}

vp_status vp_replacement_set_aside(vp_replacement *replacement)
{
    struct stat old;
    vp_status status = check_target(replacement->target, &old);
    if (status != VP_OK || !old.st_mode) return status;
    char *aside = vp_path_with_ending(replacement->temporary, strlen(".tmp"), ".old");
    if (!aside) return vp_fail_memory();
    if (rename(replacement->target, aside) == 0) {
        replacement->aside = aside;
        return VP_OK;
    }
    status = vp_fail_system(errno);
    free(aside);
    return status;
}

void vp_replacement_undo(vp_replacement *replacement)
{
    /* If even this fails, the old file at least stays under its other name. */
    bool restored = replacement->aside && rename(replacement->aside, replacement->target) == 0;
    if (!restored && !replacement->temporary) unlink(replacement->target);
    free(replacement->aside);
    replacement->aside = NULL;
}

vp_status vp_replacement_commit(vp_replacement *replacement, struct stat *stamp)
{
    vp_status status = vp_replacement_close(replacement);
    if (status != VP_OK) return status;
    if (rename(replacement->temporary, replacement->target) != 0) return vp_fail_system(errno);
    free(replacement->temporary);
    replacement->temporary = NULL;
    /* If the file has gone already, a stamp that matches nothing says just that. */
    if (stat(replacement->target, stamp) != 0) *stamp = (struct stat){0};
    return VP_OK;
}

void vp_replacement_end(vp_replacement *replacement)
{
    if (replacement->temporary) {
        vp_file_close(&replacement->file);
        unlink(replacement->temporary);
    }
    if (replacement->aside) unlink(replacement->aside);
    free(replacement->aside);
    free(replacement->temporary);
    free(replacement->target);
    *replacement = (vp_replacement){0};
}

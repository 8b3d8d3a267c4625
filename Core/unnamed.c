/* Files without a name. */
#include "Core/unnamed.h"

#include "Core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { SCRATCH_NAMES = 1000 };

static int open_unnamed(const char *folder, mode_t mode)
{
#ifdef O_TMPFILE
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
#else
    (void)folder, (void)mode;
    errno = ENOTSUP;
    return -1;
#endif
}

static vp_short_text path_of(int file)
{
    vp_short_text path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file);
    return path;
}

int vp_unnamed_open(const char *folder, mode_t mode)
{
    int file = open_unnamed(folder, mode);
    if (file < 0 || faccessat(AT_FDCWD, path_of(file).text, F_OK, AT_EACCESS) == 0) return file;
    close(file);
    errno = ENOTSUP;
    return -1;
}

int vp_unnamed_link(int file, int folder, const char *name)
{
    return linkat(AT_FDCWD, path_of(file).text, folder, name, AT_SYMLINK_FOLLOW);
}

int vp_scratch_open(const char *folder)
{
    int file = open_unnamed(folder, 0600);
    /* Everybody tries the same names and removes what is there, so the one that a killed process
     * has left goes at the next use. A live one was about to remove it too. */
    for (int number = 0; file < 0 && number < SCRATCH_NAMES; number++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/.voxpipe-scratch-%d", folder, number) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (file < 0 && errno != EEXIST) return -1;
        unlink(path);
    }
    return file;
}

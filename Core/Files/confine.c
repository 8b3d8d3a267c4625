/* Opening a path one name at a time, so that none can be swapped between its check and use. */
#include "Core/Files/confine.h"

#include "Core/Files/folder.h"
#include "Core/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

vp_status vp_fail_confined(const char *what)
{
    vp_fail(VP_ERR_ARGUMENT, "confine=true allows no %s", what);
    return VP_ERR_ARGUMENT;
}

/* Replaces the descriptor of a folder by that of a name in it, or by -1. */
static vp_status descend(int *at, const char *name, bool is_last)
{
    struct stat facts;
    int next = -1;
    vp_status status = VP_OK;
    if (strcmp(name, "..") == 0)
        status = vp_fail_confined("\"..\" in a name");
    else if (fstatat(*at, name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        status = vp_fail_system(errno);
    else if (S_ISLNK(facts.st_mode))
        status = vp_fail_confined("symbolic link");
    else if (is_last)
        status = vp_file_check_kind(&facts);
    if (status == VP_OK) {
        next = openat(*at, name, VP_FILE_READ_FLAGS | O_NOFOLLOW | (is_last ? 0 : O_DIRECTORY));
        if (next < 0) status = vp_fail_system(errno);
    }
    close(*at);
    *at = next;
    return status;
}

vp_status vp_file_open_within(const char *path, size_t folder_bytes, vp_file *file,
                              struct stat *stamp)
{
    *file = (vp_file){path, -1, 0};
    char *folder = strndup(path, folder_bytes), *names = strdup(path + folder_bytes), *rest = NULL;
    vp_status status = folder && names ? VP_OK : vp_fail_memory();
    if (status == VP_OK) file->descriptor = vp_folder_open(folder_bytes ? folder : ".");
    if (status == VP_OK && file->descriptor < 0) status = vp_fail_system(errno);
    for (char *name = status == VP_OK ? strtok_r(names, "/", &rest) : NULL;
         name && status == VP_OK;) {
        char *next = strtok_r(NULL, "/", &rest);
        status = descend(&file->descriptor, name, !next);
        name = next;
    }
    free(folder);
    free(names);
    return status == VP_OK ? vp_file_adopt(file, stamp) : status;
}

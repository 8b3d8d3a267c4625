/* Opening a stranger's file without leaving its folder. */
#ifndef VP_CORE_FILES_CONFINE_H
#define VP_CORE_FILES_CONFINE_H

#include "Core/Files/file.h"

/* As vp_file_open(). The first `folder_bytes` of `path` are empty or end in a slash, and are
 * trusted. The rest may hold no ".." and lead through no symbolic link. */
vp_status vp_file_open_within(const char *path, size_t folder_bytes, vp_file *file,
                              struct stat *stamp);

vp_status vp_fail_confined(const char *what);

#endif

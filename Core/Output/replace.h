/* The place of a file that is to be written, and what is there now. */
#ifndef VP_CORE_OUTPUT_REPLACE_H
#define VP_CORE_OUTPUT_REPLACE_H

#include "Core/Files/file.h"

/* `path` with its links followed, even to a file that does not exist yet, unlike realpath(). The
 * caller frees the result; NULL on failure. */
char *vp_replacement_target(const char *path);

/* Finds what would stop `path` from being written, without creating anything. */
vp_status vp_replacement_check(const char *path);
/* The same for a target. `old` receives the file that is there, with st_mode 0 if there is none. */
vp_status vp_replacement_inspect(const char *target, struct stat *old);

/* Gives an open file the owner, permissions and ACL of the old one, as far as that is allowed. */
vp_status vp_replacement_inherit(int descriptor, const char *target, const struct stat *old);

/* Opens a file without a name, on the disk that `path` is going to. */
vp_status vp_replacement_scratch(const char *path, vp_file *file);

#endif

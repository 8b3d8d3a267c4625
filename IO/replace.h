/* Writing a file all or nothing: under a temporary name in its folder, then renamed. */
#ifndef VP_IO_REPLACE_H
#define VP_IO_REPLACE_H

#include "IO/file.h"

/* Start from {0}. */
typedef struct vp_replacement {
    vp_file file;    /* to be written, until it is closed or committed */
    char *target;    /* the path with symbolic links followed */
    char *temporary; /* NULL unless such a file exists */
    char *aside;     /* where the old file has been moved, or NULL */
} vp_replacement;

/* `path` with its links followed, even to a file that does not exist yet, unlike realpath(). The
 * caller frees the result; NULL on failure. */
char *vp_replacement_target(const char *path);

/* Finds what would stop `path` from being written, without creating anything. */
vp_status vp_replacement_check(const char *path);

/* Creates the temporary file. `path` must outlive the replacement. */
vp_status vp_replacement_begin(vp_replacement *replacement, const char *path);

vp_status vp_replacement_close(vp_replacement *replacement);

/* For files that are replaced together. The first moves the old file out of the way, and the second
 * brings it back, even after a commit; if there was none, it removes the committed one. */
vp_status vp_replacement_set_aside(vp_replacement *replacement);
void vp_replacement_undo(vp_replacement *replacement);

/* Closes the file and puts it in place. `stamp` receives its identity. */
vp_status vp_replacement_commit(vp_replacement *replacement, struct stat *stamp);

/* Frees the replacement, whatever happened to it, and removes a file that was not committed. */
void vp_replacement_end(vp_replacement *replacement);

#endif

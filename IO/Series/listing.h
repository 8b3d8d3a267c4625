/* The files that a folder, a glob or a numbered pattern stands for. */
#ifndef VP_IO_SERIES_LISTING_H
#define VP_IO_SERIES_LISTING_H

#include "Core/Files/inputs.h"

/* Regular files that are not hidden, in natural order. Start from {0}. */
typedef struct vp_listing {
    char **paths;
    size_t count, capacity;
    bool is_folder, has_folders;
    size_t folder_bytes; /* of the folder that all paths begin with, as the user named it */
} vp_listing;

/* A file that exists is never taken for a glob, whatever is in its name. */
bool vp_path_is_series(const char *path);

/* Waits for a write that is replacing the files, or mends it, as `inputs` allows. The listing must
 * be freed even on failure. */
vp_status vp_listing_make(const char *path, const vp_inputs *inputs, vp_listing *listing);
/* Whether `path` now stands for other files. */
bool vp_listing_changed(const char *path, const vp_inputs *inputs, const vp_listing *listing);
void vp_listing_free(vp_listing *listing);

#endif

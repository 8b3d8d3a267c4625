/* The files that an image is read from. None stays open between calls, so each is stamped when it
 * is first opened, and is refused later if it has changed. */
#ifndef VP_CORE_FILES_INPUTS_H
#define VP_CORE_FILES_INPUTS_H

#include "Core/Files/file.h"

/* Start from {0}, or from the first three members. Any thread may open and close files while none
 * is adding one. */
typedef struct vp_inputs {
    const vp_pipeline *pipeline; /* whose cancelling ends a wait or an inspection; may be NULL */
    bool confined;               /* as by vp_file_open_within() */
    size_t folder_bytes;         /* for that; every path begins with the same */

    struct vp_input_file *files;
    size_t count, capacity;
} vp_inputs;

/* Opens a regular file for the first time. Its path is copied, and lasts as long as `inputs`. */
vp_status vp_inputs_add(vp_inputs *inputs, const char *path, vp_file *file, size_t *index);
/* The same for a name that stands in the file `header`. */
vp_status vp_inputs_add_named(vp_inputs *inputs, const char *header, const char *name,
                              vp_file *file, size_t *index);
const char *vp_inputs_path(const vp_inputs *inputs, size_t index);

vp_status vp_inputs_open(const vp_inputs *inputs, size_t index, vp_file *file);
/* Returns `status`, or a failure if the file was rewritten while it was open. */
vp_status vp_inputs_close(const vp_inputs *inputs, size_t index, vp_file *file, vp_status status);

bool vp_inputs_changed(const vp_inputs *inputs);
void vp_inputs_free(vp_inputs *inputs);

#endif

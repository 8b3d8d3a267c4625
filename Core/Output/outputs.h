/* The files of one write, which take their places together or not at all. */
#ifndef VP_CORE_OUTPUT_OUTPUTS_H
#define VP_CORE_OUTPUT_OUTPUTS_H

#include "Core/Files/file.h"

/* Start from {0}, or from the first three members. */
typedef struct vp_outputs {
    const vp_pipeline *pipeline; /* whose cancelling ends a commit; may be NULL */
    bool syncs;                  /* each step is on the disk before the next begins */
    bool is_shared;              /* other processes open the files, so they need names */

    struct vp_output_file *files;
    size_t count, capacity, closed;
    struct vp_output_folder *folders;
    size_t folder_count, folder_capacity;
    bool committed;
} vp_outputs;

/* Makes a file that is to replace `path`. `file` and its copy of the path belong to `outputs`. */
vp_status vp_outputs_add(vp_outputs *outputs, const char *path, vp_file *file);
/* Ends the writing of those that are open. */
vp_status vp_outputs_close(vp_outputs *outputs);
/* Puts the files in place, in the order of their adding. A failure brings the old back. */
vp_status vp_outputs_commit(vp_outputs *outputs);

/* Removes what was not committed. */
void vp_outputs_free(vp_outputs *outputs);

/* Hooks for a filter whose state begins with its vp_outputs. Those that were committed outlast the
 * update, so that the filter notices when its files are gone. */
void vp_writer_finish(vp_filter *filter);
bool vp_writer_changed(const vp_filter *filter);
void vp_writer_clear(vp_filter *filter);

#endif

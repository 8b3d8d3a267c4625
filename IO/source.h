/* One file that is read in one format. */
#ifndef VP_IO_SOURCE_H
#define VP_IO_SOURCE_H

#include "IO/format.h"

/* Start from {0}. */
typedef struct vp_source {
    const vp_format *format;
    const vp_inputs *inputs;
    size_t input;
    void *reader;
    bool is_inaccessible; /* in a series: it has no format because its content could not be seen */
} vp_source;

static inline const char *vp_source_path(const vp_source *source)
{
    return vp_inputs_path(source->inputs, source->input);
}

/* Adds the file to the inspection's inputs, and finds its format: raw if the filter's parameters
 * say so, else by its content. */
vp_status vp_source_open(vp_source *source, const vp_inspection *found, const char *path);
/* Describes the image, which is then known to be a valid one. */
vp_status vp_source_inspect(vp_source *source, vp_inspection *found);
vp_status vp_source_read(const vp_source *source, vp_job *job, const vp_view *pixels);
void vp_source_rest(const vp_source *source);
void vp_source_free(vp_source *source);

#endif

/* List-mode files. Documentation/pet.md defines the format. Failures give only the cause, but
 * vp_list_read()'s name the file too. */
#ifndef VP_FILTERS_EMISSION_LIST_MODE_H
#define VP_FILTERS_EMISSION_LIST_MODE_H

#include "Core/Files/file.h"

enum { VP_EVENT_FLOATS = 6, VP_EVENT_BYTES = VP_EVENT_FLOATS * sizeof(float) };

typedef struct vp_list_header {
    int64_t events;
    double radius_mm, length_mm; /* both 0 if the scanner is no cylinder */
} vp_list_header;

/* Whether a header may give this as its scanner's radius or length. */
static inline bool vp_list_holds_length(double mm)
{
    return mm >= 1e-6 && mm <= 1e9;
}

/* Also checks that the file has just that many events. */
vp_status vp_list_read_header(const vp_file *file, vp_list_header *header);
vp_status vp_list_write_header(const vp_file *file, const vp_list_header *header);

/* Any thread. Writing may change `events`. */
vp_status vp_list_read(const vp_file *file, int64_t first, int64_t count, void *events);
vp_status vp_list_write(const vp_file *file, int64_t first, int64_t count, void *events);

/* A source of events from a file that outlives it, as a vector with six components. Its parameters
 * "first" and "count" say which. */
vp_filter *vp_list_source(vp_pipeline *pipeline, const vp_file *file);

#endif

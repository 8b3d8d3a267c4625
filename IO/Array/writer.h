/* Writing a header and a plain array of little-endian samples. */
#ifndef VP_IO_ARRAY_WRITER_H
#define VP_IO_ARRAY_WRITER_H

#include "IO/deflate.h"
#include "IO/format.h"

typedef struct vp_array_output {
    const void *header; /* copied */
    size_t header_bytes;
    vp_wrapper wrapper;
    bool wraps_header; /* an attached header is compressed with the samples */
    bool planar;       /* components are the slowest axis, not the fastest */
    /* Unless 0, where the header has VP_ARRAY_LENGTH_DIGITS blanks for the data's stored length. */
    size_t length_offset;
} vp_array_output;

enum { VP_ARRAY_LENGTH_DIGITS = 20 };

/* For a vp_format's `begin`. The samples follow the header, or go into the plan's data file. */
vp_status vp_array_begin(const vp_write_plan *plan, const vp_file *file,
                         const vp_array_output *output, void **writer);
vp_status vp_array_write(void *writer, vp_job *job, const vp_view *pixels);
vp_status vp_array_end(void *writer);
vp_status vp_array_lay_out(void *writer, vp_places *places);
void vp_array_free_writer(void *writer);

/* For `check`: refuses f16, which none of the formats with a header holds. */
vp_status vp_array_check_type(const vp_write_plan *plan, const char *format);
/* Refuses a detached header whose data file's name would be misread there. `attached` is the fix.
 */
vp_status vp_array_check_name(const vp_write_plan *plan, const char *attached);
/* What to put before that name, lest it be taken for a keyword or lose a leading blank. */
const char *vp_array_name_prefix(const char *name);

#endif

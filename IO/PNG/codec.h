/* What the PNG reader and writer share. */
#ifndef VP_IO_PNG_CODEC_H
#define VP_IO_PNG_CODEC_H

#include "IO/format.h"

#include <png.h>

/* ITK takes the numbers in the sCAL chunk as the spacing, whatever unit the chunk states, and
 * writes them so. We do the same, and name their real unit in a text chunk with this keyword. */
#define VP_PNG_UNIT_KEYWORD "sCAL unit"
#define VP_PNG_GEOMETRY_KEYWORD "voxpipe geometry"

/* libpng on an open file. After an error, libpng jumps to the caller's setjmp(), with the reason
 * recorded by vp_fail() and its kind in `status`. So every function that calls libpng sets the
 * jump first, and the session lives outside that function's frame. */
typedef struct vp_png_session {
    png_structp png;
    png_infop chunks;
    const vp_file *file;
    uint64_t position;
    uint64_t allocated_bytes; /* so far, freed or not */
    bool writing, out_of_memory;
    vp_status status;
} vp_png_session;

/* The session must not move, and must be closed even if opening it fails. */
vp_status vp_png_open(vp_png_session *session, const vp_file *file, bool writing);
void vp_png_close(vp_png_session *session);

/* The text of a chunk that has been read, which the session owns; NULL if there is none. */
const char *vp_png_find_text(const vp_png_session *session, const char *keyword);

/* Our own chunk, for the origin, the direction and the spacing in z and time. Getting it needs the
 * rest of `info` filled in, and changes nothing if the chunk is absent, malformed or out of date.
 */
void vp_png_set_geometry(const vp_png_session *session, const vp_info *info);
void vp_png_get_geometry(const vp_png_session *session, vp_info *info);

/* How many rows to handle between reports of progress. */
int64_t vp_png_rows_per_report(size_t row_bytes);

/* The hooks of vp_format. */
vp_status vp_png_inspect(vp_inspection *found, const vp_file *file, void **reader);
vp_status vp_png_read(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels);
void vp_png_rest(void *reader);
void vp_png_free_reader(void *reader);
vp_status vp_png_check(const vp_filter *filter, const vp_write_plan *plan);
vp_status vp_png_begin(const vp_write_plan *plan, const vp_file *file, void **writer);
vp_status vp_png_write(void *writer, vp_job *job, const vp_view *pixels);
vp_status vp_png_end(void *writer);
void vp_png_free_writer(void *writer);

#endif

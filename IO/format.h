/* The interface between the `read` and `write` filters and the file formats.
 *
 * A format never opens, closes or names its file: the filters do, and they notice changes and
 * make writes all or nothing. The hooks are called by one thread at a time. */
#ifndef VP_IO_FORMAT_H
#define VP_IO_FORMAT_H

#include "IO/file.h"

/* The choices of `write`'s parameter, in the order of the enum. */
#define VP_COMPRESSION_CHOICES "none|deflate"
typedef enum vp_compression {
    VP_COMPRESSION_DEFAULT = -1, /* what is usual for the format */
    VP_COMPRESSION_NONE,
    VP_COMPRESSION_DEFLATE
} vp_compression;

typedef struct vp_write_plan {
    const char *path;
    vp_info info; /* with the type that goes into the file */
    vp_compression compression;
} vp_write_plan;

typedef struct vp_format {
    const char *name;
    const char *const *extensions; /* for writing; with the dot, and NULL after the last */

    /* Whether a file that begins with `head` is in this format. */
    bool (*recognises)(const unsigned char *head, size_t bytes);
    /* Describes the image, and checks its size against the file's. `filter` is for warnings.
     * `info` arrives as from vp_info_make(). Whatever is left in `*reader`, even on failure, goes
     * to `free_reader`. It outlives the descriptor. */
    vp_status (*inspect)(const vp_filter *filter, const vp_file *file, vp_info *info,
                         void **reader);
    /* Fills `pixels`, which may be any region, from the same file opened again. */
    vp_status (*read)(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels);
    void (*free_reader)(void *reader);

    /* Refuses an image that the format cannot hold, naming the fix, and warns of lost geometry. */
    vp_status (*check)(const vp_filter *filter, const vp_write_plan *plan);
    /* Starts an empty file for a checked plan. Both outlive `*writer`, which goes to
     * `free_writer` even on failure. */
    vp_status (*begin)(const vp_write_plan *plan, const vp_file *file, void **writer);
    /* Adds whole rows: those that follow, in memory order, the ones from the call before. */
    vp_status (*write)(void *writer, vp_job *job, const vp_view *pixels);
    /* Completes the file after the last row. */
    vp_status (*end)(void *writer);
    void (*free_writer)(void *writer);
} vp_format;

/* Every format, with NULL after the last. */
extern const vp_format *const vp_formats[];

extern const vp_format vp_format_tiff, vp_format_png;
extern const vp_filter_class vp_read_class, vp_write_class;

/* The format of an open file by its content, and of one to write by its extension. NULL on
 * failure. */
const vp_format *vp_format_of_content(const vp_file *file);
const vp_format *vp_format_of_extension(const char *path);

/* ---- For the formats ---- */

/* Whether a density is one that programs put in for screens and printers, and so no calibration. */
bool vp_is_display_density(double pixels_per_inch);

static inline bool vp_host_is_little_endian(void)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

#endif

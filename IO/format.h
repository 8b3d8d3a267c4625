/* The interface between the `read` and `write` filters and the file formats.
 *
 * A format never opens, closes or names its own file: the filters do, and they notice changes and
 * make writes all or nothing. The hooks are called by one thread at a time for each file. */
#ifndef VP_IO_FORMAT_H
#define VP_IO_FORMAT_H

#include "Core/Files/inputs.h"
#include "IO/metadata.h"
#include "IO/places.h"
#include "IO/warnings.h"

/* What a format is given to inspect a file, and fills in. */
typedef struct vp_inspection {
    const vp_filter *filter; /* for `read`'s parameters */
    vp_warnings *warned;     /* may be NULL; it outlives the reader */
    vp_inputs *inputs;       /* for any further files; it outlives the reader */
    vp_metadata *metadata;   /* may be NULL */
    vp_info info;            /* arrives as from vp_info_make() */
    size_t input;            /* the file's own place among the inputs */
    /* Set if it is one of several files, any of which stands for all. They are the latest inputs.
     */
    bool is_spread;
    size_t decoded_bytes; /* the most that a thread must decode at once, whatever the region */
    bool reads_any_rows;  /* set if a few rows of a slice can be read without the rest */
} vp_inspection;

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
    /* For a detached header, the file of the pixels; it is open from `begin` on. Otherwise NULL. */
    const vp_file *data;
} vp_write_plan;

typedef struct vp_format {
    const char *name;
    const char *const *extensions; /* for writing; with the dot, and NULL after the last */

    /* Whether a file that begins with `head` is in this format. NULL if content cannot tell. */
    bool (*recognises)(const unsigned char *head, size_t bytes);
    /* Describes the image, and checks its size against the file's. Whatever is left in `*reader`,
     * even on failure, goes to `free_reader`. It outlives the descriptor. */
    vp_status (*inspect)(vp_inspection *found, const vp_file *file, void **reader);
    /* Fills `pixels`, which may be any region, from the same file opened again. `job` may be NULL;
     * see workers.h. */
    vp_status (*read)(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels);
    /* Optional: frees the decoders that `read` keeps in order to go on from where it was. */
    void (*rest)(void *reader);
    bool rests_after_update; /* otherwise they are kept for the next one */
    void (*free_reader)(void *reader);

    /* Optional: if the plan's extension is a detached header's, that of its data file, else NULL.
     */
    const char *(*data_extension)(const vp_write_plan *plan);
    bool names_data;   /* the header names that file, which so may be called anything */
    bool keeps_moment; /* a file of one time point says when that is */
    /* Refuses an image that the format cannot hold, naming the fix, and warns of lost geometry. */
    vp_status (*check)(const vp_filter *filter, const vp_write_plan *plan);
    /* Starts an empty file for a checked plan. Both outlive `*writer`, which goes to
     * `free_writer` even on failure. */
    vp_status (*begin)(const vp_write_plan *plan, const vp_file *file, void **writer);
    /* Adds whole rows: those that follow, in memory order, the ones from the call before. `job` may
     * be NULL. */
    vp_status (*write)(void *writer, vp_job *job, const vp_view *pixels);
    /* Completes the file after the last row. */
    vp_status (*end)(void *writer);
    /* Optional, in place of those two and only without compression: writes all but the pixels, and
     * leaves the file at its full length. */
    vp_status (*lay_out)(void *writer, vp_places *places);
    void (*free_writer)(void *writer);
} vp_format;

/* Every format, with NULL after the last. */
extern const vp_format *const vp_formats[];

extern const vp_format vp_format_tiff, vp_format_png, vp_format_nifti, vp_format_nrrd,
    vp_format_meta, vp_format_dicom, vp_format_raw;
extern const vp_filter_class vp_read_class, vp_write_class;

/* The format of an open file by its content, and of one to write by its extension. NULL on
 * failure, which is VP_ERR_FORMAT if the content is not known. */
const vp_format *vp_format_of_content(const vp_file *file);
const vp_format *vp_format_of_extension(const char *path);

/* ---- For the formats ---- */

/* Whether a density is one that programs put in for screens and printers, and so no calibration. */
bool vp_is_display_density(double pixels_per_inch);
/* Whether a header's unit of length, which is not a known one, just says that there is none. */
bool vp_means_no_unit(const char *name);
/* For any other: leaves the image without a unit, and warns. */
void vp_drop_unknown_unit(vp_warnings *warned, const vp_file *file, const char *name,
                          vp_info *info);
/* Adds "resolution" to the metadata, for pixels an inch or a centimetre along x and y. */
void vp_note_density(vp_metadata *metadata, const double density[2], vp_unit unit);

#endif

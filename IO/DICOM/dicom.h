/* What DICOM files hold, and how their frames make up one image. */
#ifndef VP_IO_DICOM_DICOM_H
#define VP_IO_DICOM_DICOM_H

#include "IO/source.h"

/* What tells apart frames in one place, the most telling first. */
enum {
    VP_DICOM_TEMPORAL_INDEX,
    VP_DICOM_TRIGGER_MS,
    VP_DICOM_ECHO,
    VP_DICOM_ACQUIRED_SECONDS,
    VP_DICOM_INSTANCE,
    VP_DICOM_TIMES
};

typedef struct vp_dicom_file vp_dicom_file;

typedef struct vp_dicom_frame {
    const vp_dicom_file *file;
    int64_t number; /* within the file */
    bool placed;    /* the position and the orientation are known */
    double position[3], orientation[6];
    double spacing[3]; /* x and y, and z as the file states it; 0 if unknown */
    double slope, intercept;
    bool rescaled; /* the file states either of them */
    double times[VP_DICOM_TIMES];
    double depth; /* along the normal, once the frames are arranged */
} vp_dicom_frame;

typedef struct vp_dicom_text {
    char text[4 * 64 + 1]; /* 64 characters of UTF-8 */
} vp_dicom_text;

struct vp_dicom_file {
    const char *path; /* borrowed */
    size_t input;
    vp_dicom_text series, series_number, description, instance;
    bool localizer, mosaic, has_table; /* the last is a modality look-up table */

    int64_t columns, rows;
    vp_type type; /* of a stored sample */
    int components, bits_allocated, bits_stored, shift;
    uint64_t bytes;         /* of the whole file */
    uint64_t native_offset; /* 0 if the helper must decode the frames */

    vp_dicom_frame *frames; /* NULL if it is no image */
    size_t frame_count;

    /* Why it cannot be read, which matters only if its series is chosen; else NULL. */
    char *fault;
    vp_status fault_status;
};

/* Fills in a file, which must not move afterwards, from the helper's attributes. They are followed
 * by a zero. The caller frees `frames` and `fault`, even on failure. */
vp_status vp_dicom_describe(const char *attributes, size_t bytes, uint64_t file_bytes,
                            vp_dicom_file *file);
void vp_dicom_take_metadata(const char *attributes, size_t bytes, vp_metadata *metadata);

/* Gives valid UTF-8 for a value, for the caller to free; NULL if memory ran out. `set_names` is the
 * file's SpecificCharacterSet, or NULL. */
char *vp_dicom_decode(const char *set_names, const char *text);

/* Gives the frames of the one series, or of the `wanted` one, for the caller to free. */
vp_status vp_dicom_choose(const vp_dicom_file *files, size_t file_count, const char *wanted,
                          const vp_inspection *found, vp_dicom_frame **frames, size_t *count);
/* Puts the frames in the image's order, and describes the image. */
vp_status vp_dicom_arrange(vp_dicom_frame *frames, size_t count, vp_inspection *found);

/* vp_format_dicom's `inspect` for several files. */
vp_status vp_dicom_inspect_files(vp_inspection *found, const vp_source *sources, size_t count,
                                 void **reader);

#endif

/* Reading a plain array of samples: what follows the header of NIfTI, NRRD and MetaImage, and all
 * of a raw file. It may be encoded, in any order of axes, and in several files of equal size. */
#ifndef VP_IO_ARRAY_ARRAY_H
#define VP_IO_ARRAY_ARRAY_H

#include "IO/Array/decoder.h"
#include "IO/format.h"

/* Axes 0 to 3 are the image's. */
enum { VP_AXIS_T = 3, VP_AXIS_C = 4, VP_ARRAY_AXES = 5 };

typedef struct vp_layout {
    vp_type type;
    bool big_endian;
    int order[VP_ARRAY_AXES];        /* the fastest first */
    const vp_decoder_class *decoder; /* NULL for samples as they are */
    /* What comes before the samples in each file, in this order. */
    int64_t skipped_lines;
    int64_t skipped_bytes; /* -1 for all but the samples */
    int64_t skipped_decoded_bytes;
    /* These make a floating-point image's values from the stored ones. */
    double slope, intercept;
    int negated; /* the number of leading components that change sign; not for VP_AXIS_C first */
} vp_layout;

/* Samples as they lie in an image, little-endian. */
static inline vp_layout vp_layout_make(vp_type type)
{
    return (vp_layout){type, .order = {VP_AXIS_C, 0, 1, 2, VP_AXIS_T}, .slope = 1};
}

/* A vp_format's reader, for the hooks below. */
typedef struct vp_array vp_array;

/* For the image that `found` describes, stored in `parts` files, which are then added in order. */
vp_status vp_array_new(vp_inspection *found, const vp_layout *layout, int64_t parts, void **reader);
/* Both check the file's length. The first is for the header's own file, from `offset` on; the
 * second for one that the header names. */
vp_status vp_array_add_attached(vp_array *array, const vp_file *file, uint64_t offset);
vp_status vp_array_add_detached(vp_array *array, const vp_inspection *found, const vp_file *header,
                                const char *name);

vp_status vp_array_read(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels);
void vp_array_rest(void *reader);
void vp_array_free(void *reader);

#endif

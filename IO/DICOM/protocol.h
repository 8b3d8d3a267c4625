/* What passes between the library and its DICOM helper, over a socket that is the helper's stdin.
 *
 * GDCM aborts on some damaged files, and its codecs print, so it runs in a process of its own. Each
 * request is followed by a path, and each reply by its bytes. */
#ifndef VP_IO_DICOM_PROTOCOL_H
#define VP_IO_DICOM_PROTOCOL_H

#include <stdint.h>

enum { VP_DICOM_ATTRIBUTES = -1 };

typedef struct vp_dicom_request {
    int64_t frame; /* from 0, or VP_DICOM_ATTRIBUTES */
    uint64_t path_bytes;
} vp_dicom_request;

typedef struct vp_dicom_reply {
    uint64_t failed; /* if not 0, the bytes are the reason */
    uint64_t bytes;
} vp_dicom_reply;

/* A frame is interleaved samples in the host's byte order: grey or RGB, and not rescaled.
 *
 * Attributes are pairs of texts, each ending in a zero: a keyword of the standard, and its values
 * with backslashes between them. Those of functional groups are lifted out of their sequences, and
 * a later pair beats an earlier one. These further keys say the rest: */
#define VP_DICOM_IS_IMAGE "@image"       /* the SOP class is one of images */
#define VP_DICOM_NATIVE_PIXELS "@native" /* offset and length of plain little-endian pixel data */
#define VP_DICOM_CODED_PIXELS "@coded"   /* the most bytes that the pixel data could decode to */
#define VP_DICOM_FLOATS "@floats"        /* the samples are floating-point */
#define VP_DICOM_BIG_ENDIAN "@big"       /* the pixel data is big-endian */
#define VP_DICOM_NEXT_FRAME "@frame"     /* what follows holds for the next frame alone */

#endif

/* libtiff on an open file, with its messages turned into our errors. */
#ifndef VP_IO_TIFF_HANDLE_H
#define VP_IO_TIFF_HANDLE_H

#include "Core/Files/file.h"

#include <tiffio.h>

/* For one thread at a time. Handles have their own positions, so several may share a file. */
typedef struct vp_tiff_handle {
    TIFF *tiff;
    vp_file file; /* `bytes` grows as it is written */
    uint64_t position;
    uint64_t false_end; /* unless 0, libtiff is told that the file ends here, and writes nothing */
    bool writing, strict;
    vp_status file_status; /* once this is a failure, the file is not touched again */
    char complaint[256];   /* libtiff's first since vp_tiff_enter() */
    bool lacked_memory;    /* by any of them */

    /* libtiff reads a directory in a dozen small pieces. */
    uint64_t ahead_offset;
    size_t ahead_bytes;
    unsigned char ahead[4096];
} vp_tiff_handle;

/* libtiff reads no more directories than this from one file. */
enum { VP_TIFF_MOST_PAGES = TIFFLIB_VERSION >= 20221213 /* 4.5 */ ? 1 << 20 : 65535 };

/* Without mapping, which would turn a shrinking file into a crash, and with strips as stored. */
#define VP_TIFF_READ_MODE "rmc"

/* `mode` is as for TIFFOpen(). The handle must not move while it is open. */
vp_status vp_tiff_open(vp_tiff_handle *handle, const vp_file *file, const char *mode);
/* Writes nothing more and leaves vp_last_error() alone. It accepts a handle that is not open. */
void vp_tiff_close(vp_tiff_handle *handle);

/* Calls to libtiff go between these two. `succeeded` is what they returned. libtiff passes over
 * much that it cannot read, so a failed access to the file fails regardless. With `strict`, so
 * does a complaint: decoders often make one and then return invented pixels. */
void vp_tiff_enter(vp_tiff_handle *handle, bool strict);
vp_status vp_tiff_leave(vp_tiff_handle *handle, bool succeeded);

/* Between those two: enters bytes that the file has already as a strip of the present directory. */
bool vp_tiff_claim_strip(vp_tiff_handle *handle, uint32_t number, uint64_t offset, size_t bytes);

#endif

/* Appending bytes to a file: as they are, or compressed on all threads. The file does not depend on
 * how the bytes were cut up, or on the number of threads. */
#ifndef VP_IO_ARRAY_SINK_H
#define VP_IO_ARRAY_SINK_H

#include "Core/Files/file.h"
#include "IO/deflate.h"

/* Start from the first three members. */
typedef struct vp_sink {
    const vp_file *file;
    uint64_t offset; /* of the next byte in the file */
    vp_wrapper wrapper;

    bool opened;
    vp_checksum checksum;
    unsigned char *held, *deflated; /* room for `capacity` blocks in each */
    size_t held_bytes, capacity;
    struct vp_sink_block *blocks;
    void **scratch; /* one for each block */
} vp_sink;

vp_status vp_sink_add(vp_sink *sink, vp_job *job, const void *data, size_t bytes);
/* Writes what is held back, and the end of the stream. */
vp_status vp_sink_close(vp_sink *sink, vp_job *job);
void vp_sink_free(vp_sink *sink);

#endif

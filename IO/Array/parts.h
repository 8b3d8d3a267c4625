/* The files that hold an array, seen as one run of bytes. */
#ifndef VP_IO_ARRAY_PARTS_H
#define VP_IO_ARRAY_PARTS_H

#include "IO/Array/array.h"
#include "IO/Array/stream.h"

typedef struct vp_part {
    bool attached, verified;
    size_t input;    /* unless attached */
    uint64_t offset; /* of the samples, or of what decodes to them */
    vp_stream *stream;
} vp_part;

enum { VP_ARRAY_STREAMS = 16 };

struct vp_array {
    vp_layout layout;
    vp_info info;
    const vp_inputs *inputs;
    vp_warnings *warned;
    uint64_t part_bytes;
    vp_part *parts;
    size_t count, capacity;
    /* A ring of the parts that were given a stream, of which the oldest loses it again. */
    size_t streaming[VP_ARRAY_STREAMS], streams_made;
};

/* One thread's way to the bytes, which holds one file open. Start from the first three members.
 * Encoded parts are for one thread at a time. */
typedef struct vp_part_reader {
    vp_array *array;
    const vp_file *header;
    vp_job *job;
    vp_part *part;
    vp_file file;
} vp_part_reader;

vp_status vp_parts_read(vp_part_reader *reader, uint64_t position, void *out, size_t bytes);
/* Verifies and closes the open file, and returns `status` unless that is VP_OK. */
vp_status vp_parts_leave(vp_part_reader *reader, vp_status status);

#endif

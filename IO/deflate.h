/* Compressing blocks, each on any thread, that join into one deflate stream. */
#ifndef VP_IO_DEFLATE_H
#define VP_IO_DEFLATE_H

#include <voxpipe/filter.h>

typedef enum vp_wrapper { VP_WRAPPER_NONE, VP_WRAPPER_GZIP, VP_WRAPPER_ZLIB } vp_wrapper;

/* The checksum that the wrapper calls for, and the length of what it covers. */
typedef struct vp_checksum {
    uint32_t value;
    uint64_t bytes;
} vp_checksum;

enum { VP_DEFLATE_FRAME_BYTES = 10 };

/* The room that a block's result may need. */
size_t vp_deflate_bound(size_t bytes);
/* `*scratch` starts as NULL, serves one thread at a time, and is freed with free(). A block has
 * at most 1 GiB. */
vp_status vp_deflate_block(vp_wrapper wrapper, void **scratch, const void *in, size_t in_bytes,
                           void *out, size_t *out_bytes, vp_checksum *checksum);

/* A stream is its opening, its blocks and its closing. These two return the bytes that they put. */
size_t vp_deflate_open(vp_wrapper wrapper, unsigned char out[VP_DEFLATE_FRAME_BYTES],
                       vp_checksum *total);
size_t vp_deflate_close(vp_wrapper wrapper, unsigned char out[VP_DEFLATE_FRAME_BYTES],
                        const vp_checksum *total);
void vp_checksum_append(vp_wrapper wrapper, vp_checksum *total, const vp_checksum *block);

#endif

/* Decompressing zlib streams, with their checksums verified. */
#ifndef VP_IO_INFLATE_H
#define VP_IO_INFLATE_H

#include <voxpipe/filter.h>

/* The most bytes that one byte of a deflate stream can stand for. */
enum { VP_DEFLATE_MOST_RATIO = 1032 };

/* Fills `out` from a stream, which must be whole and sound. What it holds beyond `out_bytes` is
 * dropped. Any thread may call this. */
vp_status vp_inflate(const void *in, size_t in_bytes, void *out, size_t out_bytes);

#endif

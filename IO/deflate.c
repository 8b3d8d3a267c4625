/* Compressing blocks: with ISA-L if the build has it, else with zlib. Each ends on a byte boundary
 * and is not marked as the last, so that they make one stream. Several gzip members would be
 * simpler, but some readers stop after the first. */
#include "IO/deflate.h"

#include "Core/error.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

size_t vp_deflate_bound(size_t bytes)
{
    return bytes + bytes / 8 + 1024;
}

#ifdef VP_HAVE_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

typedef struct compressor {
    struct isal_zstream stream;
    unsigned char tables[ISAL_DEF_LVL2_DEFAULT];
} compressor;

vp_status vp_deflate_block(vp_wrapper wrapper, void **scratch, const void *in, size_t in_bytes,
                           void *out, size_t *out_bytes, vp_checksum *checksum)
{
    if (!*scratch) *scratch = calloc(1, sizeof(compressor));
    if (!*scratch) return vp_fail_memory();
    compressor *self = *scratch;
    struct isal_zstream *stream = &self->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 2;
    stream->level_buf = self->tables;
    stream->level_buf_size = sizeof self->tables;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)in;
    stream->avail_in = (uint32_t)in_bytes;
    stream->next_out = out;
    stream->avail_out = (uint32_t)vp_deflate_bound(in_bytes);
    if (isal_deflate_stateless(stream) != COMP_OK) return vp_fail(VP_ERR_IO, "compressing failed");
    *out_bytes = stream->total_out;
    *checksum = (vp_checksum){wrapper == VP_WRAPPER_GZIP ? crc32_gzip_refl(0, in, in_bytes)
                                                         : isal_adler32(1, in, in_bytes),
                              in_bytes};
    return VP_OK;
}

#else

vp_status vp_deflate_block(vp_wrapper wrapper, void **scratch, const void *in, size_t in_bytes,
                           void *out, size_t *out_bytes, vp_checksum *checksum)
{
    enum { MEMORY_LEVEL = 8 };
    (void)scratch;
    z_stream stream = {.next_in = in, .avail_in = (uInt)in_bytes};
    stream.next_out = out;
    stream.avail_out = (uInt)vp_deflate_bound(in_bytes);
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return vp_fail_memory();
    bool done = deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    *out_bytes = stream.total_out;
    deflateEnd(&stream);
    uLong sum =
        wrapper == VP_WRAPPER_GZIP ? crc32(0, in, (uInt)in_bytes) : adler32(1, in, (uInt)in_bytes);
    *checksum = (vp_checksum){(uint32_t)sum, in_bytes};
    return done ? VP_OK : vp_fail(VP_ERR_IO, "compressing failed");
}

#endif

size_t vp_deflate_open(vp_wrapper wrapper, unsigned char out[VP_DEFLATE_FRAME_BYTES],
                       vp_checksum *total)
{
    /* Without a name or a time, so that the same image gives the same file. */
    static const unsigned char gzip[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3}, zlib[] = {0x78, 1};
    bool is_gzip = wrapper == VP_WRAPPER_GZIP;
    size_t bytes = is_gzip ? sizeof gzip : sizeof zlib;
    memcpy(out, is_gzip ? gzip : zlib, bytes);
    *total = (vp_checksum){is_gzip ? 0 : 1};
    return bytes;
}

size_t vp_deflate_close(vp_wrapper wrapper, unsigned char out[VP_DEFLATE_FRAME_BYTES],
                        const vp_checksum *total)
{
    bool is_gzip = wrapper == VP_WRAPPER_GZIP;
    out[0] = 3, out[1] = 0; /* an empty block that is marked as the last */
    for (int i = 0; i < 4; i++) {
        out[2 + i] = (unsigned char)(total->value >> 8 * (is_gzip ? i : 3 - i));
        if (is_gzip) out[6 + i] = (unsigned char)(total->bytes >> 8 * i);
    }
    return is_gzip ? 10 : 6;
}

void vp_checksum_append(vp_wrapper wrapper, vp_checksum *total, const vp_checksum *block)
{
    total->value = (uint32_t)(wrapper == VP_WRAPPER_GZIP ? crc32_combine : adler32_combine)(
        total->value, block->value, (z_off_t)block->bytes);
    total->bytes += block->bytes;
}

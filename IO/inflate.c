/* Decompressing zlib streams. libdeflate, if the build has it, takes the usual case quickly; zlib
 * takes the rest, and says what is wrong. */
#include "IO/inflate.h"

#include "Core/error.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

#ifdef VP_HAVE_LIBDEFLATE
#include <libdeflate.h>

static bool inflate_exactly(const void *in, size_t in_bytes, void *out, size_t out_bytes)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool done = decompressor && libdeflate_zlib_decompress(decompressor, in, in_bytes, out,
                                                           out_bytes, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return done;
}
#endif

/* zlib counts in 32 bits, so long buffers are handed over piece by piece. */
static uInt take_piece(size_t *left)
{
    uInt piece = *left < UINT_MAX ? (uInt)*left : UINT_MAX;
    *left -= piece;
    return piece;
}

vp_status vp_inflate(const void *in, size_t in_bytes, void *out, size_t out_bytes)
{
#ifdef VP_HAVE_LIBDEFLATE
    if (inflate_exactly(in, in_bytes, out, out_bytes)) return VP_OK;
#endif
    z_stream stream = {.next_in = in, .next_out = out};
    if (inflateInit(&stream) != Z_OK) return vp_fail_memory();
    unsigned char surplus[4096];
    size_t in_left = in_bytes, out_left = out_bytes;
    int result = Z_OK;
    while (result == Z_OK) {
        if (stream.avail_in == 0) stream.avail_in = take_piece(&in_left);
        if (stream.avail_out == 0) stream.avail_out = take_piece(&out_left);
        if (stream.avail_out == 0) {
            stream.next_out = surplus;
            stream.avail_out = sizeof surplus;
        }
        result = inflate(&stream, Z_NO_FLUSH);
    }
    vp_status status = VP_OK;
    if (result == Z_MEM_ERROR)
        status = vp_fail_memory();
    else if (result != Z_STREAM_END || stream.total_out < out_bytes)
        status = vp_fail(VP_ERR_FORMAT, "the compressed data is damaged: %s",
                         stream.msg ? stream.msg : "it ends early");
    inflateEnd(&stream);
    return status;
}

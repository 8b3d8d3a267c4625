/* Decoders that turn a part of a file into bytes, from the start onwards. */
#ifndef VP_IO_ARRAY_DECODER_H
#define VP_IO_ARRAY_DECODER_H

#include "Core/Files/file.h"

typedef struct vp_decoder_class {
    /* A decoder at `offset` of a file, or NULL if memory ran out. `type` is that of ASCII numbers.
     */
    void *(*start)(uint64_t offset, vp_type type);
    /* A second one at the same place, or NULL if memory ran out. */
    void *(*copy)(void *decoder);
    /* Gives the next `bytes`, or fewer at the end of sound data. After a failure the decoder can
     * only be freed. */
    vp_status (*decode)(void *decoder, const vp_file *file, void *out, size_t bytes, size_t *got);
    void (*free)(void *decoder);
    /* The most bytes that one in the file can stand for. */
    int most_ratio;
} vp_decoder_class;

/* The first takes a zlib stream or any number of gzip members. */
extern const vp_decoder_class vp_decoder_deflate, vp_decoder_ascii, vp_decoder_hex;

static inline bool vp_is_gzip(const unsigned char *head, size_t bytes)
{
    return bytes >= 3 && head[0] == 0x1f && head[1] == 0x8b && head[2] == 8;
}

/* Inflates the start of a gzip stream from memory, and returns how many bytes it could. errno is
 * then ENOMEM if memory was lacking, and else 0. */
size_t vp_gzip_peek(const void *in, size_t in_bytes, void *out, size_t out_bytes);

#endif

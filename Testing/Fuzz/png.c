/* The target for PNG. It mends the chunks' checksums, or hardly any input would get past them. */
#include "Testing/Fuzz/fuzz.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { SIGNATURE_BYTES = 8, FRAME_BYTES = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    unsigned char *file = malloc(bytes + 1);
    require(file, "there is memory");
    memcpy(file, data, bytes);
    for (size_t at = SIGNATURE_BYTES, length = 0; at + FRAME_BYTES <= bytes;
         at += FRAME_BYTES + length) {
        length = png_get_uint_32(file + at);
        if (length > bytes - at - FRAME_BYTES) break;
        png_save_uint_32(file + at + 8 + length,
                         (png_uint_32)crc32(0, file + at + 4, (uInt)length + 4));
    }
    read_as(&vp_format_png, file, bytes);
    free(file);
    return 0;
}

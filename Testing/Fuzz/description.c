/* The target for the descriptions of ImageJ, OME and tifffile, in a sound TIFF file. The input's
 * first byte chooses how many pages that has. */
#include "Testing/Fuzz/fuzz.h"

#include "Core/checked.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 4, HEIGHT = 3, MOST_PAGES = 8, PIXELS_OFFSET = 8, DIRECTORY_BYTES = 128 };
enum { ASCII = 2, LONG = 4 };

static unsigned char *put(unsigned char *at, size_t value, int bytes)
{
    for (int i = 0; i < bytes; i++) *at++ = (unsigned char)(value >> 8 * i);
    return at;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (bytes < 6) return 0;
    size_t pages = (data[0] + MOST_PAGES - 1U) % MOST_PAGES + 1,
           page_bytes = (size_t)WIDTH * HEIGHT;
    size_t directories = PIXELS_OFFSET + MOST_PAGES * page_bytes;
    size_t text = directories + pages * DIRECTORY_BYTES;
    unsigned char *file = calloc(text + bytes, 1);
    require(file, "there is memory");
    put(put(file, 'I' | 'I' << 8 | 42 << 16, 4), directories, 4);
    for (size_t i = PIXELS_OFFSET; i < directories; i++) file[i] = (unsigned char)i;
    memcpy(file + text, data + 1, bytes - 1);
    for (size_t page = 0; page < pages; page++) {
        const size_t tags[][4] = {
            {256, LONG, 1, WIDTH},     {257, LONG, 1, HEIGHT},
            {258, LONG, 1, 8},         {262, LONG, 1, 1},
            {270, ASCII, bytes, text}, {273, LONG, 1, PIXELS_OFFSET + page * page_bytes},
            {279, LONG, 1, page_bytes}};
        size_t offset = directories + page * DIRECTORY_BYTES;
        unsigned char *at = put(file + offset, VP_COUNT(tags), 2);
        for (size_t i = 0; i < 4 * VP_COUNT(tags); i++)
            at = put(at, tags[i / 4][i % 4], i % 4 < 2 ? 2 : 4);
        put(at, page + 1 < pages ? offset + DIRECTORY_BYTES : 0, 4);
    }
    read_as(&vp_format_tiff, file, text + bytes);
    free(file);
    return 0;
}

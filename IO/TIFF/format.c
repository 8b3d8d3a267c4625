/* The TIFF format's table. */
#include "IO/TIFF/writer.h"

#include <string.h>

static bool recognises(const unsigned char *head, size_t bytes)
{
    /* Classic TIFF and BigTIFF, each in either byte order. */
    return bytes >= 4 && (memcmp(head, "II*\0", 4) == 0 || memcmp(head, "MM\0*", 4) == 0 ||
                          memcmp(head, "II+\0", 4) == 0 || memcmp(head, "MM\0+", 4) == 0);
}

const vp_format vp_format_tiff = {
    .name = "TIFF",
    .extensions = (const char *const[]){".tif", ".tiff", NULL},
    .recognises = recognises,
    .inspect = vp_tiff_inspect,
    .read = vp_tiff_read,
    .rest = vp_tiff_rest,
    .rests_after_update = true,
    .free_reader = vp_tiff_free_reader,
    .keeps_moment = true,
    .check = vp_tiff_check,
    .begin = vp_tiff_begin,
    .write = vp_tiff_write,
    .end = vp_tiff_end,
    .lay_out = vp_tiff_lay_out,
    .free_writer = vp_tiff_free_writer,
};

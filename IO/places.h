/* Where an uncompressed file keeps its pixels, so that ranks can each write theirs. */
#ifndef VP_IO_PLACES_H
#define VP_IO_PLACES_H

#include "Core/Files/file.h"

/* All members are words, as vp_ranks_most() takes them. */
typedef struct vp_places {
    uint64_t offset;
    /* 0 if the components lie side by side. Otherwise so many pixels of one are followed by the
     * same pixels of the next. */
    uint64_t plane_pixels;
    uint64_t swaps; /* 1 if the byte order is not the host's */
} vp_places;

/* Writes whole rows of the image that `info` describes. */
vp_status vp_places_write(const vp_places *places, const vp_info *info, const vp_file *file,
                          vp_job *job, const vp_view *pixels);

#endif

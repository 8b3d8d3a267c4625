/* Reading several files as one image. */
#ifndef VP_IO_SERIES_SERIES_H
#define VP_IO_SERIES_SERIES_H

#include "IO/Series/listing.h"
#include "IO/source.h"

/* Makes `whole`, which must be freed even on failure, a source for all of the listed slices. */
vp_status vp_series_inspect(const vp_listing *listing, vp_inspection *found, vp_source *whole);

/* ---- For that ---- */

/* `files` has a source for each listed path, with a NULL format for what is no image. This moves
 * those that make up the image to the front, in natural order, and counts them. */
vp_status vp_series_choose(const vp_listing *listing, const vp_inspection *found, vp_source *files,
                           size_t *count);
/* Takes files in natural order, puts those with signs or decimals in theirs, and warns of gaps. */
vp_status vp_series_order(const vp_inspection *found, vp_source *files, size_t count);

#endif

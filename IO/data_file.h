/* The file of pixels that is written with a header. */
#ifndef VP_IO_DATA_FILE_H
#define VP_IO_DATA_FILE_H

#include "IO/format.h"

/* The pixels of "a.mhd" go into "a.raw". If that is there and the old header does not name it, it
 * is somebody else's, and they go into "a.mhd.raw" from then on. The caller frees the path. */
vp_status vp_data_file_choose(const vp_format *format, const char *header, const char *ending,
                              char **path);
/* Finds what would stop it from being written. A header that cannot name another data file must not
 * take over somebody else's. */
vp_status vp_data_file_check(const vp_format *format, const char *header, const char *path,
                             const vp_pipeline *pipeline);

#endif

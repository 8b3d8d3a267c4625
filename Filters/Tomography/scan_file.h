/* Text files of numbers with a record for each view: angles and vectors. */
#ifndef VP_FILTERS_TOMOGRAPHY_SCAN_FILE_H
#define VP_FILTERS_TOMOGRAPHY_SCAN_FILE_H

#include <sys/stat.h>
#include <voxpipe/filter.h>

/* Fills `values` with `width` finite numbers for each of `count` views. Documentation/tomography.md
 * lists the forms. The caller's message names the file. `stamp` is for vp_path_is_unchanged(). */
vp_status vp_ct_file_read(const char *path, int64_t count, int width, double *values,
                          struct stat *stamp);

#endif

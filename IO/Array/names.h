/* The data files that a NRRD or MetaImage header names. */
#ifndef VP_IO_ARRAY_NAMES_H
#define VP_IO_ARRAY_NAMES_H

#include "Core/Files/header.h"
#include "IO/Array/array.h"

/* Whether a field's value says that the names follow, one a line: "LIST", "LIST 2" or "LIST 2D". */
bool vp_names_follow(const char *value);

/* Makes the reader for `value`: such a list, "slice%03d.raw FIRST LAST STEP", or one name. The
 * files must each hold whole runs of the first `axes` of the header's `sizes`. */
vp_status vp_names_read(vp_inspection *found, const vp_layout *layout, const char *value,
                        vp_lines *lines, const int64_t *sizes, int axes, void **reader);

#endif

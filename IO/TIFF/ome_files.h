/* The files that hold an OME-TIFF image's planes and its description. */
#ifndef VP_IO_TIFF_OME_FILES_H
#define VP_IO_TIFF_OME_FILES_H

#include "Core/geometry.h"
#include "IO/TIFF/header.h"

/* A file's pages among the header's. */
typedef struct vp_ome_part {
    const char *name; /* borrowed from the inputs */
    size_t first_page, page_count;
} vp_ome_part;

typedef struct vp_ome_files {
    const vp_inspection *found;
    const vp_file *file; /* the one that was named, whose part is the first */
    vp_tiff_header *header;
    vp_long_text uuid; /* that file's */
    vp_ome_part *parts;
    size_t count, capacity;
} vp_ome_files;

/* If the header's description only names the file that has the real one, this replaces it. The
 * caller frees `parts`, even on failure. */
vp_status vp_ome_files_begin(vp_ome_files *files, const vp_inspection *found, const vp_file *file,
                             vp_tiff_header *header);
/* Whether a TiffData tag is about the file that was named. */
bool vp_ome_is_here(const vp_ome_files *files, const char *data);
/* The part that a TiffData tag is about. A new file's pages are added to the header. */
vp_status vp_ome_find_part(vp_ome_files *files, const char *data, vp_ome_part *part);

#endif

/* What a file says beyond its pixels and geometry, as keys and values in the file's order. */
#ifndef VP_IO_METADATA_H
#define VP_IO_METADATA_H

#include <voxpipe/filter.h>

typedef struct vp_metadata_entry {
    char *key, *value;
} vp_metadata_entry;

/* Start from {0}. If memory runs out, `failed` is set, so one check at the end is enough. */
typedef struct vp_metadata {
    vp_metadata_entry *entries;
    size_t count, capacity;
    bool failed;
} vp_metadata;

/* Adds a copy without the blanks around it. Text that is not UTF-8 is taken for Latin-1. Nothing is
 * added for a NULL `metadata`, an empty value, a key that is there already or past 4096 entries. */
void vp_metadata_add(vp_metadata *metadata, const char *key, const char *format, ...)
    VP_PRINTF(3, 4);
void vp_metadata_free(vp_metadata *metadata);

bool vp_is_utf8(const char *text);
/* Text that is not UTF-8 is taken for Latin-1. The caller frees the copy; NULL without memory. */
char *vp_copy_as_utf8(const char *text);

#endif

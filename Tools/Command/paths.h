/* The parts of a path, and where it leads. */
#ifndef VP_COMMAND_PATHS_H
#define VP_COMMAND_PATHS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Where its last name begins. */
size_t path_name_at(const char *path);
/* The length of a name without its extension, which may be double: ".nii.gz", ".ome.tif". */
size_t path_stem_length(const char *name);

/* A "%04d", at name[begin] to name[end - 1]. With exactly one, `write` makes a series. */
typedef struct counter {
    size_t begin, end;
    int width;
    bool has_zeros;
} counter;
int path_count_counters(const char *name, counter *last);

/* Unlike realpath(), this follows links to a file that does not exist yet. */
bool path_follow_links(const char *path, char target[PATH_MAX]);

#endif

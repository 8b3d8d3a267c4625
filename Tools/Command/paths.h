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

/* The ending of a header, and that of a file beside it which may hold its pixels. */
typedef struct path_pair {
    const char *header, *pixels;
} path_pair;
/* Ends with {0}. */
extern const path_pair path_pairs[];
/* False unless the path ends with `from`, in either case, and the result fits. */
bool path_change_ending(const char *path, const char *from, const char *to, char changed[PATH_MAX]);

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

/* The parts of a path, and where it leads. */
#include "paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

size_t path_name_at(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* A name's first character is never the dot of an extension. */
static size_t drop(const char *name, size_t length, const char *ending)
{
    const size_t tail = strlen(ending);
    return length > tail && strncasecmp(name + length - tail, ending, tail) == 0 ? length - tail
                                                                                 : length;
}

size_t path_stem_length(const char *name)
{
    const size_t length = drop(name, strlen(name), ".gz");
    const char *dot = memrchr(name, '.', length);
    return dot && dot > name ? drop(name, (size_t)(dot - name), ".ome") : length;
}

const path_pair path_pairs[] = {
    {".mhd", ".raw"},  {".mhd", ".zraw"},    {".mhd", ".mhd.raw"},   {".mhd", ".mhd.zraw"},
    {".nhdr", ".raw"}, {".nhdr", ".raw.gz"}, {".nhdr", ".nhdr.raw"}, {".nhdr", ".nhdr.raw.gz"},
    {".hdr", ".img"},  {".hdr", ".img.gz"},  {".hdr.gz", ".img.gz"}, {0},
};

bool path_change_ending(const char *path, const char *from, const char *to, char changed[PATH_MAX])
{
    const size_t length = strlen(path), kept = drop(path, length, from);
    return kept < length && snprintf(changed, PATH_MAX, "%.*s%s", (int)kept, path, to) < PATH_MAX;
}

int path_count_counters(const char *name, counter *last)
{
    int found = 0;
    for (const char *at = strchr(name, '%'); at; at = strchr(at + 1, '%')) {
        const size_t digits = strspn(at + 1, "0123456789"), begin = (size_t)(at - name);
        if (digits > 3 || at[1 + digits] != 'd') continue;
        const long width = digits > 0 ? strtol(at + 1, NULL, 10) : 0;
        const int next = at[2 + digits] | 0x20;
        if (width >= 20 || (digits == 0 && next >= 'a' && next <= 'z')) continue;
        *last = (counter){begin, begin + digits + 2, (int)width, at[1] == '0'};
        found++;
    }
    return found;
}

bool path_follow_links(const char *path, char target[PATH_MAX])
{
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX) return false;
    for (int links = 0; links <= MOST_LINKS; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0) return true;
        link[length] = '\0';
        char *tail = link[0] == '/' ? target : target + path_name_at(target);
        if (tail - target + length >= PATH_MAX) return false;
        memcpy(tail, link, (size_t)length + 1);
    }
    return false;
}

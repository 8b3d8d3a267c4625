/* The files that a folder, a glob or a numbered pattern stands for. */
#include "IO/Series/listing.h"

#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/Output/recover.h"
#include "Core/error.h"
#include "Core/grow.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define WILDCARDS "*?["

enum { MOST_LISTINGS = 16 };

static bool is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

bool vp_path_is_series(const char *path)
{
    struct stat found;
    if (stat(path, &found) == 0) return S_ISDIR(found.st_mode);
    return strpbrk(path, WILDCARDS) || vp_pattern_parse(path, &(vp_pattern){0});
}

/* Takes over `path`. A link to nothing is listed, so that a lost slice is noticed. */
static vp_status add(vp_listing *listing, char *path)
{
    if (!path) return vp_fail_memory();
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode)) {
        listing->has_folders |= S_ISDIR(found.st_mode);
        free(path);
        return VP_OK;
    }
    char **paths = vp_grow(listing->paths, listing->count, &listing->capacity, sizeof path);
    if (!paths) {
        free(path);
        return vp_fail_memory();
    }
    listing->paths = paths;
    paths[listing->count++] = path;
    return VP_OK;
}

static bool matches(const char *name, const char *wanted)
{
    vp_pattern pattern;
    if (name[0] == '.') return false;
    if (!vp_pattern_parse(wanted, &pattern)) return fnmatch(wanted, name, 0) == 0;
    if (strncmp(name, wanted, pattern.begin) != 0) return false;
    size_t length = strlen(name + pattern.begin), tail = strlen(wanted + pattern.end);
    return length > tail && strspn(name + pattern.begin, " 0123456789") >= length - tail &&
           strcmp(name + pattern.begin + length - tail, wanted + pattern.end) == 0;
}

/* `folder` is empty or ends in a slash. */
static vp_status add_folder(const char *folder, const char *wanted, vp_listing *listing)
{
    DIR *entries = opendir(folder[0] ? folder : ".");
    if (!entries) return vp_fail_system(errno);
    vp_status status = VP_OK;
    while (status == VP_OK) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry && errno) status = vp_fail_system(errno);
        if (!entry) break;
        if (matches(entry->d_name, wanted))
            status = add(listing, vp_path_with_ending(folder, 0, entry->d_name));
    }
    closedir(entries);
    return status;
}

/* Files that are being replaced would be missing, so a folder that changes is listed until
 * the count stands still. */
static vp_status list_folder(const char *folder, const vp_need *need, vp_listing *listing)
{
    const char *name = folder[0] ? folder : ".";
    size_t first = listing->count, earlier = SIZE_MAX;
    for (int round = 1;; round++) {
        struct stat before;
        if (stat(name, &before) != 0) return vp_fail_system(errno);
        vp_status status = vp_recover_folder(name, need);
        if (status == VP_OK) status = add_folder(folder, need->wanted, listing);
        if (status != VP_OK || listing->count == earlier || round == MOST_LISTINGS ||
            vp_path_is_unchanged(name, &before))
            return status;
        earlier = listing->count;
        while (listing->count > first) free(listing->paths[--listing->count]);
    }
}

/* A folder that cannot be read may hold slices, so that is a failure. */
static int is_fatal(const char *path, int error)
{
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

static vp_status list_glob(const char *folders, const vp_need *need, vp_listing *listing)
{
    glob_t found = {0};
    int result = glob(folders, GLOB_NOSORT, is_fatal, &found);
    vp_status status = result == GLOB_NOSPACE   ? vp_fail_memory()
                       : result == GLOB_ABORTED ? vp_fail(VP_ERR_IO, "a folder cannot be read")
                                                : VP_OK;
    for (size_t i = 0; result == 0 && status == VP_OK && i < found.gl_pathc; i++)
        if (is_folder(found.gl_pathv[i]))
            status = vp_blame_file(list_folder(found.gl_pathv[i], need, listing), "its folder",
                                   found.gl_pathv[i]);
    globfree(&found);
    return status;
}

static int by_name(const void *a, const void *b)
{
    return vp_compare_naturally(*(char *const *)a, *(char *const *)b);
}

vp_status vp_listing_make(const char *path, const vp_inputs *inputs, vp_listing *listing)
{
    *listing = (vp_listing){.is_folder = is_folder(path)};
    const char *name = vp_path_name(path);
    char *folder = listing->is_folder && name[0] ? vp_path_with_ending(path, 0, "/")
                                                 : vp_path_beside(path, "");
    if (!folder) return vp_fail_memory();
    const vp_need need = {inputs->pipeline, inputs->confined, matches,
                          listing->is_folder ? "*" : name};
    /* A folder that exists is meant as it is, even if it is called "scan [2]". */
    bool is_glob = strpbrk(folder, WILDCARDS) && !is_folder(folder);
    vp_status status = (is_glob ? list_glob : list_folder)(folder, &need, listing);
    if (is_glob) folder[strcspn(folder, WILDCARDS "\\")] = '\0';
    listing->folder_bytes = (size_t)(vp_path_name(folder) - folder);
    free(folder);
    if (listing->count > 1) qsort(listing->paths, listing->count, sizeof(char *), by_name);
    return status;
}

bool vp_listing_changed(const char *path, const vp_inputs *inputs, const vp_listing *listing)
{
    vp_listing now;
    bool same = vp_listing_make(path, inputs, &now) == VP_OK && now.count == listing->count;
    for (size_t i = 0; same && i < now.count; i++)
        same = strcmp(now.paths[i], listing->paths[i]) == 0;
    vp_listing_free(&now);
    return !same;
}

void vp_listing_free(vp_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) free(listing->paths[i]);
    free(listing->paths);
    *listing = (vp_listing){0};
}

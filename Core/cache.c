/* The cache on disk. An entry is a header, the whole key and the binary. */
#include "Core/cache.h"

#include "Core/unnamed.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* An entry takes milliseconds to write, so a temporary file of this age is a dead process's. */
enum { ABANDONED_SECONDS = 3600 };

/* Drivers crash on damaged binaries, so none reaches one without its checksum. */
typedef struct header {
    char magic[8];
    uint64_t key_bytes, binary_bytes, checksum;
} header;

uint64_t vp_hash(uint64_t state, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        state = (state ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return state;
}

static header header_of(const char *key, const unsigned char *binary, size_t bytes)
{
    return (header){"vpprog1", strlen(key), bytes, vp_hash(VP_HASH_START, binary, bytes)};
}

static bool path_of(vp_shelf shelf, const char *key, char path[PATH_MAX])
{
    static const char *const places[][2] = {
        {"VOXPIPE_CACHE", ""}, {"XDG_CACHE_HOME", "/voxpipe"}, {"HOME", "/.cache/voxpipe"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *folder = getenv(places[i][0]);
        if (!folder || !*folder) continue;
        int length = snprintf(path, PATH_MAX, "%s%s%s/%016" PRIx64 ".bin", folder, places[i][1],
                              shelf == VP_SHELF_TIMES ? "/times" : "",
                              vp_hash(VP_HASH_START, key, strlen(key)));
        return length < PATH_MAX && strcmp(folder, "off") != 0;
    }
    return false;
}

bool vp_cache_is_off(void)
{
    char path[PATH_MAX];
    return !path_of(VP_SHELF_PROGRAMS, "", path);
}

unsigned char *vp_cache_load(vp_shelf shelf, const char *key, size_t *bytes)
{
    char path[PATH_MAX];
    struct stat status;
    bool is_file = path_of(shelf, key, path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = is_file ? fopen(path, "rbe") : NULL;
    if (!file) return NULL;
    header stored;
    size_t key_bytes = strlen(key), rest = 0;
    if (fstat(fileno(file), &status) == 0 && fread(&stored, sizeof stored, 1, file) == 1)
        rest = (size_t)status.st_size - sizeof stored;
    bool sound = rest > key_bytes && stored.binary_bytes == rest - key_bytes;
    unsigned char *data = sound ? malloc(rest) : NULL;
    sound = data && fread(data, rest, 1, file) == 1 && memcmp(data, key, key_bytes) == 0;
    fclose(file);
    if (sound) {
        *bytes = rest - key_bytes;
        memmove(data, data + key_bytes, *bytes);
        header expected = header_of(key, data, *bytes);
        if (memcmp(&stored, &expected, sizeof stored) == 0) return data;
    }
    free(data);
    return NULL;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool write_all(int file, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t put = write(file, (const char *)data + done, bytes - done);
        if (put <= 0) return false;
        done += (size_t)put;
    }
    return true;
}

static void sweep(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries) return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;
        if (strspn(entry->d_name, "0123456789abcdef") == 16 &&
            fnmatch(".bin.??????", entry->d_name + 16, 0) == 0 &&
            fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            difftime(time(NULL), status.st_mtime) > ABANDONED_SECONDS)
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
}

/* Each writer has a file of its own, which gets the entry's name only when it is complete. */
void vp_cache_store(vp_shelf shelf, const char *key, const unsigned char *binary, size_t bytes)
{
    char path[PATH_MAX], folder[PATH_MAX], temporary[PATH_MAX + 8];
    if (!path_of(shelf, key, path)) return;
    make_folders(path);
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    sweep(folder);
    int file = vp_unnamed_open(folder, 0600);
    bool is_named = file < 0;
    if (is_named) file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0) return;
    header head = header_of(key, binary, bytes);
    bool written = write_all(file, &head, sizeof head) && write_all(file, key, strlen(key)) &&
                   write_all(file, binary, bytes);
    if (written && !is_named) {
        unlink(path); /* a damaged entry */
        vp_unnamed_link(file, AT_FDCWD, path);
    }
    written &= close(file) == 0;
    if (is_named && (!written || rename(temporary, path) != 0)) unlink(temporary);
}

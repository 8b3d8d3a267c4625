/* Compiled programs on disk. An entry is a header, the whole key and the binary. */
#include "GPU/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Drivers crash on damaged binaries, so none reaches one without its checksum. */
typedef struct header {
    char magic[8];
    uint64_t key_bytes, binary_bytes, checksum;
} header;

/* 64-bit FNV-1a. */
static uint64_t hash(const void *data, size_t bytes)
{
    uint64_t state = 0xcbf29ce484222325;
    for (size_t i = 0; i < bytes; i++)
        state = (state ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return state;
}

static header header_of(const char *key, const unsigned char *binary, size_t bytes)
{
    return (header){"vpprog1", strlen(key), bytes, hash(binary, bytes)};
}

static bool path_of(const char *key, char path[PATH_MAX])
{
    static const char *const places[][2] = {
        {"VOXPIPE_CACHE", ""}, {"XDG_CACHE_HOME", "/voxpipe"}, {"HOME", "/.cache/voxpipe"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *folder = getenv(places[i][0]);
        if (!folder || !*folder) continue;
        int length = snprintf(path, PATH_MAX, "%s%s/%016" PRIx64 ".bin", folder, places[i][1],
                              hash(key, strlen(key)));
        return length < PATH_MAX && strcmp(folder, "off") != 0;
    }
    return false;
}

unsigned char *vp_cache_load(const char *key, size_t *bytes)
{
    char path[PATH_MAX];
    FILE *file = path_of(key, path) ? fopen(path, "rbe") : NULL;
    if (!file) return NULL;
    struct stat status;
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

void vp_cache_store(const char *key, const unsigned char *binary, size_t bytes)
{
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    if (!path_of(key, path)) return;
    make_folders(path);
    /* Each writer has a file of its own, and the rename shows readers all of one or none. */
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0) return;
    FILE *file = fdopen(descriptor, "wb");
    header head = header_of(key, binary, bytes);
    bool written = file && fwrite(&head, sizeof head, 1, file) == 1 && fputs(key, file) >= 0 &&
                   fwrite(binary, bytes, 1, file) == 1;
    written &= (file ? fclose(file) : close(descriptor)) == 0;
    if (!written || rename(temporary, path) != 0) unlink(temporary);
}

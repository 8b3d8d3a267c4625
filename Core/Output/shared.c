/* Tells the ranks where the files of a write are staged, and opens them there. */
#include "Core/Output/shared.h"

#include "Core/Files/path.h"
#include "Core/Output/commit.h"
#include "Core/grow.h"
#include "Core/ranks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void list_paths(const vp_outputs *outputs, vp_string *list)
{
    for (size_t i = 0; i < outputs->count; i++) {
        const vp_output_file *file = &outputs->files[i];
        const vp_output_folder *folder = &outputs->folders[file->folder];
        vp_string_add(list, "%s/%s/%s/" VP_STAGE_FRESH "/%s%c", folder->path,
                      folder->stage.nest_name.text, folder->stage.name.text,
                      vp_path_name(file->target), '\0');
    }
}

vp_status vp_shared_begin(vp_shared_outputs *shared, const vp_outputs *outputs)
{
    vp_string list = {0};
    list_paths(outputs, &list);
    uint64_t sizes[] = {list.length, outputs->count};
    vp_status status = list.failed ? vp_fail_memory() : vp_ranks_most(outputs->pipeline, sizes, 2);
    const size_t words = sizes[0] / sizeof(uint64_t) + 1;
    char *paths = status == VP_OK ? calloc(words, sizeof(uint64_t)) : NULL;
    if (status == VP_OK && !paths) status = vp_fail_memory();
    if (paths && list.text) memcpy(paths, list.text, list.length);
    free(list.text);
    *shared = (vp_shared_outputs){paths, paths, sizes[1], outputs->syncs};
    return status == VP_OK ? vp_ranks_most(outputs->pipeline, paths, words) : status;
}

void vp_shared_skip(vp_shared_outputs *shared, size_t count)
{
    for (size_t i = 0; i < count; i++) shared->next += strlen(shared->next) + 1;
}

/* An NFS client remembers that a name was missing, until it opens the folder again. */
static int open_afresh(char *path, int flags)
{
    const int descriptor = open(path, flags);
    if (descriptor >= 0 || errno != ENOENT) return descriptor;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        *slash = '/';
        if (folder >= 0) close(folder);
    }
    return open(path, flags);
}

vp_status vp_shared_open(vp_shared_outputs *shared, const char *path, int access, vp_file *file)
{
    int *grown = vp_grow(shared->open, shared->open_count, &shared->open_capacity, sizeof *grown);
    if (!grown) return vp_fail_memory();
    shared->open = grown;
    *file = (vp_file){path, open_afresh(shared->next, access | O_NOFOLLOW | O_CLOEXEC), 0};
    if (file->descriptor < 0 && errno == ENOENT)
        return vp_fail(VP_ERR_IO, "this rank does not see the file that rank 0 has begun; the "
                                  "folder must be one that all share, under the same name");
    if (file->descriptor < 0) return vp_fail_system(errno);
    shared->open[shared->open_count++] = file->descriptor;
    vp_shared_skip(shared, 1);
    return VP_OK;
}

/* Network file systems send the last bytes, and report a full disk, as late as this. */
vp_status vp_shared_close(vp_shared_outputs *shared)
{
    while (shared->open_count > 0) {
        if (shared->syncs && fsync(shared->open[shared->open_count - 1]) != 0)
            return vp_fail_system(errno);
        if (close(shared->open[--shared->open_count]) != 0) return vp_fail_system(errno);
    }
    return VP_OK;
}

void vp_shared_free(vp_shared_outputs *shared)
{
    while (shared->open_count > 0) close(shared->open[--shared->open_count]);
    free(shared->open);
    free(shared->paths);
    *shared = (vp_shared_outputs){0};
}

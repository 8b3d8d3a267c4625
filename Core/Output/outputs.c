/* The files of one write, from their making to their commit. */
#include "Core/Output/commit.h"

#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/Output/recover.h"
#include "Core/Output/replace.h"
#include "Core/error.h"
#include "Core/grow.h"
#include "Core/unnamed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file without a name must stay open, which a header and its data can, but not a series. */
enum { MOST_UNNAMED = 2 };

/* Takes over `path`. */
static vp_status add_folder(vp_outputs *outputs, char *path, size_t *index)
{
    vp_output_folder added = {path, .descriptor = vp_folder_open(path)};
    added.stage = vp_stage_none(added.descriptor);
    vp_status status = added.descriptor >= 0 && fstat(added.descriptor, &added.identity) == 0
                           ? VP_OK
                           : vp_fail_system(errno);
    for (*index = 0; *index < outputs->folder_count; ++*index) {
        const struct stat *known = &outputs->folders[*index].identity;
        if (known->st_dev == added.identity.st_dev && known->st_ino == added.identity.st_ino) break;
    }
    if (status == VP_OK && *index == outputs->folder_count) {
        vp_output_folder *folders =
            vp_grow(outputs->folders, *index, &outputs->folder_capacity, sizeof added);
        if (folders) {
            outputs->folders = folders;
            folders[outputs->folder_count++] = added;
            vp_recover_and_sweep(added.descriptor);
            return VP_OK;
        }
        status = vp_fail_memory();
    }
    if (added.descriptor >= 0) close(added.descriptor);
    free(path);
    return status;
}

static vp_status find_folder(vp_outputs *outputs, vp_output_file *file)
{
    char *path = vp_path_beside(file->target, ".");
    if (!path) return vp_fail_memory();
    for (file->folder = 0; file->folder < outputs->folder_count; file->folder++) {
        if (strcmp(outputs->folders[file->folder].path, path) != 0) continue;
        free(path);
        return VP_OK;
    }
    return add_folder(outputs, path, &file->folder);
}

/* Gives the file its own name in the stage, and creates it with `mode` unless it is open. */
static vp_status stage_file(const vp_outputs *outputs, vp_output_file *file, mode_t mode)
{
    vp_output_folder *folder = &outputs->folders[file->folder];
    int error = folder->stage.own < 0 ? vp_stage_make(&folder->stage, folder->descriptor) : 0;
    if (error) return vp_blame_file(vp_fail_system(error), "its hidden folder", vp_own_nest().text);
    const char *name = vp_path_name(file->target);
    if (file->descriptor >= 0) {
        file->is_staged = vp_unnamed_link(file->descriptor, folder->stage.fresh, name) == 0;
    } else {
        file->descriptor =
            openat(folder->stage.fresh, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        file->is_staged = file->descriptor >= 0;
    }
    if (file->is_staged) return VP_OK;
    if (errno != EEXIST) return vp_fail_system(errno);
    return vp_fail(VP_ERR_IO, "two of its files lead to one, \"%s\"", file->target);
}

static vp_status create(vp_outputs *outputs, vp_output_file *file)
{
    file->target = vp_replacement_target(file->path);
    if (!file->target) return vp_last_status();
    struct stat old = {0};
    /* Recovery comes first, as it may bring back the old file. */
    vp_status status = find_folder(outputs, file);
    if (status != VP_ERR_MEMORY && vp_replacement_inspect(file->target, &old) != VP_OK)
        return vp_last_status();
    if (status != VP_OK) return status;
    mode_t mode = old.st_mode ? 0600 : 0666;
    if (outputs->count <= MOST_UNNAMED && !outputs->is_shared)
        file->descriptor = vp_unnamed_open(outputs->folders[file->folder].path, mode);
    if (file->descriptor < 0) status = stage_file(outputs, file, mode);
    return status == VP_OK && old.st_mode
               ? vp_replacement_inherit(file->descriptor, file->target, &old)
               : status;
}

vp_status vp_outputs_add(vp_outputs *outputs, const char *path, vp_file *file)
{
    vp_output_file *files =
        vp_grow(outputs->files, outputs->count, &outputs->capacity, sizeof *files);
    if (!files) return vp_fail_memory();
    outputs->files = files;
    vp_output_file *added = &files[outputs->count];
    *added = (vp_output_file){strdup(path), .descriptor = -1};
    if (!added->path) return vp_fail_memory();
    outputs->count++;
    vp_status status = create(outputs, added);
    *file = (vp_file){added->path, added->descriptor, 0};
    return status;
}

/* Network file systems report a full disk as late as this. */
static vp_status close_file(vp_output_file *file)
{
    int closed = file->descriptor < 0 ? 0 : close(file->descriptor);
    file->descriptor = -1;
    return closed == 0 ? VP_OK : vp_fail_system(errno);
}

vp_status vp_outputs_close(vp_outputs *outputs)
{
    vp_status status = VP_OK;
    while (status == VP_OK && outputs->closed < outputs->count) {
        vp_output_file *file = &outputs->files[outputs->closed++];
        if (outputs->syncs && fsync(file->descriptor) != 0) return vp_fail_system(errno);
        if (file->is_staged) status = close_file(file);
    }
    return status;
}

static vp_status stage_all(const vp_outputs *outputs)
{
    vp_status status = VP_OK;
    for (size_t i = 0; i < outputs->count && status == VP_OK; i++) {
        vp_output_file *file = &outputs->files[i];
        if (!file->is_staged) status = stage_file(outputs, file, 0);
        if (status == VP_OK) status = close_file(file);
    }
    return status;
}

static vp_status commit_one(const vp_outputs *outputs)
{
    vp_output_file *file = outputs->files;
    const vp_output_folder *folder = outputs->folders;
    const char *name = vp_path_name(file->target);
    vp_status status = VP_OK;
    if (!file->is_staged && vp_unnamed_link(file->descriptor, folder->descriptor, name) == 0) {
        status = close_file(file);
        if (status != VP_OK) unlinkat(folder->descriptor, name, 0);
    } else {
        status = stage_all(outputs);
        if (status == VP_OK && renameat(folder->stage.fresh, name, folder->descriptor, name) != 0)
            status = vp_fail_system(errno);
    }
    int error = status == VP_OK && outputs->syncs ? vp_folder_sync(folder->descriptor) : 0;
    if (!error) return status;
    vp_fail_system(error);
    return vp_fail(VP_ERR_IO, "it is in its place, but syncing its folder failed: %s",
                   vp_last_error());
}

static void release(vp_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        if (outputs->files[i].descriptor >= 0) close(outputs->files[i].descriptor);
        outputs->files[i].descriptor = -1;
    }
    for (size_t i = 0; i < outputs->folder_count; i++) {
        vp_stage_remove(&outputs->folders[i].stage);
        close(outputs->folders[i].descriptor);
        free(outputs->folders[i].path);
    }
    outputs->folder_count = 0;
}

vp_status vp_outputs_commit(vp_outputs *outputs)
{
    vp_status status = vp_outputs_close(outputs);
    if (status == VP_OK && outputs->count == 1) status = commit_one(outputs);
    if (status == VP_OK && outputs->count > 1) status = stage_all(outputs);
    if (status == VP_OK && outputs->count > 1) status = vp_commit_several(outputs);
    outputs->committed = status == VP_OK;
    /* If a file has gone already, a stamp that matches nothing says just that. */
    for (size_t i = 0; outputs->committed && i < outputs->count; i++)
        if (stat(outputs->files[i].target, &outputs->files[i].stamp) != 0)
            outputs->files[i].stamp = (struct stat){0};
    release(outputs);
    return status;
}

bool vp_writer_changed(const vp_filter *filter)
{
    const vp_outputs *outputs = vp_filter_state(filter);
    for (size_t i = 0; outputs->committed && i < outputs->count; i++)
        if (!vp_path_is_unchanged(outputs->files[i].path, &outputs->files[i].stamp)) return true;
    return false;
}

void vp_outputs_free(vp_outputs *outputs)
{
    release(outputs);
    for (size_t i = 0; i < outputs->count; i++) {
        free(outputs->files[i].path);
        free(outputs->files[i].target);
    }
    free(outputs->files);
    free(outputs->folders);
    *outputs = (vp_outputs){0};
}

void vp_writer_clear(vp_filter *filter)
{
    vp_outputs_free(vp_filter_state(filter));
}

void vp_writer_finish(vp_filter *filter)
{
    if (!((const vp_outputs *)vp_filter_state(filter))->committed) vp_writer_clear(filter);
}

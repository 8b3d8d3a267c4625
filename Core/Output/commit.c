/* Putting several files in their places as one, though only one rename is atomic.
 *
 * All old files move into the stage, then the stage is marked as decided, and then the new files
 * move out of it. So no program ever sees old and new together. If the writer is killed, the mark
 * says which set is whole, and recovery moves the rest of that set into the empty places.
 *
 * With several folders, the first one's mark decides. Its record names the others and theirs name
 * it, so whichever is recovered first passes the decision on. */
#include "Core/Output/commit.h"

#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/Output/recover.h"
#include "Core/Output/replace.h"
#include "Core/pipeline.h"
#include "Core/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct commit {
    const vp_outputs *outputs;
    vp_output_folder **order; /* the same for all writes, so that no two wait for each other */
    size_t aside, placed;     /* files from the last backwards, and from the first on */
} commit;

static vp_status check(int error)
{
    return error ? vp_fail_system(error) : VP_OK;
}

static int by_identity(const void *first, const void *second)
{
    const struct stat *a = &(*(vp_output_folder *const *)first)->identity;
    const struct stat *b = &(*(vp_output_folder *const *)second)->identity;
    if (a->st_dev != b->st_dev) return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static vp_status write_record(const commit *self, size_t place)
{
    vp_string record = {0};
    vp_string_add(&record, "%s%c", self->order[0]->stage.name.text, 0);
    vp_status status = VP_OK;
    for (size_t i = 0; i < self->outputs->folder_count && status == VP_OK; i++) {
        if ((i == 0) == (place == 0)) continue;
        char *path = realpath(self->order[i]->path, NULL);
        if (path) vp_string_add(&record, "%s%c", path, 0);
        status = check(path ? 0 : errno);
        free(path);
    }
    if (status == VP_OK && record.failed) status = vp_fail_memory();
    if (status == VP_OK)
        status =
            check(vp_stage_write_record(&self->order[place]->stage, record.text, record.length));
    free(record.text);
    return status;
}

static vp_status enter(const commit *self, vp_stage *stage)
{
    int error = 0;
    while ((error = vp_stage_enter(stage)) == EEXIST) {
        vp_status status = vp_recover_turn(stage->folder, self->outputs->pipeline);
        if (status != VP_OK) return status;
    }
    return check(error);
}

static int sync_all(const commit *self)
{
    int error = 0;
    for (size_t i = 0; self->outputs->syncs && i < self->outputs->folder_count && !error; i++) {
        const vp_stage *stage = &self->order[i]->stage;
        const int folders[] = {stage->fresh, stage->old, stage->own, stage->nest, stage->folder};
        if (fsync(stage->lock) != 0) error = errno;
        for (int k = 0; k < 5 && !error; k++) error = vp_folder_sync(folders[k]);
    }
    return error;
}

static int move(int from, const vp_output_file *file, int to)
{
    const char *name = vp_path_name(file->target);
    return renameat(from, name, to, name) == 0 ? 0 : errno;
}

static const vp_stage *stage_of(const commit *self, const vp_output_file *file)
{
    return &self->outputs->folders[file->folder].stage;
}

static vp_status set_aside(const commit *self, const vp_output_file *file)
{
    if (vp_pipeline_cancelled_in_time(self->outputs->pipeline)) return vp_fail_cancelled();
    const vp_stage *stage = stage_of(self, file);
    struct stat old;
    vp_status status = vp_replacement_inspect(file->target, &old);
    if (status == VP_OK && old.st_mode) status = check(move(stage->folder, file, stage->old));
    return vp_blame_file(status, "its file", file->path);
}

static vp_status advance(commit *self)
{
    const vp_outputs *outputs = self->outputs;
    size_t folders = outputs->folder_count;
    vp_status status = VP_OK;
    for (size_t i = 0; i < folders && status == VP_OK; i++) status = write_record(self, i);
    for (size_t i = 0; i < folders && status == VP_OK; i++)
        status = enter(self, &self->order[i]->stage);
    if (status == VP_OK) status = check(sync_all(self));
    while (status == VP_OK && self->aside < outputs->count) {
        status = set_aside(self, &outputs->files[outputs->count - 1 - self->aside]);
        self->aside += status == VP_OK;
    }
    if (status != VP_OK) return status;

    int error = sync_all(self);
    for (size_t i = 0; i < folders && !error; i++) error = vp_stage_decide(&self->order[i]->stage);
    if (!error) error = sync_all(self);
    while (!error && self->placed < outputs->count) {
        const vp_output_file *file = &outputs->files[self->placed];
        error = move(stage_of(self, file)->fresh, file, stage_of(self, file)->folder);
        self->placed += !error;
    }
    return check(error ? error : sync_all(self));
}

/* The same steps backwards, so that recovery can take over at any of them. */
static int retreat(commit *self)
{
    const vp_outputs *outputs = self->outputs;
    if (self->aside == 0) return 0;
    int error = 0;
    while (!error && self->placed > 0) {
        const vp_output_file *file = &outputs->files[--self->placed];
        error = move(stage_of(self, file)->folder, file, stage_of(self, file)->fresh);
    }
    /* Syncing may be what has failed, and must not keep the old files away. */
    sync_all(self);
    for (size_t i = outputs->folder_count; !error && i-- > 0;)
        error = vp_stage_undecide(&self->order[i]->stage);
    sync_all(self);
    for (; !error && self->aside > 0; self->aside--) {
        const vp_output_file *file = &outputs->files[outputs->count - self->aside];
        error = move(stage_of(self, file)->old, file, stage_of(self, file)->folder);
        if (error == ENOENT) error = 0;
    }
    sync_all(self);
    return error;
}

vp_status vp_commit_several(const vp_outputs *outputs)
{
    commit self = {outputs, calloc(outputs->folder_count, sizeof(vp_output_folder *))};
    if (!self.order) return vp_fail_memory();
    for (size_t i = 0; i < outputs->folder_count; i++) self.order[i] = &outputs->folders[i];
    qsort(self.order, outputs->folder_count, sizeof(vp_output_folder *), by_identity);
    vp_status status = advance(&self);
    bool is_whole = status == VP_OK || retreat(&self) == 0;
    for (size_t i = outputs->folder_count; is_whole && i-- > 0;)
        vp_stage_leave(&self.order[i]->stage);
    free(self.order);
    if (is_whole) return status;
    return vp_fail(status,
                   "%s; the files could not be moved back either, so the next read or write will "
                   "complete the old set or the new one",
                   vp_last_error());
}

/* Mending what a killed write has left. */
#include "Core/Output/recover.h"

#include "Core/Files/path.h"
#include "Core/Output/replace.h"
#include "Core/Output/stage.h"
#include "Core/pipeline.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A commit renames without a pause, but NFS may show a folder's time a minute late. Before its
 * commit, a write may be computing for days. */
enum { COMMIT_PATIENCE_SECONDS = 120, WRITE_PATIENCE_SECONDS = 7 * 24 * 3600, POLL_NS = 2000000 };

/* ---- A dead commit ---- */

/* Learns the decision from another folder's stage of the same write, or passes it on to that. */
static int consult(const vp_stage *stage, const char *record, const char *path, bool *decided)
{
    int folder = vp_folder_open(path);
    vp_stage peer = vp_stage_none(folder);
    char *other = NULL;
    struct stat ours = {0}, theirs = {0};
    int error =
        folder < 0 ? errno : vp_stage_open(&peer, folder, stage->nest_name.text, VP_STAGE_COMMIT);
    if (!error) error = vp_stage_read_record(&peer, &other);
    if (!error && (fstat(stage->own, &ours) != 0 || fstat(peer.own, &theirs) != 0)) error = errno;
    if (!error && other && strcmp(record, other) == 0 && ours.st_uid == theirs.st_uid)
        error = *decided ? vp_stage_decide(&peer) : vp_stage_is_decided(&peer, decided);
    free(other);
    vp_stage_close(&peer);
    if (folder >= 0) close(folder);
    return error == ENOENT ? 0 : error;
}

static int consult_all(const vp_stage *stage, const char *record, bool *decided)
{
    int error = 0;
    for (const char *path = record; !error && *(path += strlen(path) + 1);)
        error = consult(stage, record, path, decided);
    return error;
}

/* The others are asked first: one that has gone by then has told this stage already. */
static int find_decision(const vp_stage *stage, bool *decided)
{
    char *record = NULL;
    *decided = false;
    int error = vp_stage_read_record(stage, &record);
    if (!error) error = consult_all(stage, record, decided);
    if (!error) error = *decided ? vp_stage_decide(stage) : vp_stage_is_decided(stage, decided);
    if (!error && *decided) error = consult_all(stage, record, decided);
    free(record);
    return error;
}

/* A file that is in the place has been put there since, and stays. */
static int put_in_place(int from, const char *name, void *user)
{
    const vp_stage *stage = user;
    struct stat facts;
    if (fstatat(stage->folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0) return 0;
    return errno == ENOENT && renameat(from, name, stage->folder, name) == 0 ? 0 : errno;
}

static int mend(vp_stage *stage)
{
    bool decided = false;
    int error = vp_stage_claim(stage, COMMIT_PATIENCE_SECONDS);
    if (!error) error = find_decision(stage, &decided);
    if (!error) error = vp_folder_visit(decided ? stage->fresh : stage->old, put_in_place, stage);
    if (!error) error = vp_folder_sync(stage->folder);
    if (!error) error = vp_stage_leave(stage);
    if (!error) vp_stage_remove(stage);
    return error;
}

static void mend_own(int folder)
{
    vp_stage stage;
    if (vp_stage_open(&stage, folder, vp_own_nest().text, VP_STAGE_COMMIT) == 0) mend(&stage);
    vp_stage_close(&stage);
}

/* ---- Waiting ---- */

static int is_needed(int folder, const char *name, void *user)
{
    (void)folder;
    const vp_need *need = user;
    return need->matches(name, need->wanted);
}

static vp_status fail_unsettled(const char *nest, int error)
{
    if (error == EWOULDBLOCK)
        vp_fail(VP_ERR_IO, "it has been standing still for minutes");
    else if (error == ECANCELED)
        vp_fail(VP_ERR_IO, "confine=true changes no file");
    else
        vp_fail_system(error);
    return vp_fail(VP_ERR_IO,
                   "another write has stopped, or is busy, in the middle of replacing files, and "
                   "cannot be mended (%s); the files are in the hidden folder %s/" VP_STAGE_COMMIT,
                   vp_last_error(), nest);
}

static vp_status settle(int folder, const char *nest, const vp_need *need)
{
    for (;;) {
        vp_stage stage;
        int error = vp_stage_open(&stage, folder, nest, VP_STAGE_COMMIT);
        /* A reader passes over what is no stage, or is private to another user. */
        bool is_alien = error == ENOTDIR || error == ELOOP || error == EACCES;
        if (error == ENOENT || (is_alien && need->matches)) return VP_OK;
        if (error) return fail_unsettled(nest, error);
        /* Every file that is out of its place has its successor among the new ones. */
        bool matters = !need->matches || vp_folder_visit(stage.fresh, is_needed, (void *)need);
        error = need->only_looks ? ECANCELED : mend(&stage);
        bool waits =
            error == EWOULDBLOCK && vp_stage_idle_seconds(&stage) <= 2 * COMMIT_PATIENCE_SECONDS;
        vp_stage_close(&stage);
        if (!error || !matters) return VP_OK;
        if (!waits) return fail_unsettled(nest, error);
        if (vp_pipeline_cancelled(need->pipeline)) return vp_fail_cancelled();
        nanosleep(&(struct timespec){0, POLL_NS}, NULL);
    }
}

vp_status vp_recover_turn(int folder, const vp_pipeline *pipeline)
{
    return settle(folder, vp_own_nest().text, &(vp_need){pipeline});
}

/* ---- For readers ---- */

typedef struct search {
    const vp_need *need;
    vp_status status;
} search;

static int settle_if_nest(int folder, const char *name, void *user)
{
    search *all = user;
    if (strncmp(name, VP_NEST_PREFIX, strlen(VP_NEST_PREFIX)) == 0)
        all->status = settle(folder, name, all->need);
    return all->status != VP_OK;
}

vp_status vp_recover_folder(const char *folder, const vp_need *need)
{
    search all = {need, VP_OK};
    int opened = vp_folder_open(folder);
    int error = opened < 0 ? errno : vp_folder_visit(opened, settle_if_nest, &all);
    if (opened >= 0) close(opened);
    if (all.status != VP_OK || !error) return all.status;
    return error == ENOMEM ? vp_fail_memory() : vp_fail_system(error);
}

static bool is_same(const char *name, const char *wanted)
{
    return strcmp(name, wanted) == 0;
}

vp_status vp_recover_file(const char *path, const vp_pipeline *pipeline)
{
    if (access(path, F_OK) == 0 || errno != ENOENT) return VP_OK;
    char *target = vp_replacement_target(path);
    if (!target) return vp_last_status();
    char *folder = vp_path_beside(target, ".");
    vp_status status = folder ? VP_OK : vp_fail_memory();
    if (folder && access(folder, R_OK) == 0)
        status =
            vp_recover_folder(folder, &(vp_need){pipeline, false, is_same, vp_path_name(target)});
    free(folder);
    free(target);
    return status;
}

void vp_recover_beside(const char *path)
{
    char *target = vp_replacement_target(path);
    char *name = target ? vp_path_beside(target, ".") : NULL;
    int folder = name ? vp_folder_open(name) : -1;
    if (folder >= 0) {
        mend_own(folder);
        close(folder);
    }
    free(name);
    free(target);
}

/* ---- For writers ---- */

static int sweep_stage(int nest, const char *name, void *user)
{
    (void)nest;
    vp_stage stage;
    if (vp_stage_open(&stage, *(const int *)user, vp_own_nest().text, name) != 0) return 0;
    if (strcmp(name, VP_STAGE_COMMIT) == 0)
        mend(&stage);
    else if (vp_stage_claim(&stage, WRITE_PATIENCE_SECONDS) == 0)
        vp_stage_remove(&stage);
    vp_stage_close(&stage);
    return 0;
}

void vp_recover_and_sweep(int folder)
{
    int nest = -1;
    if (vp_folder_open_within(folder, vp_own_nest().text, &nest) != 0) return;
    vp_folder_visit(nest, sweep_stage, &folder);
    close(nest);
    unlinkat(folder, vp_own_nest().text, AT_REMOVEDIR);
}

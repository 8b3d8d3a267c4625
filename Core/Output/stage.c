/* Making, locking and removing the hidden folder of a write. */
#include "Core/Output/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

enum { MOST_TRIES = 1000, MOST_RECORD_BYTES = 1 << 24, MACHINE_DIGITS = 8 };

static const char LOCK[] = "lock", FRESH[] = VP_STAGE_FRESH, OLD[] = "old", DECIDED[] = "decided";

static int outcome(int result)
{
    return result < 0 ? errno : 0;
}

static int make_within(int folder, const char *name, int *opened)
{
    if (mkdirat(folder, name, 0755) != 0) return errno;
    int error = vp_folder_open_within(folder, name, opened);
    /* A umask that is meant for files may have taken our own right to enter. */
    struct stat made;
    if (!error && fstat(*opened, &made) == 0 && (made.st_mode & S_IRWXU) != S_IRWXU)
        fchmod(*opened, (made.st_mode & ~(mode_t)S_IFMT) | S_IRWXU);
    return error;
}

/* ---- Names ---- */

vp_stage_name vp_own_nest(void)
{
    vp_stage_name name;
    snprintf(name.text, sizeof name.text, VP_NEST_PREFIX "%lu", (unsigned long)geteuid());
    return name;
}

/* It begins with a hash of the machine's name. */
static vp_stage_name new_name(void)
{
    static atomic_uint serial;
    char machine[256] = "";
    gethostname(machine, sizeof machine - 1);
    uint32_t hash = 0x811c9dc5;
    for (const char *at = machine; *at; at++) hash = (hash ^ (unsigned char)*at) * 0x1000193;
    vp_stage_name name;
    snprintf(name.text, sizeof name.text, "%0*lx-%ld-%llx-%u", MACHINE_DIGITS, (unsigned long)hash,
             (long)getpid(), (long long)time(NULL), atomic_fetch_add(&serial, 1));
    return name;
}

static bool is_commit(const vp_stage *stage)
{
    return strcmp(stage->name.text, VP_STAGE_COMMIT) == 0;
}

static int rename_stage(vp_stage *stage, vp_stage_name name)
{
    if (renameat(stage->nest, stage->name.text, stage->nest, name.text) != 0) return errno;
    stage->name = name;
    return 0;
}

int vp_stage_enter(vp_stage *stage)
{
    int error = rename_stage(stage, (vp_stage_name){VP_STAGE_COMMIT});
    return error == ENOTEMPTY ? EEXIST : error;
}

int vp_stage_leave(vp_stage *stage)
{
    return is_commit(stage) ? rename_stage(stage, new_name()) : 0;
}

/* ---- Making and opening ---- */

vp_stage vp_stage_none(int folder)
{
    return (vp_stage){folder, -1, -1, -1, -1, -1};
}

/* The name is checked once the lock is held, since only its holder renames or removes a stage. */
static int check_in_place(const vp_stage *stage)
{
    struct stat named, own, lock;
    if (fstatat(stage->nest, stage->name.text, &named, AT_SYMLINK_NOFOLLOW) != 0 ||
        fstat(stage->own, &own) != 0 || (stage->lock >= 0 && fstat(stage->lock, &lock) != 0))
        return errno == ENOENT || errno == ESTALE ? EWOULDBLOCK : errno;
    return named.st_ino == own.st_ino && (stage->lock < 0 || lock.st_nlink > 0) ? 0 : EWOULDBLOCK;
}

/* The nest's owner could swap our files. A new file says who we are to this file system. */
static int check_owner(const vp_stage *stage)
{
    struct stat nest, lock;
    if (fstat(stage->nest, &nest) != 0 || fstat(stage->lock, &lock) != 0) return errno;
    return nest.st_uid == lock.st_uid ? 0 : EPERM;
}

static int try_to_make(vp_stage *stage)
{
    stage->nest_name = vp_own_nest();
    stage->name = new_name();
    int error = make_within(stage->folder, stage->nest_name.text, &stage->nest);
    if (error == EEXIST)
        error = vp_folder_open_within(stage->folder, stage->nest_name.text, &stage->nest);
    if (!error) error = make_within(stage->nest, stage->name.text, &stage->own);
    if (error) return error;
    stage->lock = openat(stage->own, LOCK, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (stage->lock < 0) return errno;
    /* Without locks, nobody can claim it either until it is old. */
    if (flock(stage->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return EWOULDBLOCK;
    error = check_in_place(stage);
    if (!error) error = check_owner(stage);
    if (!error) error = make_within(stage->own, FRESH, &stage->fresh);
    return error ? error : make_within(stage->own, OLD, &stage->old);
}

int vp_stage_make(vp_stage *stage, int folder)
{
    *stage = vp_stage_none(folder);
    for (int tries = 1;; tries++) {
        int error = try_to_make(stage);
        if (!error) return 0;
        vp_stage_remove(stage);
        /* Another write may remove the nest, or sweep up a stage that is not locked yet. */
        bool raced = error == ENOENT || error == ESTALE || error == EEXIST || error == EWOULDBLOCK;
        if (!raced || tries == MOST_TRIES) return error;
    }
}

static int open_if_there(int folder, const char *name, int *opened)
{
    int error = *opened < 0 ? vp_folder_open_within(folder, name, opened) : 0;
    return error == ENOENT ? 0 : error;
}

static int open_contents(vp_stage *stage)
{
    int error = open_if_there(stage->own, FRESH, &stage->fresh);
    return error ? error : open_if_there(stage->own, OLD, &stage->old);
}

int vp_stage_open(vp_stage *stage, int folder, const char *nest, const char *name)
{
    *stage = vp_stage_none(folder);
    if (strlen(nest) >= sizeof stage->name.text || strlen(name) >= sizeof stage->name.text)
        return ENOENT;
    memcpy(stage->nest_name.text, nest, strlen(nest));
    memcpy(stage->name.text, name, strlen(name));
    int error = vp_folder_open_within(folder, nest, &stage->nest);
    if (!error) error = vp_folder_open_within(stage->nest, name, &stage->own);
    if (!error) error = open_contents(stage);
    if (error) vp_stage_close(stage);
    return error;
}

/* ---- The record and the decision ---- */

int vp_stage_write_record(const vp_stage *stage, const char *texts, size_t bytes)
{
    ssize_t put = pwrite(stage->lock, texts, bytes, 0);
    return put < 0 ? errno : (size_t)put < bytes ? ENOSPC : 0;
}

static int open_lock(const vp_stage *stage, int flags)
{
    return openat(stage->own, LOCK, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
}

int vp_stage_read_record(const vp_stage *stage, char **texts)
{
    *texts = NULL;
    struct stat facts = {0};
    int file = stage->lock >= 0 ? stage->lock : open_lock(stage, O_RDONLY);
    int error = file < 0 ? errno : outcome(fstat(file, &facts));
    if (!error && facts.st_size > MOST_RECORD_BYTES) error = EFBIG;
    if (!error) *texts = calloc((size_t)facts.st_size + 2, 1);
    if (!error) {
        ssize_t got = *texts ? pread(file, *texts, (size_t)facts.st_size, 0) : 0;
        error = !*texts ? ENOMEM : got < 0 ? errno : got < facts.st_size ? EIO : 0;
    }
    if (file >= 0 && file != stage->lock) close(file);
    return error;
}

int vp_stage_decide(const vp_stage *stage)
{
    int file = openat(stage->own, DECIDED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return errno == EEXIST ? 0 : errno;
    return outcome(close(file));
}

int vp_stage_undecide(const vp_stage *stage)
{
    return unlinkat(stage->own, DECIDED, 0) == 0 || errno == ENOENT ? 0 : errno;
}

int vp_stage_is_decided(const vp_stage *stage, bool *decided)
{
    struct stat facts;
    *decided = fstatat(stage->own, DECIDED, &facts, AT_SYMLINK_NOFOLLOW) == 0;
    return *decided || errno == ENOENT ? 0 : errno;
}

/* ---- Telling the dead from the living ---- */

double vp_stage_idle_seconds(const vp_stage *stage)
{
    const int folders[] = {stage->own, stage->fresh, stage->old};
    double idle = INFINITY;
    for (int i = 0; i < 3; i++) {
        struct stat facts;
        if (folders[i] < 0) continue;
        if (fstat(folders[i], &facts) != 0) return 0;
        idle = fmin(idle, fabs(difftime(time(NULL), facts.st_mtime)));
    }
    return idle;
}

/* Whether only this machine can have the file system mounted. */
static bool is_local(int folder)
{
#ifdef __linux__
    enum { ZFS_MAGIC = 0x2fc12fc1, XFS_MAGIC = 0x58465342 };
    static const uint32_t kinds[] = {EXT4_SUPER_MAGIC, XFS_MAGIC,   BTRFS_SUPER_MAGIC,    ZFS_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs facts;
    if (fstatfs(folder, &facts) != 0) return false;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if ((uint32_t)facts.f_type == kinds[i]) return true;
#endif
    (void)folder;
    return false;
}

static int find_if_lock_shows(const vp_stage *stage, bool *shows)
{
    *shows = is_local(stage->own);
    if (*shows) return 0;
    char *record = NULL;
    int error = is_commit(stage) ? vp_stage_read_record(stage, &record) : 0;
    *shows =
        !error && strncmp(record ? record : stage->name.text, new_name().text, MACHINE_DIGITS) == 0;
    free(record);
    return error;
}

int vp_stage_claim(vp_stage *stage, double patience_seconds)
{
    bool shows = false;
    int error = find_if_lock_shows(stage, &shows);
    bool is_old = vp_stage_idle_seconds(stage) > patience_seconds;
    if (!error && !shows && !is_old) return EWOULDBLOCK;
    /* A writer may have died before it made the lock, or after it removed it. */
    if (!error) stage->lock = open_lock(stage, is_commit(stage) ? O_RDWR : O_RDWR | O_CREAT);
    if (!error) error = outcome(stage->lock);
    if (!error && flock(stage->lock, LOCK_EX | LOCK_NB) != 0 && (errno == EWOULDBLOCK || !is_old))
        error = EWOULDBLOCK;
    int displaced = check_in_place(stage);
    if (displaced) return displaced;
    return error ? error : open_contents(stage);
}

/* ---- Ending ---- */

static void close_if_open(int *descriptor)
{
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
}

void vp_stage_close(vp_stage *stage)
{
    close_if_open(&stage->old);
    close_if_open(&stage->fresh);
    close_if_open(&stage->lock);
    close_if_open(&stage->own);
    close_if_open(&stage->nest);
}

static int remove_file(int folder, const char *name, void *user)
{
    (void)user;
    unlinkat(folder, name, 0);
    return 0;
}

void vp_stage_remove(vp_stage *stage)
{
    if (!is_commit(stage) && stage->lock >= 0) {
        vp_folder_visit(stage->fresh, remove_file, NULL);
        vp_folder_visit(stage->old, remove_file, NULL);
        unlinkat(stage->own, FRESH, AT_REMOVEDIR);
        unlinkat(stage->own, OLD, AT_REMOVEDIR);
        vp_stage_undecide(stage);
        unlinkat(stage->own, LOCK, 0);
        close_if_open(&stage->lock); /* NFS keeps a name for an open file */
    }
    if (stage->nest >= 0) unlinkat(stage->nest, stage->name.text, AT_REMOVEDIR);
    if (stage->nest_name.text[0]) unlinkat(stage->folder, stage->nest_name.text, AT_REMOVEDIR);
    vp_stage_close(stage);
    *stage = vp_stage_none(stage->folder);
}

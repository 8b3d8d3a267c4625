/* Finds the launcher, loads the MPI module, and makes the ranks speak and end as one command. */
#include "cluster.h"

#include "../Mpi/module.h"
#include "signals.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINES = 1000, MOST_LINE_BYTES = 1 << 16 };

static module_world world;
static bool is_joined, has_parted; /* the second once they have agreed on a failure */

static pthread_mutex_t attachment = PTHREAD_MUTEX_INITIALIZER;
static vp_pipeline *attached;

static char *lines[MOST_LINES];
static int line_count, lines_sent;

/* ---- Joining ---- */

/* Slurm's SLURM_NTASKS is no evidence: a batch script has it too. */
static long count_launched(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    const char *alone = getenv("VOXPIPE_ALONE");
    if (alone && *alone && strcmp(alone, "0") != 0) return 1;
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value) return strtol(value, NULL, 10);
    }
    return 1;
}

/* `is_built` tells a module that lacks its MPI library from one that is not there. */
static module_join *load_module(bool *is_built)
{
    /* The module is beside the library, which holds the text that vp_version() gives. */
    Dl_info library = {0};
    char real[PATH_MAX], path[PATH_MAX + sizeof MODULE_FILE];
    if (!dladdr(vp_version(), &library) || !realpath(library.dli_fname, real)) return NULL;
    snprintf(path, sizeof path, "%.*s/" MODULE_FILE, (int)(strrchr(real, '/') - real), real);
    *is_built = access(path, F_OK) == 0;
    /* MPI's own plugins look for its symbols among the global ones. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    void *entry = module ? dlsym(module, MODULE_ENTRY) : NULL;
    module_join *join;
    memcpy(&join, &entry, sizeof join);
    return join;
}

static void cancel_attached(void)
{
    pthread_mutex_lock(&attachment);
    vp_pipeline_cancel(attached);
    pthread_mutex_unlock(&attachment);
}

/* Options come later, and so override this. */
static outcome take_share(void)
{
    const vp_device_info *host = vp_context_device(NULL, 0);
    if (!host) return complain(FAILURE, "%s", vp_last_error());
    /* Fewer than it may run on means a quota, which is taken to be the node's. */
    int threads = world.own_processors;
    if (host->compute_units != world.processors) threads = host->compute_units / world.node_count;
    char count[16], share[32];
    snprintf(count, sizeof count, "%d", threads > 1 ? threads : 1);
    snprintf(share, sizeof share, "%d/%d", world.node_rank + 1, world.node_count);
    if (vp_context_set(NULL, "threads", count) != VP_OK ||
        vp_context_set(NULL, "machine_share", share) != VP_OK)
        return complain(FAILURE, "%s", vp_last_error());
    return SUCCESS;
}

outcome cluster_join(void)
{
    static const char or_alone[] = "or set VOXPIPE_ALONE=1 if each process is to run by itself";
    const long launched = count_launched();
    if (launched <= 1) return SUCCESS;
    bool is_built = false;
    module_join *join = load_module(&is_built);
    if (!join) {
        const char *reason = dlerror();
        return complain(FAILURE,
                        "this is one of %ld ranks, but the MPI module cannot be loaded (%s); "
                        "%s, %s",
                        launched, reason ? reason : "the library's folder is unknown",
                        is_built
                            ? "install the MPI that voxpipe was built with (on Debian, openmpi-bin)"
                            : "install libopenmpi-dev and build voxpipe again",
                        or_alone);
    }
    world = (module_world){signals_caught, cancel_attached};
    if (!join(&world)) return complain(FAILURE, "MPI did not start with support for threads");
    if (world.ranks.count != launched) {
        world.leave();
        return complain(FAILURE,
                        "the launcher has started %ld ranks, but MPI finds %d; use the mpirun of "
                        "the MPI that voxpipe was built with, or srun --mpi=pmix, %s",
                        launched, world.ranks.count, or_alone);
    }
    is_joined = true;
    if (!cluster_leads() && !freopen("/dev/null", "w", stdout))
        return complain(FAILURE, "cannot open /dev/null");
    return take_share();
}

bool cluster_is_joined(void)
{
    return is_joined;
}

bool cluster_leads(void)
{
    return world.ranks.rank == 0;
}

outcome cluster_attach(vp_pipeline *pipeline)
{
    if (!is_joined) return SUCCESS;
    pthread_mutex_lock(&attachment);
    attached = pipeline;
    pthread_mutex_unlock(&attachment);
    if (!pipeline || vp_pipeline_set_ranks(pipeline, &world.ranks) == VP_OK) return SUCCESS;
    return complain(FAILURE, "%s", vp_pipeline_error(pipeline));
}

/* ---- Speaking and ending as one ---- */

void cluster_say(char *line)
{
    bool is_new = true;
    for (int i = 0; i < line_count && is_new; i++) is_new = strcmp(lines[i], line) != 0;
    if (is_new && (cluster_leads() || line_count == MOST_LINES))
        fprintf(stderr, "voxpipe: %s\n", line);
    if (is_new && line_count < MOST_LINES)
        lines[line_count++] = line;
    else
        free(line);
}

static bool send_to(int rank, const void *data, size_t bytes)
{
    return world.ranks.exchange(world.ranks.user, rank, data, bytes, 0, NULL, 0);
}

static bool receive_from(int rank, void *data, size_t bytes)
{
    return world.ranks.exchange(world.ranks.user, 0, NULL, 0, rank, data, bytes);
}

/* What a rank tells rank 0. Its lines follow, each after its length. */
typedef struct account {
    outcome result;
    int is_leaving, lines;
} account;

static bool give_account(account *own)
{
    own->lines = line_count - lines_sent;
    bool is_heard = send_to(0, own, sizeof *own);
    for (; is_heard && lines_sent < line_count; lines_sent++) {
        const size_t length = strnlen(lines[lines_sent], MOST_LINE_BYTES);
        is_heard = send_to(0, &length, sizeof length) && send_to(0, lines[lines_sent], length);
    }
    return is_heard && receive_from(0, &own->result, sizeof own->result);
}

static bool hear_line(int rank)
{
    static char text[MOST_LINE_BYTES];
    size_t length = 0;
    if (!receive_from(rank, &length, sizeof length) || !receive_from(rank, text, length))
        return false;
    char *line = strndup(text, length);
    if (line) cluster_say(line);
    return true;
}

static bool take_accounts(account *own)
{
    bool differ = false;
    for (int rank = 1; rank < world.ranks.count; rank++) {
        account theirs = {0};
        if (!receive_from(rank, &theirs, sizeof theirs)) return false;
        for (int i = 0; i < theirs.lines; i++)
            if (!hear_line(rank)) return false;
        if (theirs.result > own->result) own->result = theirs.result;
        differ |= theirs.is_leaving != own->is_leaving;
    }
    if (differ && own->result == SUCCESS)
        own->result = complain(WRONG_USAGE, "the ranks were given different options");
    for (int rank = 1; rank < world.ranks.count; rank++)
        if (!send_to(rank, &own->result, sizeof own->result)) return false;
    return true;
}

/* A rank that fails early goes straight to leaving, and meets the others wherever they agree. */
static outcome agree(outcome result, bool is_leaving)
{
    if (!is_joined || has_parted) return result;
    account own = {result, is_leaving};
    if (!(cluster_leads() ? take_accounts(&own) : give_account(&own)) && own.result == SUCCESS)
        own.result = FAILURE;
    has_parted = own.result != SUCCESS;
    return own.result;
}

outcome cluster_agree(outcome result)
{
    return agree(result, false);
}

outcome cluster_leave(outcome result)
{
    if (!is_joined) return result;
    result = agree(result, true);
    world.leave();
    return result;
}

/* All of voxpipe's MPI calls. The command loads this only under a launcher. */
#include "module.h"

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>

enum { DATA, ALERT };

/* MPI waits by spinning. A small message may be long in coming, so its wait turns into naps; a
 * large one follows an agreement, and moves only while it is polled. */
enum { SMALL_BYTES = 4096 };
static const double SPIN_SECONDS = 200e-6, LONGEST_NAP_SECONDS = 2e-3, NAP_SHARE = 0.05;
/* When all ranks fail alike they agree before this, and need not each tell all the others. */
static const double ALERT_SECONDS = 0.25;

static struct {
    module_world *world;
    pthread_mutex_t lock; /* one thread at a time calls MPI; it guards the rest */
    pthread_cond_t leaving;
    pthread_t listener;
    int has_alerted;
    bool listens, has_failed, is_known, is_broken;
} self = {.lock = PTHREAD_MUTEX_INITIALIZER, .leaving = PTHREAD_COND_INITIALIZER};

static bool take_alert(void)
{
    int has_come = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, ALERT, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    self.is_known |= has_come;
    return has_come;
}

/* Hears of another rank's failure while this one computes. */
static void *listen_for_alerts(void *unused)
{
    pthread_mutex_lock(&self.lock);
    while (self.listens && !take_alert()) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += 100000000;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&self.leaving, &self.lock, &until);
    }
    const bool is_alerted = self.listens;
    pthread_mutex_unlock(&self.lock);
    if (is_alerted) self.world->on_alert();
    return unused;
}

static void send_alerts(void)
{
    if (self.is_known || take_alert()) return;
    self.is_known = true;
    self.has_alerted = 1;
    for (int rank = 0; rank < self.world->ranks.count; rank++)
        if (rank != self.world->ranks.rank)
            MPI_Send(NULL, 0, MPI_BYTE, rank, ALERT, MPI_COMM_WORLD);
}

static void alert(void *user)
{
    (void)user;
    pthread_mutex_lock(&self.lock);
    self.has_failed = true;
    pthread_mutex_unlock(&self.lock);
}

static bool await(MPI_Request requests[2], bool naps)
{
    const double start = MPI_Wtime();
    for (;;) {
        int is_done = 0;
        MPI_Testall(2, requests, &is_done, MPI_STATUSES_IGNORE);
        if (is_done) return true;
        if (self.world->gives_up()) return false;
        const double waited = MPI_Wtime() - start, nap = NAP_SHARE * waited;
        if (self.has_failed && waited > ALERT_SECONDS) send_alerts();
        if (!naps || waited < SPIN_SECONDS) continue;
        const long nanoseconds =
            (long)(1e9 * (nap < LONGEST_NAP_SECONDS ? nap : LONGEST_NAP_SECONDS));
        nanosleep(&(struct timespec){0, nanoseconds}, NULL);
    }
}

/* An error of MPI's own ends the job, with its message. */
static bool exchange(void *user, int to, const void *sent, size_t sent_bytes, int from,
                     void *received, size_t received_bytes)
{
    (void)user;
    MPI_Request requests[2];
    pthread_mutex_lock(&self.lock);
    if (!self.is_broken) {
        MPI_Irecv(received, (int)received_bytes, MPI_BYTE, received_bytes ? from : MPI_PROC_NULL,
                  DATA, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(sent, (int)sent_bytes, MPI_BYTE, sent_bytes ? to : MPI_PROC_NULL, DATA,
                  MPI_COMM_WORLD, &requests[1]);
        /* Requests that are given up still point into the caller's memory, so MPI must rest. */
        /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, not MPI_Test */
        self.is_broken = !await(requests, sent_bytes + received_bytes <= SMALL_BYTES);
        self.listens &= !self.is_broken;
    }
    const bool succeeds = !self.is_broken;
    pthread_mutex_unlock(&self.lock);
    return succeeds;
}

/* MPI must not end with messages on their way. */
static void drain_alerts(void)
{
    int senders = 0;
    MPI_Allreduce(&self.has_alerted, &senders, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = self.has_alerted; i < senders; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, ALERT, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void leave(void)
{
    pthread_mutex_lock(&self.lock);
    self.listens = false;
    pthread_cond_signal(&self.leaving);
    pthread_mutex_unlock(&self.lock);
    pthread_join(self.listener, NULL);
    if (self.is_broken) return;
    drain_alerts();
    MPI_Finalize();
}

/* A launcher may have bound the ranks to processors of their own, to sockets, or not at all. */
static void share_node(module_world *world)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &world->node_rank);
    MPI_Comm_size(node, &world->node_count);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
    int users[CPU_SETSIZE];
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) users[cpu] = CPU_ISSET(cpu, &allowed) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    MPI_Comm_free(&node);
    double share = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed)) share += 1.0 / users[cpu];
    world->processors = CPU_COUNT(&allowed);
    world->own_processors = (int)(share + 1e-6);
}

bool voxpipe_mpi_join_1(module_world *world)
{
    int level = MPI_THREAD_SINGLE;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level) != MPI_SUCCESS ||
        level < MPI_THREAD_SERIALIZED)
        return false;
    world->ranks = (vp_ranks){sizeof(vp_ranks), .exchange = exchange, .alert = alert};
    MPI_Comm_rank(MPI_COMM_WORLD, &world->ranks.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world->ranks.count);
    share_node(world);
    world->leave = leave;
    self.world = world;
    self.listens = true;
    return pthread_create(&self.listener, NULL, listen_for_alerts, NULL) == 0;
}

/* One pipeline, run together by several processes: its ranks. The library has no transport of its
 * own, and is given one, such as MPI. The command does that under mpirun.
 *
 * Ranks on one machine should each set "threads" and "share" with vp_context_set(). A share of 2/4
 * makes a context the second of four that divide the machine's memory and GPUs. */
#ifndef VOXPIPE_RANKS_H
#define VOXPIPE_RANKS_H

#include <voxpipe/voxpipe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The callbacks are called only on the updating thread. Members may be added at the end. */
typedef struct vp_ranks {
    size_t struct_size;
    int rank, count; /* this process's number, from 0, and how many there are */
    /* Sends to one rank while it receives from another, as MPI_Sendrecv() does. A side with no
     * bytes is left out, neither is over 1 MiB, and the receiver knows the length. Messages between
     * two ranks must keep their order. False fails the update, with no further calls. */
    bool (*exchange)(void *user, int to, const void *sent, size_t sent_bytes, int from,
                     void *received, size_t received_bytes);
    /* Optional. This rank has failed, and waits for the others: they stop sooner if this leads them
     * to call vp_pipeline_cancel(). */
    void (*alert)(void *user);
    void *user;
} vp_ranks;

/* For a pipeline that has no steps yet; `ranks` is copied. Every rank then adds the same steps and
 * calls vp_pipeline_run(), which runs all of them, each time. It succeeds on all ranks, with the
 * same measurements, or fails on all, with the same message. Updates of one filter are refused. */
VP_API vp_status vp_pipeline_set_ranks(vp_pipeline *pipeline, const vp_ranks *ranks);

#ifdef __cplusplus
}
#endif

#endif

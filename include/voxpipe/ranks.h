/* One pipeline, run together by several processes: its ranks. The library has no transport of its
 * own, and is given one, such as MPI. The command does that under mpirun.
 *
 * All ranks need the same release and byte order. Those on one machine should each set "threads"
 * and "machine_share" with vp_context_set(). */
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
     * bytes is left out, and its rank means nothing. Neither is over 1 MiB, and the receiver knows
     * the length. Messages between two ranks must keep their order. False fails this rank's update,
     * with no further calls; the transport must then end the others' waits. */
    bool (*exchange)(void *user, int to, const void *sent, size_t sent_bytes, int from,
                     void *received, size_t received_bytes);
    /* Optional. This rank has failed, and waits for the others: they stop sooner if this leads them
     * to call vp_pipeline_cancel(). That call may come after their update has ended, and would
     * then end the next. */
    void (*alert)(void *user);
    void *user;
} vp_ranks;

/* For a pipeline that has no steps yet; `ranks` is copied. If this fails, end the job, as the other
 * ranks would wait for ever. Every rank then adds the same steps and, even if that fails, calls
 * vp_pipeline_run(), which runs all of them, each time. While the transport works, that succeeds on
 * all ranks, with the same measurements, or fails on all, with the same message. Updates of one
 * filter are refused. */
VP_API vp_status vp_pipeline_set_ranks(vp_pipeline *pipeline, const vp_ranks *ranks);

#ifdef __cplusplus
}
#endif

#endif

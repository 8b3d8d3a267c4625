/* `voxpipe run` as one of the ranks that a launcher such as mpirun has started. Without one, these
 * do nothing, and pass `result` on. */
#ifndef VP_COMMAND_CLUSTER_H
#define VP_COMMAND_CLUSTER_H

#include "command.h"

/* Starts MPI, and gives the default context its share of the node. */
outcome cluster_join(void);
bool cluster_is_joined(void);
/* Whether this process prints and reports: rank 0, or one without ranks. */
bool cluster_leads(void);

/* Gives a new pipeline its ranks, and cancels it if another fails. NULL must follow before it is
 * freed. */
outcome cluster_attach(vp_pipeline *pipeline);

/* Takes over a line for stderr. Rank 0 prints each once: its own now, the others' as they agree. */
void cluster_say(char *line);
/* Both return the worst of the ranks' results. The first comes before the update. */
outcome cluster_agree(outcome result);
outcome cluster_leave(outcome result);

#endif

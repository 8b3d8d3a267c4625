/* What the command and its MPI module know of each other. */
#ifndef VP_MPI_MODULE_H
#define VP_MPI_MODULE_H

#include <voxpipe/ranks.h>

#define MODULE_FILE "voxpipe-mpi.so"
/* The number rises when module_world changes, as it does when vp_ranks grows. */
#define MODULE_ENTRY "voxpipe_mpi_join_1"

typedef struct module_world {
    /* From the command. The second is called on a thread of the module's. */
    bool (*gives_up)(void); /* ends a wait for another rank */
    void (*on_alert)(void);

    vp_ranks ranks;
    int node_rank, node_count;
    /* The processors that this rank may run on, and its share of them among all that may. */
    int processors, own_processors;
    void (*leave)(void); /* waits for all ranks, unless an exchange has failed */
} module_world;

_Static_assert(sizeof(vp_ranks) == 2 * sizeof(int) + 4 * sizeof(void *), "rename MODULE_ENTRY");

/* Starts MPI and fills in the rest. `world` must last until it is left. */
typedef bool module_join(module_world *world);
module_join voxpipe_mpi_join_1;

#endif

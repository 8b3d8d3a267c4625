/* What the command and its MPI module know of each other. */
#ifndef VP_MPI_MODULE_H
#define VP_MPI_MODULE_H

#include <voxpipe/ranks.h>

#define MODULE_FILE "voxpipe-mpi.so"
#define MODULE_ENTRY "voxpipe_mpi_join"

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

/* Starts MPI and fills in the rest. `world` must last until it is left. */
typedef bool module_join(module_world *world);
module_join voxpipe_mpi_join;

#endif

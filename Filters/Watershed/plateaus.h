/* A breadth-first search across all plateaus at once, on the host. */
#ifndef VP_FILTERS_WATERSHED_PLATEAUS_H
#define VP_FILTERS_WATERSHED_PLATEAUS_H

#include "land.h"

/* Two open cells that touch are on one plateau, as neither has a lower neighbour. So the search
 * needs no levels. */
typedef struct vp_front {
    const vp_terrain *terrain;
    uint32_t *steps;
    uint32_t *queue; /* with room for every cell */
    atomic_size_t end;
} vp_front;

/* Queues those cells of a block that are one step out. Any thread may. */
void vp_front_add(vp_front *front, size_t block, uint64_t cells);
/* Gives those 1, and every open cell that they lead to its steps. */
vp_status vp_front_spread(vp_job *job, vp_front *front);

#endif

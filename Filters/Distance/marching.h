/* Arrival times, by the fast iterative method on tiles.
 *
 * All pixels start at infinity but the seeds. A visit to a tile updates its pixels until none
 * changes, and wakes each neighbouring tile that a changed pixel could make earlier. Tiles that
 * touch are never visited at once. The result is that of fast marching whatever the order, as
 * eikonal.h explains; the earliest tiles go first only so that few are visited again.
 *
 * Tiles are numbered by x, y, z, component and time. */
#ifndef VP_FILTERS_DISTANCE_MARCHING_H
#define VP_FILTERS_DISTANCE_MARCHING_H

#include "Filters/Flood/seeds.h"
#include "Filters/level.h"
#include "marching_grid.h"

typedef struct vp_marching {
    vp_eikonal grid;
    vp_seeds seeds;
} vp_marching;

/* marching_host.c and marching_device.c; the job's region is the whole image. */
vp_status vp_march_on_host(vp_job *job, const vp_marching *marching);
vp_status vp_march_on_device(vp_job *job, const vp_marching *marching, const vp_info *info);

/* On the host, a tile is a vector wide, and has a row for each bit of a word, y fastest. */
enum { VP_MARCHING_ROWS = 64 };

typedef struct vp_marching_visit {
    int64_t tile;
    uint64_t rows; /* those that may change */
    /* What it found for the tile before and the one after along each axis: the rows there that may
     * now change, and the earliest time that bears on them. */
    uint64_t woken[3][2];
    float times[3][2];
} vp_marching_visit;

typedef struct vp_marching_tile {
    const float *speed; /* both at its first pixel */
    float *time;
    ptrdiff_t speed_steps[3], time_steps[3];
    int height, size[3]; /* a whole tile's rows along y; what it has within the image */
    bool beside[3][2];   /* whether it has each neighbour */
} vp_marching_tile;

typedef struct vp_marching_loops {
    int width;
    void (*visit)(const vp_eikonal *grid, const vp_marching_tile *tile, vp_marching_visit *visit);
} vp_marching_loops;
VP_DECLARE_LEVELS(vp_marching_loops, vp_marching_loops);

#endif

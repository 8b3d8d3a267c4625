/* The cells in host memory, and the steps that maxima and watershed share there. */
#ifndef VP_FILTERS_WATERSHED_LAND_H
#define VP_FILTERS_WATERSHED_LAND_H

#include "Filters/level.h"
#include "terrain.h"

#include <stdatomic.h>
#include <string.h>

/* What a block of cells holds, so that most steps can skip most blocks. */
enum {
    VP_BLOCK_INSIDE = 1,    /* a cell that is not outside */
    VP_BLOCK_UNSETTLED = 2, /* an open cell, or one in a basin */
    VP_BLOCK_BORDERS = 4,   /* perhaps a cell in a basin with a neighbour in another */
    VP_BLOCK_MARKED = 8     /* a bit of `marks` */
};

typedef enum vp_basin_state { VP_BASIN_LIVE, VP_BASIN_GONE, VP_BASIN_PEAK } vp_basin_state;

typedef struct vp_basin {
    uint64_t pass;   /* the lowest that has been offered */
    uint32_t target; /* the basin beyond it; VP_OUTSIDE for none, VP_OPEN while both change */
    uint64_t level;  /* for maxima its summit; for watershed its pass in the latest round */
} vp_basin;

typedef struct vp_land vp_land;

/* But for the first two, each takes the block that starts at `cell`. A result has a bit a cell. */
typedef struct vp_land_loops {
    /* A row's levels. Its cells become open, or outside if they are NaN or above `highest`. */
    void (*load)(const vp_land *land, size_t cell, const char *row, size_t count, uint64_t highest);
    uint64_t (*highest)(const vp_land *land, const char *row, size_t count);
    uint64_t (*equal)(const uint32_t *cells, uint32_t value);
    /* Links each open cell to its lowest neighbour, and returns those that have none. */
    uint64_t (*descend)(const vp_land *land, size_t cell);
    /* The cells with a pass out of their basin, and the lowest of each. */
    uint64_t (*passes)(const vp_land *land, size_t cell, uint64_t *passes, uint32_t *targets);
    uint64_t (*has_lower)(const vp_land *land, size_t cell);
    /* The open cells beside one at their own level that is 0 steps across its plateau. */
    uint64_t (*first_step)(const vp_land *land, size_t cell);
    /* Links each cell to the neighbour with the least level and steps. */
    void (*upstream)(const vp_land *land, size_t cell);
} vp_land_loops;

VP_DECLARE_LEVELS(vp_land_loops, vp_narrow_loops);
VP_DECLARE_LEVELS(vp_land_loops, vp_wide_loops);

typedef struct vp_room {
    void *memory;
    size_t bytes;
} vp_room;

struct vp_land {
    vp_job *job;
    vp_terrain terrain;
    const vp_land_loops *loops;
    void *image, *mask, *markers, *out;
    const uint64_t *grounds; /* for maxima, each volume's highest level; else NULL */

    void *levels;
    uint32_t *sets;  /* each cell's basin; later its steps, and then its marker's cell */
    uint32_t *links; /* a neighbour of each; between such uses, a queue or a top's peak */
    uint8_t *blocks;
    uint64_t *marks; /* the markers, or the tops of peaks */

    /* Basins count from 1. */
    size_t basin_count;
    uint64_t *pits;         /* of each block: the cells where its basins start */
    uint32_t *first_basins; /* and the number of the first */
    vp_basin *basins;
    uint32_t *parents;
    uint8_t *states;
    vp_room basin_room;
    atomic_bool has_basins;
};

static inline uint64_t vp_land_level(const vp_land *land, size_t cell)
{
    return vp_terrain_is_wide(&land->terrain) ? ((const uint64_t *)land->levels)[cell]
                                              : ((const uint32_t *)land->levels)[cell];
}

/* Threads share the arrays through these, where one may read what another writes. */
#define VP_PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define VP_POKE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define VP_SWAP(place, seen, value)                                                                \
    __atomic_compare_exchange_n(&(place), &(seen), value, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)

VP_INLINE uint64_t vp_bits_at(const char *sample, uint32_t bytes)
{
    switch (bytes) {
    case 1: return *(const uint8_t *)sample;
    case 2: return *(const uint16_t *)sample;
    case 4: return *(const uint32_t *)sample;
    default: return *(const uint64_t *)sample;
    }
}

/* Takes the lowest bit from a set that has one, and returns its place. */
static inline size_t vp_take_bit(uint64_t *bits)
{
    size_t place = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return place;
}

/* ---- land.c ---- */

/* Opens the image, the mask and the result, and finds memory for the cells. */
vp_status vp_land_open(vp_land *land, vp_job *job, const vp_terrain *terrain, int mask_input);
/* Makes room for `bytes`, and keeps nothing. */
vp_status vp_room_reserve(vp_job *job, vp_room *room, size_t bytes);
/* Reports that this share of the present batch is done. */
vp_status vp_land_progress(const vp_land *land, double share);

/* These three work in parallel. A row is `count` pixels along x. */
typedef void vp_row_work(vp_land *land, void *user, size_t cell, vp_spot spot, size_t count);
vp_status vp_land_each_row(vp_land *land, vp_row_work *work, void *user);
/* For the blocks that have any of `flags`. */
typedef void vp_block_work(vp_land *land, void *user, size_t block);
vp_status vp_land_each_block(vp_land *land, unsigned flags, vp_block_work *work, void *user);
typedef void vp_basin_work(vp_land *land, void *user, uint32_t basin);
vp_status vp_land_each_basin(vp_land *land, vp_basin_state state, vp_basin_work *work, void *user);

/* Fills the levels, and makes each cell outside, open or, at a marker, drained. */
vp_status vp_land_load(vp_land *land);
/* Gives each open cell the set of the first cell along its links that has one. */
vp_status vp_land_follow_links(vp_land *land);

/* ---- basins.c ---- */

/* Merges the loaded cells until no basin is left. In each round `judge` sees every basin with its
 * lowest pass, and `move` every unsettled block, before its cells pass to their basins' parents.
 * A basin that `judge` makes a VP_BASIN_PEAK drains. */
vp_status vp_land_merge(vp_land *land, vp_basin_work *judge, vp_block_work *move);

#endif

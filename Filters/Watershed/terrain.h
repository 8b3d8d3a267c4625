/* Lays an image out as cells, a batch of volumes at a time. */
#ifndef VP_FILTERS_WATERSHED_TERRAIN_H
#define VP_FILTERS_WATERSHED_TERRAIN_H

#include "cells.h"

#include <voxpipe/filter.h>

enum { VP_BLOCK_CELLS = 64, VP_MOST_VOLUMES = 1024 };

/* For `inform`: the layout of the input's first batch, which no other exceeds. Neighbours lie along
 * the axes that `joins` allows. */
vp_status vp_terrain_init(vp_terrain *terrain, const vp_info *info, const bool joins[3], bool full,
                          bool inverts);
/* Moves on to the next batch. After the last it is back at the first, and returns false. */
bool vp_terrain_advance(vp_terrain *terrain, const vp_info *info);

/* Lists the neighbours along the axes whose stride is not 0: the nearest first, and equally near
 * ones in raster order. Returns how many there are. */
uint32_t vp_list_neighbours(const int64_t stride[3], bool full, int64_t offsets[26]);

/* Describes an input on the job's device, or with VP_THE_OUTPUT the result. `data` becomes its
 * address, or its vp_scratch; NULL if it is not connected. */
enum { VP_THE_OUTPUT = -1 };
vp_status vp_samples_open(vp_job *job, int input, vp_samples *samples, void **data);

static inline bool vp_terrain_is_wide(const vp_terrain *terrain)
{
    return terrain->image.bytes == sizeof(uint64_t);
}

#endif

/* The voxels that osem reconstructs. */
#ifndef VP_FILTERS_EMISSION_VOLUME_H
#define VP_FILTERS_EMISSION_VOLUME_H

#include "osem.h"

/* For `inform`: the sensitivity's grid, or that of `size` and `spacing` in the header's scanner. */
vp_status vp_osem_volume(const vp_filter *filter, const vp_list_header *header, vp_info *volume);
vp_status vp_osem_grid(const vp_info *volume, pet_grid *grid);

#endif

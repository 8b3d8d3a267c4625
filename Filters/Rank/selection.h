/* The methods that select one value of each window. They all give the same bits. */
#ifndef VP_FILTERS_RANK_SELECTION_H
#define VP_FILTERS_RANK_SELECTION_H

#include "keys.h"
#include "network.h"

#include <voxpipe/kernel/border.h>

typedef struct vp_selection {
    int radius[3];
    int rank; /* how many of the window's values come before the result */
    vp_border border;
    uint64_t outside; /* the key of a constant border */
    bool is_turned;   /* only on the host: the radius is for an image whose x and y are exchanged */
} vp_selection;

static inline vp_status vp_selection_open(vp_job *job, const vp_selection *selection, vp_keys *keys)
{
    const vp_status status = vp_keys_open(job, selection->border, selection->outside, keys);
    if (status == VP_OK && selection->is_turned) vp_keys_turn(keys);
    return status;
}

/* For small windows. The device's `text` comes from vp_network_text(), and the caller frees it. */
vp_status vp_network_on_host(vp_job *job, const vp_selection *selection, const vp_network *network);
char *vp_network_text(const vp_selection *selection, const vp_network *network);
vp_status vp_network_on_device(vp_job *job, const vp_selection *selection,
                               const vp_network *network, const char *text);

/* For bytes, and windows of fewer than 2^16 pixels; see counting.h. */
vp_status vp_counting_on_host(vp_job *job, const vp_selection *selection);

/* For any window: a tile and its halo are sorted once, and each window is a set of places in that
 * order. A word of the set is the AND of three masks, one for each of the pixel's coordinates. */
vp_status vp_sorted_on_host(vp_job *job, const vp_selection *selection);
vp_status vp_sorted_on_device(vp_job *job, const vp_selection *selection);

#endif

/* Selection networks that make several neighbouring pixels at once, and share what their windows
 * have in common. */
#ifndef VP_FILTERS_RANK_NETWORK_H
#define VP_FILTERS_RANK_NETWORK_H

#include <voxpipe/filter.h>

enum { VP_NETWORK_WINDOW = 256, VP_NETWORK_RESULTS = 16 }; /* the most */

/* Values are numbered. The inputs come first: all the windows' pixels, with x fastest. Then
 * comparison i makes the values inputs + 2i, which is the lesser, and the one after it. */
typedef struct vp_comparison {
    int a, b;
    bool needs[2]; /* whether the lesser and the greater are ever used */
} vp_comparison;

typedef struct vp_network {
    int tile[3];   /* the results; there is one along x */
    int extent[3]; /* the inputs */
    int inputs, count;
    vp_comparison *comparisons;
    int results[VP_NETWORK_RESULTS]; /* with y fastest */
    double cost;                     /* minima and maxima for each result */
} vp_network;

/* The caller frees `comparisons`, after a failure too. */
vp_status vp_network_make(const int radius[3], int rank, const int tile[3], vp_network *network);

#endif

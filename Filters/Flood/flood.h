/* The pixels of a mask that are connected to seeds, as a part for other filters. */
#ifndef VP_FILTERS_FLOOD_FLOOD_H
#define VP_FILTERS_FLOOD_FLOOD_H

#include <voxpipe/filter.h>

/* In the order of a `connectivity` parameter's choices. */
typedef enum vp_flood_connectivity { VP_FLOOD_FACE, VP_FLOOD_FULL } vp_flood_connectivity;

/* For `expand`. `marks` must give u8: 0 outside the mask, 1 inside it, and 2 or 3 at a seed, which
 * is inside too. The part gives 1 where a path within the mask leads to a seed, and 0 elsewhere.
 * Each component and time point is flooded on its own.
 *
 * The marks are read once, and both they and the result split and stream. Between them, two bits
 * for each sample, and a number for each run of them, exist all at once, in temporary files if need
 * be. */
vp_filter *vp_part_flood(vp_filter *whole, vp_filter *marks, vp_flood_connectivity connectivity);

/* The same for a mask of any type, from the pixels that the whole's parameter `seeds` names. */
vp_filter *vp_part_flood_from_seeds(vp_filter *whole, vp_filter *mask,
                                    vp_flood_connectivity connectivity);

/* Floods the zeros of a mask of any type from the border, and gives 1 wherever that does not reach.
 * An axis of size 1 has no border. */
vp_filter *vp_part_fill(vp_filter *whole, vp_filter *mask, vp_flood_connectivity connectivity,
                        bool per_slice);

#define VP_CONNECTIVITY_PARAMETER(help)                                                            \
    {                                                                                              \
        "connectivity", VP_PARAMETER_CHOICE, "face", help, .choices = "face|full"                  \
    }

static inline vp_flood_connectivity vp_connectivity_of(const vp_filter *filter)
{
    return (vp_flood_connectivity)vp_get_number(filter, "connectivity");
}

#endif

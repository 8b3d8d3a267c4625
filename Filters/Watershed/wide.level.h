/* The vector loops for samples of 64 bits. */
#include "lanes.h"

const vp_land_loops VP_LEVEL_NAME(vp_wide_loops) = {LOOPS};

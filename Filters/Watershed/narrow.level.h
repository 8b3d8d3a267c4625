/* The vector loops for samples of up to 32 bits. */
#define VP_NARROW_LEVELS
#include "lanes.h"

const vp_land_loops VP_LEVEL_NAME(vp_narrow_loops) = {LOOPS};

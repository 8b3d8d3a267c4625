/* The interpolation loops in f64. */
#define VP_WORK f64
#include "sample_aligned.h"
#include "sample_scattered.h"

const vp_sample_loops VP_LEVEL_NAME(vp_sample_f64) = {scattered, aligned, displace};

/* The interpolation loops in f32. */
#define VP_WORK f32
#include "sample_aligned.h"
#include "sample_scattered.h"

const vp_sample_loops VP_LEVEL_NAME(vp_sample_f32) = {scattered, aligned, displace};

/* Containers with known elements, and the ways to divide them. */
#ifndef VP_TESTING_SKELETONS_CONTAINERS_H
#define VP_TESTING_SKELETONS_CONTAINERS_H

#include "Testing/Core/fixture.h"

#include <voxpipe/skeleton.h>

/* Sample i of every container: a whole number from 0 to 100. */
static inline int sample_at(int64_t i)
{
    return (int)((uint32_t)(i + 1) * 2654435761U % 101);
}

vp_filter *container(vp_type type, int components, int64_t x, int64_t y, int64_t z);

/* One device, three, and two with room for a part of `bytes` each. */
enum { WAYS = 3 };
void use_way(int way, size_t bytes);

/* Updates the filter, checks its pixels' type, and maps them. */
const void *result_of(vp_filter *filter, vp_type type, int components);

#endif

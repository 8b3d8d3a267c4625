/* A point or stencil kernel. Each work-item makes VP_STEPS pixels along VP_AXIS (y or z) before it
 * stores any, so the compiler shares the loads and the arithmetic that they have in common. */
#if VP_ENGINE == VP_GRID

__kernel void vp_engine(VP_PARAMETERS)
{
    vp_site at = VP_SITE;
    int deep = VP_AXIS == 2 ? VP_STEPS : 1, tall = VP_AXIS == 1 ? VP_STEPS : 1;
    int y = get_global_id(1) * tall,
        z = vp_place_time(&at, ((uint)frame.extent[2] + deep - 1) / deep) * deep;
    if (get_global_id(0) >= frame.extent[0] * frame.components || y >= frame.extent[1]) return;
    vp_place(&at, (int)frame.first[0], get_global_id(0));
    int left = (int)frame.extent[VP_AXIS] - (VP_AXIS == 1 ? y : z);
    y += (int)frame.first[1], z += (int)frame.first[2];

    vp_real results[VP_STEPS];
    VP_UNROLL
    for (int step = 0; step < VP_STEPS; step++) {
        /* A step past the region's end fetches the last pixel's inputs, and is not stored. */
        at.y = y + (VP_AXIS == 1 ? min(step, left - 1) : 0);
        at.z = z + (VP_AXIS == 2 ? min(step, left - 1) : 0);
        VP_EACH_INPUT(VP_FETCH_INPUT)
        at.y = y + (VP_AXIS == 1 ? step : 0);
        at.z = z + (VP_AXIS == 2 ? step : 0);
        if (VP_PRESENT_0) at.in[0] = vp_neighbour(at, 0, 0, 0);
        results[step] = VP_KERNEL(at);
    }
    VP_UNROLL
    for (int step = 0; step < VP_STEPS; step++) {
        at.y = y + (VP_AXIS == 1 ? step : 0);
        at.z = z + (VP_AXIS == 2 ? step : 0);
        /* Storing the first result again, and not branching, keeps the steps in one block. */
        if (step >= left) at.y = y, at.z = z;
        VP_OUTPUT = VP_STORE(step < left ? results[step] : results[0]);
    }
}

#endif

/* A stencil's window need not be the same both ways. */
#undef VP_EACH_NEIGHBOUR
#define VP_EACH_NEIGHBOUR(offset, at)                                                              \
    VP_EACH_IN_BOX(offset, VP_BEFORE.x, VP_BEFORE.y, VP_BEFORE.z, VP_AFTER.x, VP_AFTER.y,          \
                   VP_AFTER.z)

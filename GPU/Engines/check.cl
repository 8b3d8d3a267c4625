/* For vp_test_filter(): the vp_neighbour() that a kernel file sees, until keys_end.cl. The site's
 * `check` is a vp_reach_check. */
#if VP_CHECKED

VP_INLINE vp_real vp_checked_neighbour(vp_site at, int dx, int dy, int dz)
{
    /* Where the offset and the radius are constants, the test costs nothing. */
    const int rx = vp_radius(at, 0), ry = vp_radius(at, 1), rz = vp_radius(at, 2);
    const bool is_separable = VP_ENGINE == VP_LINE || VP_ENGINE == VP_PLANE ||
                              VP_ENGINE == VP_MARCH || VP_ENGINE == VP_BRICK;
    if (!is_separable && dx >= -rx && dx <= rx && dy >= -ry && dy <= ry && dz >= -rz && dz <= rz)
        return vp_neighbour(at, dx, dy, dz);
    __global int *caught = at.check + 3, *offset = at.check + 4;
    if (atomic_xchg(caught, 1) == 0) offset[0] = dx, offset[1] = dy, offset[2] = dz;
    return 0;
}

#define vp_neighbour vp_checked_neighbour

#endif

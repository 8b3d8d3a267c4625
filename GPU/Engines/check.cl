/* For vp_test_filter(): the vp_neighbour() that a kernel file sees, until keys_end.cl. The site's
 * `check` is a vp_reach_check. */
#if VP_CHECKED

VP_INLINE vp_real vp_checked_neighbour(vp_site at, int dx, int dy, int dz)
{
    __global int *reach = at.check, *caught = reach + 3, *offset = reach + 4;
    if (dx >= -reach[0] && dx <= reach[0] && dy >= -reach[1] && dy <= reach[1] && dz >= -reach[2] &&
        dz <= reach[2])
        return vp_neighbour(at, dx, dy, dz);
    if (atomic_xchg(caught, 1) == 0) offset[0] = dx, offset[1] = dy, offset[2] = dz;
    return 0;
}

#define vp_neighbour vp_checked_neighbour

#endif

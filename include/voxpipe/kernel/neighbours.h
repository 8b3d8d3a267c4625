/* Part of the kernel prelude: ways to name a pixel's neighbours. C11 and OpenCL C at once. */
#ifndef VOXPIPE_KERNEL_NEIGHBOURS_H
#define VOXPIPE_KERNEL_NEIGHBOURS_H

/* The pixel before and after along x, y and z. On an axis of size 1 it is the pixel itself. */
#define vp_left(at) vp_neighbour(at, -vp_step_along(at, 0), 0, 0)
#define vp_right(at) vp_neighbour(at, vp_step_along(at, 0), 0, 0)
#define vp_up(at) vp_neighbour(at, 0, -vp_step_along(at, 1), 0)
#define vp_down(at) vp_neighbour(at, 0, vp_step_along(at, 1), 0)
#define vp_front(at) vp_neighbour(at, 0, 0, -vp_step_along(at, 2))
#define vp_back(at) vp_neighbour(at, 0, 0, vp_step_along(at, 2))

/* An offset, and its place in the window, counted from 0 with x fastest. */
typedef struct vp_offset {
    int dx, dy, dz, index;
} vp_offset;

#define vp_neighbour_at(at, offset) vp_neighbour(at, (offset).dx, (offset).dy, (offset).dz)

/* Runs a statement for each offset from -b to +a along each axis. With constants, it vectorises. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared, not evaluated */
/* clang-format off */
#define VP_EACH_IN_BOX(o, bx, by, bz, ax, ay, az)                                                  \
    VP_UNROLL_WINDOW for (int o##_z = -(bz); o##_z <= (az); o##_z++)                               \
    VP_UNROLL_WINDOW for (int o##_y = -(by); o##_y <= (ay); o##_y++)                               \
    VP_UNROLL_WINDOW for (int o##_x = -(bx); o##_x <= (ax); o##_x++)                               \
    for (vp_offset o##_once = {0, 0, 0, 0}, o = {o##_x, o##_y, o##_z,                              \
             ((o##_z + (bz)) * ((by) + (ay) + 1) + o##_y + (by)) * ((bx) + (ax) + 1) + o##_x + (bx)}; \
         !o##_once.index; o##_once.index = 1)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
/* The same, within three radii. */
#define VP_EACH_OFFSET(offset, rx, ry, rz) VP_EACH_IN_BOX(offset, rx, ry, rz, rx, ry, rz)
/* The same, within the filter's radius. */
#define VP_EACH_NEIGHBOUR(offset, at)                                                              \
    VP_EACH_OFFSET(offset, vp_radius(at, 0), vp_radius(at, 1), vp_radius(at, 2))

#ifdef __OPENCL_VERSION__
#define VP_UNROLL_WINDOW VP_UNROLL
#else
#define VP_UNROLL_WINDOW _Pragma("GCC unroll 7")
#endif

#endif

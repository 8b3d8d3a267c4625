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

/* Runs a statement for each offset within the three radii. With constants, it vectorises. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared, not evaluated */
#define VP_EACH_OFFSET(offset, rx, ry, rz)                                                         \
    VP_UNROLL_WINDOW for (int offset##_z = -(rz); offset##_z <= (rz); offset##_z++)                \
        VP_UNROLL_WINDOW for (int offset##_y = -(ry); offset##_y <= (ry); offset##_y++)            \
            VP_UNROLL_WINDOW for (int offset##_x = -(rx); offset##_x <= (rx);                      \
                                  offset##_x++) for (vp_offset offset = {offset##_x, offset##_y,   \
                                                                         offset##_z,               \
                                                                         ((offset##_z + (rz)) *    \
                                                                              (2 * (ry) + 1) +     \
                                                                          offset##_y + (ry)) *     \
                                                                                 (2 * (rx) + 1) +  \
                                                                             offset##_x + (rx)},   \
                                                     offset##_once = {0, 0, 0, 0};                 \
                                                     !offset##_once.index;                         \
                                                     offset##_once.index = 1)
/* NOLINTEND(bugprone-macro-parentheses) */
/* The same, within the filter's radius. */
#define VP_EACH_NEIGHBOUR(offset, at)                                                              \
    VP_EACH_OFFSET(offset, vp_radius(at, 0), vp_radius(at, 1), vp_radius(at, 2))

#ifdef __OPENCL_VERSION__
#define VP_UNROLL_WINDOW VP_UNROLL
#else
#define VP_UNROLL_WINDOW _Pragma("GCC unroll 7")
#endif

#endif

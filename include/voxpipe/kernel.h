/* The kernel prelude. A kernel is one sample's arithmetic, in the common subset of C11 and OpenCL
 * C. The build compiles a kernel file for each vector level and work type, and embeds its text for
 * OpenCL, where the back end supplies these same names. The file includes nothing.
 *
 *     VP_PIXEL_KERNEL(scale, at)          returns the sample's result
 *     VP_REDUCE_KERNEL(total, at)         calls vp_reduce_sum() and vp_reduce_max()
 *     VP_BLOCK_KERNEL(wide, at, out)      sets out[lane] for each lane
 *
 * A pixel kernel is vectorised across samples, which works if its loops have constant bounds. If
 * they do not, write a block kernel: put `VP_EACH_LANE(lane)` innermost, and use vp_lane(at, lane)
 * as the site. A GPU has one lane. Helpers are VP_INLINE; see also maths.h,
 * neighbours.h and random.h in kernel/. Of the names in these headers, only those that the manual
 * lists are kept for good. */
#ifndef VOXPIPE_KERNEL_H
#define VOXPIPE_KERNEL_H

#include <string.h>
#include <voxpipe/kernel/row.h>
#include <voxpipe/kernel/types.h>

#include <voxpipe/kernel/maths.h>
#include <voxpipe/kernel/neighbours.h>
#include <voxpipe/kernel/random.h>

/* A sample's place, and the way to all that a kernel may know. Its members are private. */
typedef struct vp_site {
    const vp_row *row;
    const vp_real *args;
    const int64_t *integers;
    ptrdiff_t sample;
    double *totals;
} vp_site;

/* This sample of an input; 0 is the first. */
VP_INLINE vp_real vp_in(vp_site at, int input)
{
    return ((const vp_real *)at.row->in[input])[at.sample];
}

/* The first input at an offset within the radius, with the border rule applied. */
VP_INLINE vp_real vp_neighbour(vp_site at, int dx, int dy, int dz)
{
    const vp_row *row = at.row;
#ifdef VP_CHECKED
    const int32_t *reach = row->check->reach;
    if (dx < -reach[0] || dx > reach[0] || dy < -reach[1] || dy > reach[1] || dz < -reach[2] ||
        dz > reach[2]) {
        /* A block's lanes past the row's end work on rubbish, which may give any offset. */
        if (!row->check->caught && at.sample < row->count)
            *row->check = (vp_reach_check){{reach[0], reach[1], reach[2]}, 1, {dx, dy, dz}};
        return 0;
    }
#endif
    const vp_real *line = (const vp_real *)row->planes[dz] + row->offset + dy * row->pitch;
    return (line + (ptrdiff_t)dx * row->components)[at.sample];
}

/* What vp_run_separable() made of this sample. */
VP_INLINE vp_real vp_filtered(vp_site at)
{
    return ((const vp_real *)at.row->filtered)[at.sample];
}

/* The launch's `args`, `integers` and `table`. */
VP_INLINE vp_real vp_arg(vp_site at, int index)
{
    return at.args[index];
}

VP_INLINE vp_i64 vp_integer(vp_site at, int index)
{
    return at.integers[index];
}

VP_INLINE vp_real vp_table(vp_site at, int index)
{
    return ((const vp_real *)at.row->table)[index];
}

/* The sample's own entry, in a table that has one for each component of each time point. Unlike
 * vp_table() with an index that varies, it vectorises. */
VP_INLINE vp_real vp_channel_entry(vp_site at)
{
    return ((const vp_real *)at.row->channel_entries)[at.sample];
}

VP_INLINE int vp_radius(vp_site at, int axis)
{
    return at.row->radius[axis];
}

/* The pixel's coordinate in the whole image along axis 0 (x) to 3 (time). */
VP_INLINE vp_i64 vp_index(vp_site at, int axis)
{
    return at.row->first[axis] + (axis == 0 ? at.row->pixel[at.sample] : 0);
}

/* The whole image's size along an axis. */
VP_INLINE vp_i64 vp_size(vp_site at, int axis)
{
    return at.row->size[axis];
}

/* 1, or 0 on an axis of size 1, which neighbourhoods skip. */
VP_INLINE int vp_step_along(vp_site at, int axis)
{
    return at.row->size[axis] > 1;
}

#if VP_FLOAT_BITS
/* Coordinate 0 to 2 of the pixel's centre in physical space. */
VP_INLINE vp_real vp_position(vp_site at, int axis)
{
    const vp_real *row = (const vp_real *)at.row->geometry + (ptrdiff_t)4 * axis;
    return row[3] + row[2] * (vp_real)vp_index(at, 2) + row[1] * (vp_real)vp_index(at, 1) +
           row[0] * (vp_real)vp_index(at, 0);
}
#endif

VP_INLINE int vp_component(vp_site at)
{
    return at.row->component[at.sample];
}

VP_INLINE int vp_components(vp_site at)
{
    return at.row->components;
}

/* How many samples come before this one in the whole image, in memory order. */
VP_INLINE vp_i64 vp_sample_index(vp_site at)
{
    const int64_t *first = at.row->first, *size = at.row->size;
    vp_i64 pixel = ((first[3] * size[2] + first[2]) * size[1] + first[1]) * size[0] + first[0];
    return pixel * at.row->components + at.sample;
}

/* The same for the sample at an offset, if that is vp_inside(). */
VP_INLINE vp_i64 vp_neighbour_index(vp_site at, int dx, int dy, int dz)
{
    return vp_sample_index(at) +
           ((dz * vp_size(at, 1) + dy) * vp_size(at, 0) + dx) * vp_components(at);
}

/* Whether the pixel at an offset is inside the image. */
VP_INLINE bool vp_inside(vp_site at, int dx, int dy, int dz)
{
    const vp_row *row = at.row;
    int32_t x = row->pixel[at.sample] + dx;
    bool line = ((vp_u64)(row->first[1] + dy) < (vp_u64)row->size[1]) &
                ((vp_u64)(row->first[2] + dz) < (vp_u64)row->size[2]);
    int32_t end = line ? row->after : INT32_MIN;
    return (x >= -row->before) & (x < end);
}

VP_INLINE void vp_reduce_sum(vp_site at, int slot, double value)
{
    at.totals[(ptrdiff_t)slot * VP_REDUCE_LANES * at.row->components] += value;
}

/* A NaN is ignored. With no values the maximum is minus infinity. */
VP_INLINE void vp_reduce_max(vp_site at, int slot, double value)
{
    double *most = &at.totals[(ptrdiff_t)slot * VP_REDUCE_LANES * at.row->components];
    *most = value > *most ? value : *most;
}

/* Four vectors, which is enough to hide the latency of an addition. */
#if defined(__AVX512F__)
#define VP_LANES ((int)(sizeof(vp_real) >= 4 ? VP_BLOCK_BYTES / sizeof(vp_real) : 64))
#elif defined(__AVX2__)
#define VP_LANES 32
#else
#define VP_LANES 16
#endif
/* Unrolled before it is vectorised, the loop would stay scalar. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared, not evaluated */
#define VP_EACH_LANE(lane) _Pragma("GCC unroll 8") for (int lane = 0; (lane) < VP_LANES; (lane)++)

VP_INLINE vp_site vp_lane(vp_site at, int lane)
{
    at.sample += lane;
    return at;
}

/* ---- The loops around a kernel ---- */

#ifdef __clang__
#define VP_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define VP_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Local copies tell the compiler that no store changes these and that any may be loaded early. */
#define VP_ROW_FUNCTION(name, ...)                                                                 \
    vp_row_function VP_JOIN(vp_row_##name##_, VP_VARIANT);                                         \
    void VP_JOIN(vp_row_##name##_, VP_VARIANT)(const vp_row *shared, void *restrict results)       \
    {                                                                                              \
        const vp_row row = *shared;                                                                \
        vp_real args[VP_MAX_ARGS];                                                                 \
        int64_t integers[VP_MAX_INTEGERS];                                                         \
        memcpy(args, row.args, sizeof args);                                                       \
        memcpy(integers, row.integers, sizeof integers);                                           \
        __VA_ARGS__                                                                                \
    }

#define VP_PIXEL_KERNEL(name, at)                                                                  \
    VP_INLINE vp_real kernel_##name(vp_site at);                                                   \
    VP_INLINE void loop_##name(vp_site site, vp_real *restrict out)                                \
    {                                                                                              \
        VP_INDEPENDENT                                                                             \
        for (site.sample = 0; site.sample < site.row->count; site.sample++)                        \
            out[site.sample] = kernel_##name(site);                                                \
    }                                                                                              \
    VP_ROW_FUNCTION(name, loop_##name((vp_site){&row, args, integers, 0, NULL}, results);)         \
    VP_INLINE vp_real kernel_##name(vp_site at)

#define VP_BLOCK_KERNEL(name, at, out)                                                             \
    VP_INLINE void kernel_##name(vp_site at, vp_real(out)[VP_LANES]);                              \
    VP_INLINE void loop_##name(vp_site site, vp_real *restrict all)                                \
    {                                                                                              \
        for (; site.sample < site.row->count; site.sample += VP_LANES) {                           \
            vp_real block[VP_LANES];                                                               \
            kernel_##name(site, block);                                                            \
            VP_EACH_LANE(lane) all[site.sample + lane] = block[lane];                              \
        }                                                                                          \
    }                                                                                              \
    VP_ROW_FUNCTION(name, loop_##name((vp_site){&row, args, integers, 0, NULL}, results);)         \
    VP_INLINE void kernel_##name(vp_site at, vp_real(out)[VP_LANES])

#define VP_REDUCE_KERNEL(name, at)                                                                 \
    VP_INLINE void kernel_##name(vp_site at);                                                      \
    VP_INLINE void loop_##name(vp_site site, double *restrict totals)                              \
    {                                                                                              \
        ptrdiff_t lanes = (ptrdiff_t)VP_REDUCE_LANES * site.row->components;                       \
        for (ptrdiff_t start = 0; start < site.row->count; start += lanes) {                       \
            ptrdiff_t left = site.row->count - start, count = left < lanes ? left : lanes;         \
            VP_INDEPENDENT                                                                         \
            for (ptrdiff_t lane = 0; lane < count; lane++) {                                       \
                site.sample = start + lane;                                                        \
                site.totals = totals + lane;                                                       \
                kernel_##name(site);                                                               \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    VP_ROW_FUNCTION(name, loop_##name((vp_site){&row, args, integers, 0, NULL}, results);)         \
    VP_INLINE void kernel_##name(vp_site at)

#endif

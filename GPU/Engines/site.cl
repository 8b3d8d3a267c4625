/* The OpenCL side of voxpipe/kernel.h, which says what these functions give. GPU/recipe.c defines
 * the settings: for each buffer B, its pixel type VP_TYPE_B and the vector of four VP_QUAD_B; for
 * each input, whether it is VP_PRESENT_B and has a VP_SINGLE_B component. */

#if VP_KEYED
#define VP_LOAD(buffer) VP_CONVERT(key, VP_TYPE_##buffer)
#define VP_STORE VP_CONVERT(VP_TYPE_OUT, key)
#else
#define VP_LOAD(buffer) VP_CONVERT(VP_WORK, VP_TYPE_##buffer)
#if VP_STORES_SHORT
#define VP_STORE vp_short_sample
#else
#define VP_STORE VP_CONVERT(VP_TYPE_OUT, VP_WORK)
#endif
#endif
#define VP_SAMPLE(buffer) VP_JOIN(vp_, VP_TYPE_##buffer)
#define VP_KEEP_ROLLED _Pragma("unroll 1")
#define VP_EACH_INPUT(X) X(0) X(1) X(2) X(3)

typedef VP_JOIN(vp_, VP_FIRST_WORK) vp_key;

#if VP_STORES_SHORT
/* VP_CONVERT from f32 to an integer of 8 or 16 bits, without a GPU's slow conversions: the addition
 * rounds, and leaves the integer in the low bits. */
VP_INLINE VP_SAMPLE(OUT) vp_short_sample(float value)
{
    const float least = VP_CONVERT(VP_TYPE_OUT, i64)(INT_MIN),
                most = VP_CONVERT(VP_TYPE_OUT, i64)(INT_MAX);
    float within = fmin(fmax(least == 0 || value == value ? value : 0, least), most);
    return (VP_SAMPLE(OUT))as_uint(within + 0x1.8p23f);
}
#endif

typedef union vp_values {
    vp_real arg[VP_ARG_COUNT];
    vp_key key[VP_ARG_COUNT]; /* see keys_begin.cl */
} vp_values;

#if VP_CHECKED
#define VP_AND_CHECK(name) , name
#else
#define VP_AND_CHECK(name)
#endif

/* Every engine's kernel takes these. */
#define VP_INPUT_PARAMETER(n) __global const VP_SAMPLE(n) *restrict in##n,
#define VP_PARAMETERS                                                                              \
    const vp_frame frame, const vp_values values, __global const vp_real *restrict table,          \
        VP_EACH_INPUT(VP_INPUT_PARAMETER) __global const VP_SAMPLE(SOURCE) *restrict source,       \
        __global VP_SAMPLE(OUT) *restrict out VP_AND_CHECK(__global int *check)

#define VP_WINDOW_ROW (VP_BREADTH + 2)
#define VP_WINDOW_SLICE (VP_WINDOW_ROW * (VP_STEPS + 2))

typedef struct vp_site {
    const vp_frame *frame;
    const vp_values *values;
    __global const vp_real *table;
    __global const VP_SAMPLE(SOURCE) * source;
#if VP_CHECKED
    __global int *check; /* see check.cl */
#endif
    int x, y, z, t, component;
    vp_i64 sample, place[4]; /* the flat engine has these, and no x to t */
    vp_real in[4], filtered;
    __global const vp_fused_call *fused;
    bool is_fused; /* a constant, once the kernels are inlined */
#if VP_ENGINE == VP_REDUCE
    double *totals;
    float *peaks; /* the maxima of floats, which need no slow conversion until the end */
#endif
#if VP_ENGINE == VP_WINDOW
    const vp_real *window; /* the pixel itself, among its neighbours */
#endif
} vp_site;

#define VP_SITE                                                                                    \
    {                                                                                              \
        &frame, &values, table, source VP_AND_CHECK(check)                                         \
    }

/* One 32-bit multiplication finds a row; a GPU has no wider one. */
VP_INLINE vp_u64 vp_row_bytes(const vp_layout *layout, uint y, uint z, uint t)
{
    uint row = layout->first_row + t * layout->time_rows + z * layout->slice_rows + y;
    return (vp_u64)row * layout->row_bytes;
}

/* The sample at place `along` of a row. */
#define VP_AT(type, buffer, layout, along, y, z, t)                                                \
    (*(__global type *)((__global char *)((buffer) + (layout).base + (along)) +                    \
                        vp_row_bytes(&(layout), y, z, t)))

/* Fetches the inputs at a site. The compiler drops those that the kernel does not use. */
#define VP_FETCH_INPUT(n)                                                                          \
    at.in[n] =                                                                                     \
        !VP_PRESENT_##n                                                                            \
            ? values.arg[VP_ARG_ABSENT]                                                            \
            : VP_LOAD(n)(VP_AT(const VP_SAMPLE(n), in##n, frame.in[n],                             \
                               VP_SINGLE_##n ? at.x : at.x *frame.components + at.component, at.y, \
                               at.z, at.t));
#define VP_OUTPUT                                                                                  \
    VP_AT(VP_SAMPLE(OUT), out, frame.out, at.x *frame.components + at.component, at.y, at.z, at.t)

/* The pixel that `index` shows. It is always one that the buffer holds, even for a work-item past
 * the end of the region. The cases are vp_border's. */
VP_INLINE int vp_shown(const vp_frame *frame, int axis, int index)
{
#if !VP_NEAREST
    int size = (int)frame->size[axis];
    bool folds = (frame->border > VP_BORDER_CONSTANT) & ((uint)index >= (uint)size);
    /* Steps that share their neighbours must not branch, or the compiler cannot merge them. */
    if ((VP_ENGINE == VP_GRID && VP_STEPS > 1) || folds) {
        int period = frame->border == VP_BORDER_WRAP
                         ? size
                         : max(1, 2 * size - 2 * (frame->border == VP_BORDER_MIRROR));
        int phase = index % period;
        phase += phase < 0 ? period : 0;
        int folded =
            select(period - phase - (frame->border == VP_BORDER_REFLECT), phase, phase < size);
        index = select(index, folded, (int)folds);
    }
#endif
    return min(max(index, frame->low[axis]), frame->high[axis]);
}

VP_INLINE vp_real vp_in(vp_site at, int input)
{
    return at.in[input];
}

VP_INLINE vp_real vp_filtered(vp_site at)
{
    return at.filtered;
}

VP_INLINE vp_real vp_arg(vp_site at, int index)
{
    return at.is_fused ? ((__global const vp_real *)at.fused->args)[index] : at.values->arg[index];
}

VP_INLINE vp_i64 vp_integer(vp_site at, int index)
{
    return at.is_fused ? at.fused->integers[index] : at.frame->integers[index];
}

VP_INLINE vp_real vp_table(vp_site at, int index)
{
    return at.table[index];
}

VP_INLINE int vp_radius(vp_site at, int axis)
{
    return VP_RADIUS_X < 0 ? at.frame->radius[axis]
           : axis == 0     ? VP_RADIUS_X
           : axis == 1     ? VP_RADIUS_Y
                           : VP_RADIUS_Z;
}

VP_INLINE int vp_components(vp_site at)
{
    return at.frame->components;
}

VP_INLINE vp_i64 vp_index(vp_site at, int axis)
{
#if VP_ENGINE == VP_FLAT
    return axis == 0   ? at.place[0]
           : axis == 1 ? at.place[1]
           : axis == 2 ? at.place[2]
                       : at.place[3];
#else
    /* A step past the region's end is not stored, but must not index a table out of bounds. */
    return min(axis == 0   ? at.x
               : axis == 1 ? at.y
               : axis == 2 ? at.z
                           : at.t,
               (int)at.frame->size[axis] - 1);
#endif
}

VP_INLINE int vp_component(vp_site at)
{
    return at.component;
}

VP_INLINE vp_real vp_channel_entry(vp_site at)
{
    return at.table[vp_index(at, 3) * at.frame->components + vp_component(at)];
}

VP_INLINE vp_i64 vp_sample_index(vp_site at)
{
    const vp_i64 *size = at.frame->size;
    vp_i64 pixel = ((at.t * size[2] + at.z) * size[1] + at.y) * size[0] + at.x;
    return VP_ENGINE == VP_FLAT ? at.sample : pixel * at.frame->components + at.component;
}

VP_INLINE vp_i64 vp_size(vp_site at, int axis)
{
    return at.frame->size[axis];
}

/* The nearest border gives the pixel itself anyway, and constant offsets compile better. */
VP_INLINE int vp_step_along(vp_site at, int axis)
{
    /* suits_window() has seen to it that these are the axes longer than 1. */
    if (VP_ENGINE == VP_WINDOW && !VP_NEAREST) return axis < 2 || VP_AXIS == 2;
    return VP_NEAREST || at.frame->size[axis] > 1;
}

#if VP_FLOAT_BITS
VP_INLINE vp_real vp_position(vp_site at, int axis)
{
    vp_real row[4];
    VP_UNROLL
    for (int i = 0; i < 4; i++) row[i] = vp_of_bits((vp_real_bits)at.frame->geometry[4 * axis + i]);
    return row[3] + row[2] * (vp_real)vp_index(at, 2) + row[1] * (vp_real)vp_index(at, 1) +
           row[0] * (vp_real)vp_index(at, 0);
}
#endif

VP_INLINE vp_i64 vp_neighbour_index(vp_site at, int dx, int dy, int dz)
{
    return vp_sample_index(at) +
           ((dz * vp_size(at, 1) + dy) * vp_size(at, 0) + dx) * vp_components(at);
}

VP_INLINE bool vp_inside(vp_site at, int dx, int dy, int dz)
{
    const vp_i64 *size = at.frame->size;
    return ((vp_u64)(vp_index(at, 0) + dx) < (vp_u64)size[0]) &
           ((vp_u64)(vp_index(at, 1) + dy) < (vp_u64)size[1]) &
           ((vp_u64)(vp_index(at, 2) + dz) < (vp_u64)size[2]);
}

/* The site's component of a pixel that the source holds. */
VP_INLINE VP_SAMPLE(SOURCE) vp_source_sample_at(vp_site at, int x, int y, int z)
{
    return VP_AT(const VP_SAMPLE(SOURCE), at.source, at.frame->source,
                 x *at.frame->components + at.component, y, z, at.t);
}

VP_INLINE VP_SAMPLE(SOURCE) vp_source_sample(vp_site at, int dx, int dy, int dz)
{
    return vp_source_sample_at(at, vp_shown(at.frame, 0, at.x + dx),
                               vp_shown(at.frame, 1, at.y + dy), vp_shown(at.frame, 2, at.z + dz));
}

VP_INLINE bool vp_shows_constant(vp_site at, int dx, int dy, int dz)
{
    const vp_frame *frame = at.frame;
    bool outside = ((uint)(at.x + dx) >= (uint)frame->size[0]) |
                   ((uint)(at.y + dy) >= (uint)frame->size[1]) |
                   ((uint)(at.z + dz) >= (uint)frame->size[2]);
    return outside & !VP_NEAREST & (frame->border == VP_BORDER_CONSTANT);
}

VP_INLINE vp_real vp_source_at(vp_site at, int x, int y, int z)
{
    return VP_LOAD(SOURCE)(vp_source_sample_at(at, x, y, z));
}

VP_INLINE vp_real vp_or_constant(vp_site at, int dx, int dy, int dz, vp_real value)
{
    vp_real border_value = at.values->arg[VP_ARG_OUTSIDE];
    return vp_shows_constant(at, dx, dy, dz) ? border_value : value;
}

/* An offset past the radius is a mistake, but must stay within a window. */
VP_INLINE int vp_sign_of(int offset)
{
    return (offset > 0) - (offset < 0);
}

VP_INLINE vp_real vp_neighbour(vp_site at, int dx, int dy, int dz)
{
#if VP_ENGINE == VP_FLAT
    return at.in[0];
#elif VP_ENGINE == VP_WINDOW
    return at.window[(VP_AXIS == 2 ? vp_sign_of(dz) : 0) * VP_WINDOW_SLICE +
                     vp_sign_of(dy) * VP_WINDOW_ROW + vp_sign_of(dx)];
#else
    return vp_or_constant(at, dx, dy, dz, VP_LOAD(SOURCE)(vp_source_sample(at, dx, dy, dz)));
#endif
}

#ifdef VP_HAS_F64
VP_INLINE void vp_reduce_sum(vp_site at, int slot, double value)
{
#if VP_ENGINE == VP_REDUCE
    at.totals[slot] += value;
#endif
}

VP_INLINE void vp_raise_total(vp_site at, int slot, double value)
{
#if VP_ENGINE == VP_REDUCE
    at.totals[slot] = value > at.totals[slot] ? value : at.totals[slot];
#endif
}

VP_INLINE void vp_raise_peak(vp_site at, int slot, float value)
{
#if VP_ENGINE == VP_REDUCE
    at.peaks[slot] = value > at.peaks[slot] ? value : at.peaks[slot];
#endif
}

#define VP_IS_FLOAT(value) (sizeof(value) == sizeof(float) && (1 ? 1 : (value)) / 2 != 0)
#define vp_reduce_max(at, slot, value)                                                             \
    (VP_IS_FLOAT(value) ? vp_raise_peak(at, slot, value) : vp_raise_total(at, slot, value))
#endif

#define VP_LANES 1
#define VP_EACH_LANE(lane) for (int lane = 0; lane < 1; lane++)

VP_INLINE vp_site vp_lane(vp_site at, int lane)
{
    return at;
}

#define VP_PIXEL_KERNEL(name, at) VP_INLINE vp_real kernel_##name(vp_site at)
#define VP_REDUCE_KERNEL(name, at) VP_INLINE void kernel_##name(vp_site at)
#define VP_BLOCK_KERNEL(name, at, out)                                                             \
    VP_INLINE void block_##name(vp_site at, vp_real *out);                                         \
    VP_INLINE vp_real kernel_##name(vp_site site)                                                  \
    {                                                                                              \
        vp_real result;                                                                            \
        block_##name(site, &result);                                                               \
        return result;                                                                             \
    }                                                                                              \
    VP_INLINE void block_##name(vp_site at, vp_real *out)

/* Sets a site's x and component from a count of samples, of which each pixel has `components`. */
VP_INLINE void vp_place(vp_site *at, int first_x, uint samples)
{
    uint components = at->frame->components,
         pixels = components == 1 ? samples : samples / components;
    at->x = first_x + pixels;
    at->component = samples - pixels * components;
}

/* Splits the third global index into a time point, which it sets, and what it returns: one of
 * `count` places along another axis. */
VP_INLINE int vp_place_time(vp_site *at, uint count)
{
    uint id = get_global_id(2), time = at->frame->extent[3] == 1 ? 0 : id / count;
    at->t = (int)at->frame->first[3] + time;
    return id - time * count;
}

/* The same for a march along z: sets where it starts, and returns how many slices it makes. */
VP_INLINE int vp_place_march(vp_site *at)
{
    int march = at->frame->march, depth = (int)at->frame->extent[2];
    int z = vp_place_time(at, (uint)(depth + march - 1) / march) * march;
    at->z = (int)at->frame->first[2] + z;
    return min(march, depth - z);
}

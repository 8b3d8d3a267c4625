/* Where a pixel of the result samples the input. This is C11 and OpenCL C at once.
 *
 * A position is a pixel coordinate of the input, in fixed point with 32 bits of fraction. Integers
 * add exactly in any order, so every device and piece agrees, and the error does not grow with the
 * image. Positions are used to 2^-28 pixel at most, which rounds away the noise of the geometry's
 * doubles: what is meant to be on a pixel, or halfway between two, is exactly so. */
#ifndef VP_FILTERS_GEOMETRY_POSITION_H
#define VP_FILTERS_GEOMETRY_POSITION_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/border.h>
#endif

/* In the order of the `interpolation` parameter's choices. */
enum { VP_LINEAR = 0, VP_NEAREST = 1, VP_CUBIC = 2 };

/* Sizes and positions are below this many pixels, so that no sum overflows. */
enum { VP_FARTHEST = 1 << 29 };

/* Coordinate i along the result's axis k adds (step[a][k] + fine[a][k] / 2^32) * i to the position
 * along the input's axis a. */
typedef struct vp_lattice {
    vp_i64 start[3], step[3][3];
    vp_u64 fine[3][3];
    vp_u64 per_field[3][3]; /* the bits of doubles: pixels along a, for a unit of component k */
} vp_lattice;

VP_INLINE vp_i64 vp_lattice_term(const vp_lattice *lattice, int axis, int along, vp_i64 index)
{
    return lattice->step[axis][along] * index +
           (vp_i64)((vp_u64)(vp_u32)lattice->fine[axis][along] * (vp_u32)index >> 32);
}

#ifdef VP_HAS_F64
/* What a field's vector adds. One that is not finite, or of 2^20 pixels, leads outside any image.
 */
VP_INLINE vp_i64 vp_lattice_shift(const vp_lattice *lattice, int axis, double x, double y, double z)
{
    const vp_u64 *row = lattice->per_field[axis];
    double pixels =
        vp_f64_of_bits(row[0]) * x + vp_f64_of_bits(row[1]) * y + vp_f64_of_bits(row[2]) * z;
    /* Beside this, a double's last bit is worth 2^-31. */
    vp_u64 shift = (vp_bits_of_f64(pixels + 0x1.8p21) - vp_bits_of_f64(0x1.8p21)) << 1;
    return VP_BUILTIN_f64(fabs)(pixels) < 0x1p20 ? (vp_i64)shift : (vp_i64)1 << 62;
}
#endif

/* The pixel at or before a position. */
VP_INLINE vp_i32 vp_cell_of(vp_i64 position)
{
    return (vp_i32)((vp_u64)position >> 32);
}

/* A half goes up. A position is inside the image if this pixel is. */
VP_INLINE vp_i32 vp_nearest_to(vp_i64 position)
{
    return vp_cell_of(position) + (vp_i32)((vp_u32)position >> 31);
}

/* The pixel that an interpolator reads for an index, which may be just outside. */
VP_INLINE vp_i64 vp_tap(int method, vp_i64 index, vp_i64 size)
{
    return vp_border_index(method == VP_CUBIC ? VP_BORDER_MIRROR : VP_BORDER_NEAREST, index, size);
}

#endif

/* The arithmetic of flat_field, on the nine samples around one, row by row. C11 and OpenCL C at
 * once. */
#ifndef VP_FILTERS_PROJECTION_FLAT_H
#define VP_FILTERS_PROJECTION_FLAT_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

/* The slices of a calibration. It has the second only if there is a dark. */
enum { VP_RESPONSE_SLICE, VP_DARK_SLICE };
/* How many projections a work-item takes. */
enum { VP_FLAT_VIEWS = 16 };

/* For a transmission that is not finite. In sixteenths, the sum cannot overflow. */
#define VP_DEFINE_FILLING(F)                                                                       \
    VP_INLINE vp_##F vp_filling_##F(const vp_##F around[9])                                        \
    {                                                                                              \
        vp_##F sum = 0, count = 0;                                                                 \
        for (int i = 0; i < 9; i++) {                                                              \
            sum += isfinite(around[i]) ? around[i] * 0.0625F : 0;                                  \
            count += isfinite(around[i]) ? 0.0625F : 0;                                            \
        }                                                                                          \
        return isfinite(sum / count) ? sum / count : 1;                                            \
    }
VP_DEFINE_FILLING(f32)

#ifdef VP_HAS_F64
VP_DEFINE_FILLING(f64)

/* A pixel's response to the beam, or NaN if it is dead. A dead pixel's flat and dark differ by
 * noise of either sign, so it is also known by its neighbours. */
VP_INLINE double vp_live_response(const double around[9])
{
    const double own = around[4];
    double brighter = 0;
    VP_UNROLL
    for (int i = 0; i < 9; i++) brighter += around[i] > 16 * own ? 1.0 : 0.0;
    return ((own > 0) & (own < INFINITY) & (brighter < 3)) ? own : NAN;
}
#endif

#endif

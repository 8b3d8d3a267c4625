/* The loops of jacobian.h, for one vector level. */
#include "determinant.h"
#include "jacobian.h"

#define REAL float
#define TYPED(name) name##_f32
#include "jacobian_rows.h"
#undef REAL
#undef TYPED

#define REAL double
#define TYPED(name) name##_f64
#include "jacobian_rows.h"

const vp_jacobian_loops VP_LEVEL_NAME(vp_jacobian_loops) = {{planar_f32, planar_f64},
                                                            {spatial_f32, spatial_f64}};

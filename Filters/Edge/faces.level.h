/* The loops of faces.h, for one vector level. */
#include "faces.h"

#define REAL float
#define TYPED(name) name##_f32
#include "faces_rows.h"
#undef REAL
#undef TYPED

#define REAL double
#define TYPED(name) name##_f64
#include "faces_rows.h"

const vp_edge_loops VP_LEVEL_NAME(vp_edge_loops) = {
    {{gradient_1d_f32, gradient_1d_f64},
     {gradient_2d_f32, gradient_2d_f64},
     {gradient_3d_f32, gradient_3d_f64}},
    {ridge_f32, ridge_f64},
};

/* The determinant of a 3x3 array of numbers or of vectors. This is C11 and OpenCL C at once. */
#ifndef VP_FILTERS_DEMONS_DETERMINANT_H
#define VP_FILTERS_DEMONS_DETERMINANT_H

#define VP_DETERMINANT(m)                                                                          \
    ((m)[0][0] * ((m)[1][1] * (m)[2][2] - (m)[1][2] * (m)[2][1]) +                                 \
     (m)[0][1] * ((m)[1][2] * (m)[2][0] - (m)[1][0] * (m)[2][2]) +                                 \
     (m)[0][2] * ((m)[1][0] * (m)[2][1] - (m)[1][1] * (m)[2][0]))

#endif

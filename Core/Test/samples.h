/* Compares images sample by sample. They come from vp_image_new(), and are in host memory. */
#ifndef VP_CORE_TEST_SAMPLES_H
#define VP_CORE_TEST_SAMPLES_H

#include "Core/geometry.h"

typedef struct vp_mismatch {
    size_t count, first; /* of the samples that differ by too much */
    double largest;
} vp_mismatch;

enum { VP_SAME_BITS = -1 }; /* as a tolerance */

size_t vp_sample_count(const vp_info *info);
/* Exact for 64-bit integers too. */
long double vp_sample_value(const vp_image *image, size_t sample);
/* The largest finite magnitude. */
double vp_samples_peak(const vp_image *image);

/* 0 between equal infinities and between NaNs; infinite between a NaN and a number. */
double vp_value_distance(long double a, long double b);
bool vp_values_differ(long double a, long double b, double tolerance);
/* The images have one size and number of components. */
vp_mismatch vp_samples_compare(const vp_image *a, const vp_image *b, double tolerance);

/* For images of structs, whose `members` are as in vp_filter. Fails with the first number to
 * differ. A floating-point one may, by `share` of its own peak. */
vp_status vp_members_compare(const vp_image *found, const vp_image *expected,
                             const uint8_t *members, double share);

/* The pixel of `region` that has the place `pixel` in memory order. */
vp_region vp_region_pixel(const vp_region *region, int64_t pixel);
/* Such as "3,4,0", with the time only if the image has several. */
vp_long_text vp_index_text(const int64_t index[4], const vp_info *info);
/* Such as "pixel 3,4,0 is 1.5, not 2". */
vp_long_text vp_sample_text(const vp_image *found, const vp_image *expected, size_t sample);

#endif

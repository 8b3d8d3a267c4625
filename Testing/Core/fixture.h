/* A fresh context and pipeline for each test, and a small image whose pixels are known. */
#ifndef VP_TESTING_CORE_FIXTURE_H
#define VP_TESTING_CORE_FIXTURE_H

#include "Testing/support.h"

enum { NX = 21, NY = 13, NZ = 7, PIXELS = NX * NY * NZ };

extern vp_context *context;
extern vp_pipeline *pipeline;
extern vp_image *ramp;    /* f32, with ramp_value() at each pixel */
extern vp_filter *source; /* gives `ramp`; its name is "in" */

static inline double ramp_value(int64_t x, int64_t y, int64_t z)
{
    return (double)(x + 100 * y + 10000 * z);
}

/* For add_tests(). The context's device is `devices`. With "opencl" and no platform the suite is
 * skipped, or fails if CI is set. */
void use_fixture(TCase *tests, const char *devices);

/* Parses steps that follow the source. */
vp_filter *steps(const char *text);
vp_filter *named(const char *name);
int64_t counter(const char *name);
int64_t executions(const char *name);
double pixel(vp_image *image, int64_t x, int64_t y, int64_t z);
/* Asserts that the image is scale * ramp + offset everywhere. */
void assert_ramp(vp_image *image, double scale, double offset);

#endif

/* Tests of a program's own filters and pipelines, for use from any test framework. With Check:
 *
 *     vp_filter *last = vp_parse(p, "phantom 40,36,9 ! noise 0.1 ! my_filter");
 *     ck_assert_msg(vp_test_filter(last) == VP_OK, "%s", vp_last_error());
 *
 * Both calls give VP_ERR_MISMATCH for a fault that they have found, and another status if they
 * could not look. The reason is in vp_last_error() and vp_pipeline_error(). */
#ifndef VOXPIPE_TEST_H
#define VOXPIPE_TEST_H

#include <voxpipe/voxpipe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs the filter, and the steps that it depends on, in every way that this machine has: each
 * vector level and OpenCL device, in blocks, in tiles and split among devices. Pixels and measured
 * numbers must have the bits of a plain run, or be within the descriptors' tolerances. If not, the
 * message names the first step, way and pixel to differ. A read past a radius is caught first.
 *
 * It uses a context of its own, whatever the pipeline's options, but a step with a `device` stays
 * there. Devices that it has to leave out are reported as warnings. The steps keep their settings,
 * and lose their results. */
VP_API vp_status vp_test_filter(vp_filter *filter);

/* Updates the filter and compares its size and samples with those of the image file `baseline`.
 * They may differ by `tolerance`, in the samples' own unit; NaN equals only NaN. If some differ by
 * more, the absolute differences are written to the file `difference`, unless that is NULL: as f32
 * or, in a format without it, rounded up to u8. Types and geometry are not compared. */
VP_API vp_status vp_test_baseline(vp_filter *filter, const char *baseline, double tolerance,
                                  const char *difference);

#ifdef __cplusplus
}
#endif

#endif

/* A fresh context and pipeline for each test, and a small image whose pixels are known. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

vp_context *context;
vp_pipeline *pipeline;
vp_image *ramp;
vp_filter *source;
static const char *chosen_devices;

static void set_up(void)
{
    context = vp_context_new();
    assert_ok(vp_context_set(context, "devices", chosen_devices));
    pipeline = vp_pipeline_new(context);
    vp_info info = vp_info_make(VP_F32, NX, NY, NZ);
    ramp = vp_image_new(&info);
    float *pixels = vp_image_map(ramp, NULL, VP_OVERWRITE, NULL);
    for (int i = 0; i < PIXELS; i++)
        pixels[i] = (float)ramp_value(i % NX, i / NX % NY, i / NX / NY);
    assert_ok(vp_image_unmap(ramp));
    source = vp_input(pipeline, ramp);
    assert_ok(vp_set(source, "name", "in"));
}

static void tear_down(void)
{
    vp_context_free(context);
    vp_image_release(ramp);
    vp_pipeline_free(pipeline);
}

void use_fixture(TCase *tests, const char *devices)
{
    if (strstr(devices, "opencl") && !opencl_is_expected())
        skip_suite("there is no OpenCL platform");
    chosen_devices = devices;
    share_process(strstr(devices, "opencl") != NULL);
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

vp_filter *steps(const char *text)
{
    char whole[1024];
    snprintf(whole, sizeof whole, "@in ! %s", text);
    vp_filter *last = vp_parse(pipeline, whole);
    ck_assert_msg(last, "%s", vp_pipeline_error(pipeline));
    return last;
}

vp_filter *named(const char *name)
{
    vp_filter *filter = vp_find(pipeline, name);
    ck_assert_ptr_nonnull(filter);
    return filter;
}

int64_t counter(const char *name)
{
    return vp_context_counter(context, name);
}

int64_t executions(const char *name)
{
    return vp_filter_counter(named(name), "executions");
}

double pixel(vp_image *image, int64_t x, int64_t y, int64_t z)
{
    double value = NAN;
    assert_ok(vp_image_get_pixel(image, x, y, z, 0, 0, &value));
    return value;
}

void assert_ramp(vp_image *image, double scale, double offset)
{
    for (int i = 0; i < PIXELS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        double value = NAN, expected = scale * ramp_value(x, y, z) + offset;
        vp_image_get_pixel(image, x, y, z, 0, 0, &value);
        if (value != expected)
            ck_abort_msg("%g at %d,%d,%d, not %g (%s)", value, x, y, z, expected, vp_last_error());
    }
}

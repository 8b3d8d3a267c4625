/* Containers with known elements, and the ways to divide them. */
#include "Testing/Skeletons/containers.h"

#include <stdio.h>

vp_filter *container(vp_type type, int components, int64_t x, int64_t y, int64_t z)
{
    vp_info info = vp_info_make(type, x, y, z);
    info.components = components;
    vp_image *image = vp_image_new(&info);
    for (int64_t i = 0; i < x * y * z * components; i++) {
        int64_t place = i / components;
        if (vp_image_set_pixel(image, place % x, place / x % y, place / x / y, 0,
                               (int)(i % components), sample_at(i)) != VP_OK)
            ck_abort_msg("%s", vp_last_error());
    }
    vp_filter *input = vp_input(pipeline, image);
    vp_image_release(image);
    return input;
}

void use_way(int way, size_t bytes)
{
    static const char *const devices[WAYS] = {"opencl:0", "opencl:0,opencl:0,opencl:0",
                                              "opencl:0,opencl:0"};
    char budget[32];
    snprintf(budget, sizeof budget, "%zu", bytes / 4);
    assert_ok(vp_context_set(context, "devices", devices[way]));
    assert_ok(vp_context_set(context, "device_memory", way == 2 ? budget : NULL));
}

const void *result_of(vp_filter *filter, vp_type type, int components)
{
    ck_assert_msg(vp_update(filter) == VP_OK, "%s", vp_pipeline_error(pipeline));
    const vp_info *info = vp_image_info(vp_output(filter));
    ck_assert_int_eq(info->type, type);
    ck_assert_int_eq(info->components, components);
    const void *pixels = vp_image_map(vp_output(filter), NULL, VP_READ, NULL);
    ck_assert_ptr_nonnull(pixels);
    assert_ok(vp_image_unmap(vp_output(filter)));
    return pixels;
}

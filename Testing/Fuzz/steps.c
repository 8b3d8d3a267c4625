/* Running small pipelines for a fuzzer. */
#include "Testing/Fuzz/steps.h"

#include "Core/geometry.h"

vp_pipeline *new_pipeline(void)
{
    static vp_context *context;
    if (!context) {
        context = vp_context_new();
        vp_context_set(context, "devices", "cpu");
        vp_context_set(context, "threads", "1");
        vp_context_set(context, "memory", "64M");
    }
    vp_fail(VP_OK, "%s", "");
    return vp_pipeline_new(context);
}

bool succeeds(vp_status status)
{
    require(status == VP_OK || vp_last_error()[0], "a refusal has a reason");
    vp_fail(VP_OK, "%s", "");
    return status == VP_OK;
}

void run_steps(const char *steps, bool is_finite)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *last = vp_parse(pipeline, steps);
    require(last, "the target's own steps are sound");
    if (succeeds(vp_update(last)) && is_finite) {
        vp_image *image = vp_output(last);
        const vp_region whole = vp_info_region(vp_image_info(image));
        const float *pixels = vp_image_map(image, NULL, VP_READ, NULL);
        for (int64_t i = 0; i < vp_region_pixels(&whole); i++)
            require(isfinite(pixels[i]), "what is accepted gives finite pixels");
        vp_image_unmap(image);
    }
    vp_pipeline_free(pipeline);
}

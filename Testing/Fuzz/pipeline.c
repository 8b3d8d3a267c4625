/* The target for pipeline text, as far as the information pass. No pixel is computed or written. */
#include "Testing/Fuzz/steps.h"

#include "Core/pipeline.h"

#include <stdlib.h>
#include <string.h>

/* So that a path which the fuzzer has invented lies in the current folder. */
static bool stays_here(const vp_filter *filter)
{
    for (const vp_parameter *each = filter->descriptor->parameters; each && each->name; each++) {
        const char *text = vp_get_text(filter, each->name);
        if (text && (strchr(text, '/') || strstr(text, ".."))) return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = strndup((const char *)data, bytes);
    require(text, "there is memory");
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *last = vp_parse(pipeline, text), *filter;
    free(text);
    if (!last) {
        succeeds(VP_ERR_ARGUMENT);
        require(!vp_pipeline_filter(pipeline, 0), "a text that is refused leaves no step");
    }
    bool is_safe = last;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++)
        is_safe &= stays_here(filter);
    vp_info info;
    if (is_safe && succeeds(vp_update_info(last, &info)))
        for (int axis = 0; axis < 4; axis++)
            require(info.size[axis] > 0 && info.spacing[axis] > 0 && isfinite(info.spacing[axis]) &&
                        isfinite(info.origin[axis]),
                    "what is accepted has a sound grid");
    vp_pipeline_free(pipeline);
    return 0;
}

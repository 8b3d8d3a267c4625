/* Writes a selection network out as OpenCL C, and launches it. */
#include "Core/checked.h"
#include "Core/job.h"
#include "Core/text.h"
#include "network_kernel_text.h"
#include "selection.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

char *vp_network_text(const vp_selection *selection, const vp_network *network)
{
    vp_string text = {0};
    for (int axis = 0; axis < 3; axis++)
        vp_string_add(&text, "#define RADIUS_%c %d\n#define TILE_%c %d\n", "XYZ"[axis],
                      selection -> radius[axis], "XYZ"[axis], network -> tile[axis]);
    vp_string_add(&text, "#define IS_CONSTANT %d\n%s", selection->border == VP_BORDER_CONSTANT,
                  vp_network_kernel_text);
    vp_string_add(&text, "VP_INLINE void select_tile(const WORD *v, WORD *results)\n{\n");
    for (int i = 0; i < network->inputs; i++) vp_string_add(&text, "WORD v%d = v[%d];\n", i, i);
    for (int i = 0; i < 2 * network->count; i++) {
        const vp_comparison *own = &network->comparisons[i / 2];
        if (own->needs[i % 2])
            vp_string_add(&text, "WORD v%d = %s(v%d, v%d);\n", network->inputs + i,
                          i % 2 ? "max" : "min", own->a, own->b);
    }
    for (int i = 0; i < network->tile[1] * network->tile[2]; i++)
        vp_string_add(&text, "results[%d] = v%d;\n", i, network->results[i]);
    vp_string_add(&text, "}\n");
    if (!text.failed) return text.text;
    free(text.text);
    return NULL;
}

vp_status vp_network_on_device(vp_job *job, const vp_selection *selection,
                               const vp_network *network, const char *text)
{
    const vp_info *input = vp_filter_input_info(job->filter, 0);
    const int64_t *size = job->region.size;

    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_INTEGER("border", selection->border),
                                     VP_BIND_INTEGER("outside", selection->outside),
                                     {0}};
    return vp_run_opencl(
        job,
        &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), .name = "network", .arguments = arguments,
                            .items = {(size_t)(size[0] * input->components),
                                      (size_t)vp_divide_up(size[1], network->tile[1]),
                                      (size_t)(vp_divide_up(size[2], network->tile[2]) * size[3])},
                            .group = {128}});
}

/* The gradient as a vector in physical space. It has more components than its input, which no
 * engine allows, so it has loops of its own. They are a part, which always gives the work type. */
#include "Core/checked.h"
#include "faces.h"
#include "gradient_text.h"

#include "Core/builtin.h"

#include <voxpipe/opencl.h>

enum { ROWS = 4 }; /* as in gradient.cl */

typedef struct state {
    int count;       /* of the axes that are longer than 1, or 1 if there is none */
    int32_t axes[4]; /* those, and then zeros */
    double matrix[9];
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    vp_info *info = outline->info;
    for (int axis = 0; axis < 3; axis++) {
        outline->radius[axis] = info->size[axis] > 1;
        if (info->size[axis] > 1) own->axes[own->count++] = axis;
    }
    own->count += own->count == 0;

    /* The rows of the direction for the physical axes along which the image extends. */
    const double *rows[3];
    int spanned = 0;
    for (const double *row = info->direction; row < info->direction + 9; row += 3) {
        double share = 0;
        for (int k = 0; k < own->count; k++) share += fabs(row[own->axes[k]]);
        if (share > 1e-6) rows[spanned++] = row;
    }
    for (int i = 0; i < own->count; i++)
        for (int k = 0; k < own->count; k++)
            own->matrix[3 * i + k] = (spanned == own->count ? rows[i][own->axes[k]] : i == k) /
                                     (2 * info->spacing[own->axes[k]]);

    info->components *= own->count;
    if (vp_filter_cast_type(filter)) info->type = vp_filter_cast_type(filter);
    outline->cost = 10;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    const state *own = vp_filter_state(part);
    if (!vp_job_is_opencl(job))
        return vp_run_faces(job, part, &VP_FOR_JOB(vp_edge_loops, job)->gradient[own->count - 1],
                            own->axes, own->matrix);
    float narrow[9];
    for (int i = 0; i < 9; i++) narrow[i] = (float)own->matrix[i];
    vp_argument arguments[] = {VP_BIND_DATA("matrix", own->matrix, sizeof own->matrix),
                               VP_BIND_INPUT("in", 0),
                               VP_BIND_OUTPUT("out"),
                               VP_BIND_INTEGER("count", own->count),
                               VP_BIND_DATA("axes", own->axes, sizeof own->axes),
                               {0}};
    if (vp_filter_real_type(part) == VP_F32)
        arguments[0] = (vp_argument)VP_BIND_DATA("matrix", narrow, sizeof narrow);
    const int64_t *size = region->size;
    const int64_t samples = size[0] * vp_filter_input_info(part, 0)->components;
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_gradient_text), .arguments = arguments,
                                 .items = {(size_t)samples, (size_t)vp_divide_up(size[1], ROWS),
                                           (size_t)(size[2] * size[3])}});
}

static const vp_filter_class differences_class = {
    VP_FILTER_CLASS,
    .name = "differences",
    .summary = "The gradient, in the type that it is computed in",
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_part_real(vp_part_new(filter, &differences_class, vp_filter_input(filter, 0)));
}

const vp_filter_class vp_gradient_class = {
    VP_FILTER_CLASS,
    .name = "gradient",
    .summary = "The gradient as a vector in physical space, per unit of length",
    .help = "It takes central differences; at an edge, the pixel outside is the nearest one "
            "inside. There is a component for each axis longer than 1, along the physical axes "
            "that the image spans, in LPS order. An oblique slice or line spans too many, so its "
            "components are along its own axes. An input of several components gives the first "
            "one's gradient, then the second's, and so on. A NaN or an infinity makes every "
            "component of the gradient beside it NaN or infinite.",
    .itk_name = "Gradient",
    .itk_difference = "A volume of one slice gives two components, as axes of size 1 are skipped.",
    .state_size = sizeof(state),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_gradient(vp_filter *input)
{
    return vp_builtin_after(input, "gradient");
}

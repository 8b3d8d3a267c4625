/* The filter `distance`, and the part that makes each of the passes that distance.h describes. */
#include "distance.h"

#include "Core/builtin.h"
#include "Filters/parts.h"

#include <voxpipe/opencl.h>

/* Squared distances, in units of the finest spacing, that each type holds with room to spare. */
static const double MOST_FOR_FLOAT = 1e36, MOST_FOR_DOUBLE = 1e300;

typedef struct state {
    vp_distance_pass passes[3]; /* by axis */
} state;

static const vp_distance_pass *pass_of(const vp_filter *part)
{
    const state *own = vp_filter_state(vp_filter_whole(part));
    return &own->passes[(int)vp_get_number(part, "axis")];
}

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    const vp_distance_pass *pass = pass_of(part);
    outline->info->type = pass->work;
    outline->whole_lines[pass->axis] = true;
    for (int axis = 1; axis < 3 && pass->axis == 0 && pass->is_signed; axis++)
        outline->radius[axis] = outline->info->size[axis] > 1;
    outline->cost = pass->axis == 0 ? 10 : 80;
    return VP_OK;
}

static vp_status generate_part(vp_job *job, const vp_filter *part, const vp_region *region)
{
    return vp_job_is_opencl(job) ? vp_distance_on_device(job, pass_of(part), region)
                                 : vp_distance_on_host(job, pass_of(part));
}

static const vp_parameter part_parameters[] = {
    {"axis", VP_PARAMETER_INTEGER, "0", "along which it looks", .max = 2},
    {0},
};

static const vp_filter_class part_class = {
    VP_FILTER_CLASS,
    .name = "distance_along",
    .summary = "Extends squared distances along one axis",
    .parameters = part_parameters,
    .inform = inform_part,
    .generate = generate_part,
};

static double rounded(vp_type work, double value)
{
    return work == VP_F32 ? (float)value : value;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    const vp_info *info = outline->info;
    double unit = INFINITY, weights[3] = {1, 1, 1}, diagonal = 0;
    int last = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (info->size[axis] == 1) continue;
        unit = fmin(unit, info->spacing[axis]);
        last = axis;
    }
    if (isinf(unit)) unit = 1;
    const vp_type cast = vp_filter_cast_type(filter);
    bool doubles = (cast ? cast : info->type) == VP_F64 || !isnormal((float)unit);
    for (int axis = 0; axis < 3; axis++) {
        if (info->size[axis] > 1) weights[axis] = pow(info->spacing[axis] / unit, 2);
        diagonal += weights[axis] * pow((double)info->size[axis], 2);
        doubles |= info->size[axis] > VP_DISTANCE_LONGEST_FLOAT_LINE;
    }
    if (diagonal > MOST_FOR_DOUBLE)
        return vp_fail(VP_ERR_UNSUPPORTED, "the spacings %g, %g and %g are too far apart",
                       info->spacing[0], info->spacing[1], info->spacing[2]);
    const vp_type work = doubles || diagonal > MOST_FOR_FLOAT ? VP_F64 : VP_F32;
    for (int axis = 0; axis < 3; axis++)
        own->passes[axis] = (vp_distance_pass){
            .axis = axis,
            .work = work,
            .is_signed = vp_get_number(filter, "signed") != 0,
            .length = info->size[axis],
            .weight = rounded(work, weights[axis]),
            .tie = 1 + 32 * (work == VP_F32 ? 0x1p-24 : 0x1p-53),
            .unit = axis == last ? rounded(work, unit) : 0,
        };
    return VP_OK;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    const state *own = vp_filter_state(filter);
    vp_filter *last = vp_part_mask(filter, 0);
    for (int axis = 0; axis < 3; axis++) {
        if (axis > 0 && outline->info->size[axis] == 1) continue;
        last = vp_part_new(filter, &part_class, last);
        vp_set_number(last, "axis", axis);
        vp_set(last, "type", vp_type_name(own->passes[axis].work));
    }
    return last;
}

static const vp_parameter parameters[] = {
    {"signed", VP_PARAMETER_BOOLEAN, "false",
     "measure on both sides of the object's outline, negative inside"},
    {0},
};

const vp_filter_class vp_distance_class = {
    VP_FILTER_CLASS,
    .name = "distance",
    .summary = "The exact Euclidean distance from each pixel of a mask to the background",
    .help = "Any pixel that is not 0 is inside, NaN too. Distances run between the centres of "
            "pixels, in the image's unit, as in SciPy's distance_transform_edt with the spacing as "
            "its sampling. What lies beyond the image is not background, so a mask without any "
            "gives infinity. With signed=true, distances are to the outline: the pixels inside "
            "that touch the background, if only by a corner. They are 0 there, negative further in "
            "and positive outside; an empty mask gives infinity, and a full one minus infinity. "
            "It computes in f32, to a few parts in ten million, unless the result is f64 or an "
            "axis has over 2,097,152 pixels. OpenCL takes up to 2^30 pixels along an axis.",
    .itk_name = "SignedMaurerDistanceMap",
    .itk_difference = "That is signed=true, with the spacing used and the distances not squared. "
                      "Where there is no outline, ITK gives a large finite number.",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_distance(vp_filter *mask)
{
    return vp_builtin_after(mask, "distance");
}

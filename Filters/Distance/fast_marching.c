/* The filter `fast_marching`; marching.h has the method. */
#include "marching.h"

#include "Core/builtin.h"
#include "Filters/parts.h"

#include <float.h>
#include <stdlib.h>
#include <voxpipe/opencl.h>

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    (void)part;
    outline->cost = 2000;
    return VP_OK;
}

static vp_status generate_part(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    const vp_marching *marching = vp_filter_state(vp_filter_whole(part));
    return vp_job_is_opencl(job) ? vp_march_on_device(job, marching, vp_filter_input_info(part, 0))
                                 : vp_march_on_host(job, marching);
}

static const vp_filter_class part_class = {
    VP_FILTER_CLASS,
    .name = "arrival_times",
    .summary = "Solves the eikonal equation for speeds in f32",
    .flags = VP_FILTER_GLOBAL,
    .inform = inform_part,
    .generate = generate_part,
};

/* The first float after `stop`. */
static float after(double stop)
{
    const float near = (float)fmin(stop, FLT_MAX);
    return near > stop ? near : nextafterf(near, INFINITY);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_marching *own = vp_filter_state(filter);
    vp_eikonal *grid = &own->grid;
    const vp_info *info = outline->info;
    for (int axis = 0; axis < 3; axis++) {
        if (info->size[axis] == 1) continue;
        grid->rates[axis] = (float)(1 / info->spacing[axis]);
        if (!isnormal(grid->rates[axis]))
            return vp_fail(VP_ERR_UNSUPPORTED, "a spacing of %g is beyond the range of f32",
                           info->spacing[axis]);
        grid->finest_rate = fmaxf(grid->finest_rate, grid->rates[axis]);
    }
    for (int axis = 0; axis < 3; axis++) {
        const float share = info->size[axis] > 1 ? grid->rates[axis] / grid->finest_rate : 1;
        grid->weights[axis] = share * share;
        grid->longest_lag = fmaxf(grid->longest_lag, 2 / share);
    }
    grid->too_late = after(vp_get_number(filter, "stop"));
    return vp_seeds_get(filter, &own->seeds);
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *part = vp_part_new(filter, &part_class, vp_part_floats(filter, 0));
    vp_set(part, "type", "f32");
    return part;
}

static void clear(vp_filter *filter)
{
    free(((vp_marching *)vp_filter_state(filter))->seeds.at);
}

static const vp_parameter parameters[] = {
    VP_SEEDS_PARAMETER,
    {"stop", VP_PARAMETER_NUMBER, "inf", "the latest time that is wanted", .max = INFINITY},
    {0},
};

const vp_filter_class vp_fast_marching_class = {
    VP_FILTER_CLASS,
    .name = "fast_marching",
    .summary =
        "The time at which a front from the seeds reaches each pixel, with the input as speed",
    .help = "The front starts at time 0 and moves by the first-order upwind scheme. Speeds are in "
            "the image's unit of length for a unit of time, so a speed of 1 gives a distance along "
            "the shortest path. A pixel whose speed is 0, negative or NaN is a wall, which the "
            "front never enters, although a seed may lie in one. Walls, what they cut off and all "
            "that comes after `stop` get infinity; an early stop saves the work for those. Each "
            "component and time point starts from the same seeds. It computes in f32, and needs "
            "the whole image in memory.",
    .itk_name = "FastMarching",
    .itk_difference = "ITK gives a large finite number where the front has not come, leaves "
                      "provisional times just beyond the stop, and ignores the sign of a speed.",
    .example = "seeds=0,0,0",
    .parameters = parameters,
    .state_size = sizeof(vp_marching),
    .inform = inform,
    .clear = clear,
    .expand = expand,
};

vp_filter *vp_fast_marching(vp_filter *speed, const int64_t *seeds, size_t seed_count)
{
    vp_filter *filter = vp_builtin_after(speed, "fast_marching");
    vp_seeds_set(filter, seeds, seed_count);
    return vp_filter_checked(filter);
}

/* Applies a kernel along each axis, by the separable engine or by running sums. */
#include "Filters/Smoothing/weights.h"

#include "Core/error.h"

#include <stdlib.h>

/* In operations for a sample: what a pass of its own over the image costs. */
static const double PASS_COST = 30;
static const double LONGEST_TABLE = 1 << 16; /* of waves, as a radius */

vp_status vp_weights_new(vp_filter *filter, vp_outline *outline, int axis, double radius)
{
    vp_weights *own = vp_filter_state(filter);
    if (!(radius <= VP_MAX_RADIUS))
        return vp_fail(VP_ERR_ARGUMENT,
                       "sigma=%s reaches %g pixels along %c, as the spacing is %g; a kernel "
                       "reaches at most %d",
                       vp_get_text(filter, "sigma"), radius, "xyz"[axis],
                       outline -> info -> spacing[axis], VP_MAX_RADIUS);
    own->half[axis] = calloc((size_t)radius + 1, sizeof(double));
    if (!own->half[axis]) return vp_fail_memory();
    own->radius[axis] = outline->radius[axis] = (int)radius;
    outline->cost += 4 * radius;
    return VP_OK;
}

bool vp_weights_are_long(const vp_filter *filter, int axis, int terms)
{
    const vp_weights *own = vp_filter_state(filter);
    double size = (double)vp_filter_input_info(filter, 0)->size[axis], radius = own->radius[axis];
    if (terms > 1 && radius > LONGEST_TABLE) return false;
    /* The engine folds a kernel that is longer than the image, but running sums cross the border.
     */
    return 3 * fmin(radius, size) > PASS_COST + terms * (8 + 4 * radius / size);
}

static bool is_short(const vp_weights *all, int axis)
{
    return all->half[axis] && all->running[axis].count == 0;
}

static vp_status inform_short(vp_filter *part, vp_outline *outline)
{
    const vp_weights *all = vp_filter_state(vp_filter_whole(part));
    for (int axis = 0; axis < 3; axis++) {
        outline->radius[axis] = is_short(all, axis) ? all->radius[axis] : 0;
        outline->cost += 4.0 * outline->radius[axis];
    }
    return VP_OK;
}

vp_status vp_weights_generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const vp_weights *all = vp_filter_state(filter);
    const double *half[3];
    for (int axis = 0; axis < 3; axis++) half[axis] = is_short(all, axis) ? all->half[axis] : NULL;
    return vp_run_separable(job, half, all->odd, NULL);
}

static vp_status generate_short(vp_job *job, const vp_filter *part, const vp_region *region)
{
    return vp_weights_generate(job, vp_filter_whole(part), region);
}

static const vp_parameter border[] = {VP_BORDER_PARAMETERS, {0}};

static const vp_filter_class short_class = {
    VP_FILTER_CLASS,      .name = "short_kernels", .summary = "Weighs the axes with short kernels",
    .parameters = border, .inform = inform_short,  .generate = generate_short,
};

/* What the kernel of an axis makes of a flat image of 1. */
static double gain(const vp_weights *all, int axis)
{
    double sum = all->half[axis][0];
    for (int k = 1; k <= all->radius[axis] && !all->odd[axis]; k++) sum += 2 * all->half[axis][k];
    return sum;
}

vp_filter *vp_weights_parts(vp_filter *filter)
{
    vp_weights *all = vp_filter_state(filter);
    if (!all->running[0].count && !all->running[1].count && !all->running[2].count) return filter;
    vp_filter *last = vp_filter_input(filter, 0);
    double outside = vp_get_number(filter, "border_value");
    if (is_short(all, 0) || is_short(all, 1) || is_short(all, 2))
        last = vp_part_real(
            vp_part_inherit(vp_part_new(filter, &short_class, last), "border border_value"));
    for (int axis = 0; axis < 3; axis++)
        if (is_short(all, axis)) outside *= gain(all, axis);
    for (int axis = 0; axis < 3; axis++) {
        vp_running *running = &all->running[axis];
        if (running->count == 0) continue;
        running->outside = outside;
        outside *= gain(all, axis) / running->divisor;
        last = vp_running_part(filter, last, axis);
    }
    return last;
}

vp_filter *vp_weights_expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_weights *all = vp_filter_state(filter);
    vp_type work = vp_filter_real_type(filter);
    for (int axis = 0; axis < 3; axis++) {
        int most = VP_MOST_TERMS;
        while (most > 0 && !vp_weights_are_long(filter, axis, most)) most -= VP_TERM_GROUP;
        if (vp_running_fit(&all->running[axis], work, all->half[axis], all->radius[axis],
                           all->odd[axis], most) != VP_OK)
            return NULL;
    }
    return vp_weights_parts(filter);
}

void vp_weights_clear(vp_filter *filter)
{
    vp_weights *own = vp_filter_state(filter);
    for (int axis = 0; axis < 3; axis++) {
        free(own->half[axis]);
        vp_running_free(&own->running[axis]);
    }
}

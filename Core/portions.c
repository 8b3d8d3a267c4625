/* Divides a plan among ranks: which steps can be, and what each of them makes on this one. */
#include "Core/ranks.h"

#include "Core/cache.h"
#include "Core/checked.h"
#include "Core/plan.h"

#include <string.h>

int vp_portion_axis(const vp_info *info)
{
    int axis = 3;
    while (axis > 1 && info->size[axis] == 1) axis--;
    return axis;
}

/* Portions are cut between the cells of a reduction. */
static int64_t count_layers(const vp_info *info)
{
    const int axis = vp_portion_axis(info);
    return vp_divide_up(info->size[axis], vp_cell_shape[axis]);
}

int vp_portion_count(const vp_info *info, int ranks)
{
    return (int)vp_least(count_layers(info), ranks);
}

static int64_t portion_start(const vp_info *info, int rank, int ranks)
{
    const int axis = vp_portion_axis(info);
    const int64_t layers = count_layers(info), count = vp_portion_count(info, ranks);
    const int64_t before = layers / count * rank + vp_least(rank, layers % count);
    return vp_least(vp_least(before, layers) * vp_cell_shape[axis], info->size[axis]);
}

vp_region vp_portion_of(const vp_info *info, int rank, int ranks)
{
    const vp_region whole = vp_info_region(info);
    return vp_region_along(
        &whole, vp_portion_axis(info),
        (vp_range){portion_start(info, rank, ranks), portion_start(info, rank + 1, ranks)});
}

/* ---- What cannot be divided ---- */

static vp_status refuse(const char *why)
{
    return vp_fail(
        VP_ERR_UNSUPPORTED,
        "this step cannot be divided among ranks, as %s; end the pipeline before it with "
        "a write, and run the step on that file in a single process, outside mpirun or with "
        "VOXPIPE_ALONE=1",
        why);
}

static bool has_portions(const vp_filter *filter)
{
    return filter->descriptor->next_pass || vp_filter_passes_on(filter);
}

static vp_status check_kind(const vp_step *step)
{
    const vp_filter *filter = step->filter;
    if (!has_portions(filter) && !vp_step_is_global(step)) return VP_OK;
    for (const vp_filter_class *const *known = vp_divisible_filters; *known; known++)
        if (*known == filter->descriptor || (filter->whole && *known == filter->whole->descriptor))
            return VP_OK;
    return refuse(vp_step_is_global(step) ? "it needs its whole input at once"
                                          : "it gathers results from the whole image");
}

/* Each rank would do all of such a line. Along x that is little, since portions have whole rows. */
static vp_status check_lines(const vp_step *step, const vp_region *undivided)
{
    static const char *const reasons[] = {NULL, "it needs whole lines along y",
                                          "it needs whole lines along z",
                                          "it needs whole lines along time"};
    for (int axis = 1; axis < 4; axis++)
        if (step->filter->outline.whole_lines[axis] &&
            step->region.size[axis] < undivided->size[axis])
            return refuse(reasons[axis]);
    return VP_OK;
}

/* ---- Telling that all ranks have one plan ---- */

static void mix(uint64_t *hash, const void *data, size_t bytes)
{
    *hash = vp_hash(*hash, data, bytes);
}

static void mix_step(uint64_t *hash, const vp_step *step)
{
    const vp_filter *filter = step->filter;
    const vp_info *info = &filter->info;
    mix(hash, filter->descriptor->name, strlen(filter->descriptor->name));
    mix(hash, info->size, sizeof info->size);
    mix(hash, info->spacing, sizeof info->spacing);
    mix(hash, info->origin, sizeof info->origin);
    mix(hash, info->direction, sizeof info->direction);
    const int kinds[] = {(int)info->type, info->components, (int)info->unit, step->runs};
    mix(hash, kinds, sizeof kinds);
    for (int input = 0; input < filter->input_count; input++)
        if (filter->inputs[input].source)
            mix(hash, &filter->inputs[input].source->place, sizeof(size_t));
    const vp_parameter *parameter;
    for (size_t i = 0; (parameter = vp_filter_class_parameter(filter->descriptor, i)); i++) {
        const vp_value *value = &filter->values[i];
        if (strcmp(parameter->name, "device") == 0) continue;
        if (value->text) mix(hash, value->text, strlen(value->text));
        for (size_t k = 0; k < value->count; k++)
            mix(hash, &value->numbers[k].value, sizeof(double));
    }
}

/* ---- The requests ---- */

static vp_status want_inputs(vp_plan *plan, const vp_filter *filter, const vp_region *region)
{
    for (int input = 0; input < filter->input_count; input++) {
        const vp_filter *source = vp_port_producer(&filter->inputs[input]);
        vp_region needed;
        if (!source) continue;
        vp_status status = vp_filter_request(filter, input, region, &needed);
        if (status != VP_OK) return status;
        vp_plan_want(plan, source, &needed);
    }
    return VP_OK;
}

/* On entry `region` is what this rank's readers want, and `last_region` what all ranks' do. */
static vp_status narrow(vp_plan *plan, vp_step *step)
{
    const vp_filter *filter = step->filter;
    const vp_ranks *ranks = &plan->pipeline->company->ranks;
    const vp_region undivided = step->last_region;
    if (vp_step_is_global(step)) step->region = undivided;
    vp_status status = VP_OK;
    if (has_portions(filter)) {
        /* An idle rank plans as if it had a portion, so that the same steps run on all. */
        const int count = vp_portion_count(&filter->info, ranks->count);
        step->is_divided = true;
        step->is_idle = ranks->rank >= count;
        step->portion =
            vp_portion_of(&filter->info, step->is_idle ? count - 1 : ranks->rank, ranks->count);
        if (vp_filter_passes_on(filter)) step->region = step->portion;
        status = want_inputs(plan, filter, &step->portion);
    }
    step->last_region = step->region;
    if (status == VP_OK && !filter->reads_portion)
        status = want_inputs(plan, filter, &step->region);
    return status == VP_OK ? check_lines(step, &undivided) : status;
}

vp_status vp_plan_divide(vp_plan *plan)
{
    uint64_t fingerprint = vp_hash(VP_HASH_START, vp_version(), strlen(vp_version()));
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        vp_status status = step->runs ? check_kind(step) : VP_OK;
        if (status != VP_OK) return vp_filter_blame(step->filter, status);
        mix_step(&fingerprint, step);
        step->last_region = step->region;
        step->wanted = false;
    }
    plan->pipeline->company->fingerprint = fingerprint;
    for (size_t i = plan->count; i-- > 0;) {
        vp_step *step = plan->order[i];
        vp_status status = step->runs ? narrow(plan, step) : VP_OK;
        if (status != VP_OK) return vp_filter_blame(step->filter, status);
    }
    return VP_OK;
}

/* Runs a pipeline's steps in a given way, in a context that is the trial's own. */
#include "Core/Test/trial.h"

#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

static vp_status list_steps(vp_trial *trial, vp_plan *plan, vp_filter *filter)
{
    vp_status status = vp_plan_start(plan, trial->pipeline);
    if (status == VP_OK) status = vp_plan_add(plan, filter);
    if (status != VP_OK) return status;
    trial->steps = calloc(plan->count, sizeof *trial->steps);
    if (!trial->steps) return vp_fail_memory();
    for (size_t i = 0; i < plan->count; i++) {
        vp_filter *own = plan->order[i]->filter;
        if (own->whole) continue;
        double inherited = 0;
        for (size_t before = 0; before < trial->count; before++)
            for (int input = 0; input < own->input_count; input++)
                if (own->inputs[input].source == trial->steps[before].filter ||
                    own->transform_source == trial->steps[before].filter)
                    inherited = fmax(inherited, trial->steps[before].tolerance);
        trial->steps[trial->count++] =
            (vp_trial_step){own, inherited + own->descriptor->tolerance,
                            own->descriptor->flags & VP_FILTER_OPENCL && !vp_has(own, "device")};
    }
    return VP_OK;
}

vp_status vp_trial_start(vp_trial *trial, vp_filter *filter)
{
    trial->pipeline = filter->pipeline;
    vp_status status = vp_update_info(filter, NULL);
    if (status != VP_OK) return status;
    vp_plan plan = {0};
    status = list_steps(trial, &plan, filter);
    vp_plan_free(&plan);
    if (status != VP_OK) return status;
    trial->context = vp_context_new();
    if (!trial->context) return VP_ERR_MEMORY;
    trial->context->watch = &trial->watch;
    trial->home = trial->pipeline->context;
    trial->pipeline->context = trial->context;
    const vp_filter_class *added;
    for (size_t i = 0; status == VP_OK && (added = vp_context_filter(trial->home, i)); i++)
        status = vp_context_add_filter(trial->context, added);
    return status;
}

/* Makes every step run again, and leaves nothing in the context's memory. */
static void forget(const vp_trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        vp_filter *filter = trial->steps[i].filter;
        vp_image_release(filter->part);
        filter->part = NULL;
        filter->ran_on = "";
        filter->number_count = 0;
        vp_filter_drop_result(filter);
        vp_filter_clear_state(filter);
        vp_image_drop_copies(filter->given);
        filter->modified = vp_tick();
    }
}

void vp_trial_end(vp_trial *trial)
{
    if (trial->context) {
        forget(trial);
        for (size_t i = 0; i < trial->count; i++)
            if (trial->steps[i].steered) vp_set_device(trial->steps[i].filter, NULL);
        trial->pipeline->context = trial->home;
        trial->context->watch = NULL;
        vp_context_free(trial->context);
    }
    free(trial->steps);
}

static vp_status set_up(vp_trial *trial, const vp_trial_way *way)
{
    forget(trial);
    trial->watch.checks_kernels = way->checked;
    trial->watch.squeeze = way->squeeze;
    vp_status status = vp_context_set(trial->context, "devices", way->devices);
    if (status == VP_OK)
        status = vp_context_set(trial->context, "simd", way->simd ? way->simd : "avx512");
    if (status == VP_OK)
        status = vp_context_set(trial->context, "threads", vp_number_text(way->threads).text);
    for (size_t i = 0; i < trial->count && status == VP_OK; i++)
        if (trial->steps[i].steered)
            status = vp_set_device(trial->steps[i].filter,
                                   strstr(way->devices, "opencl") ? NULL : way->opencl);
    return status;
}

/* Updates `region`, and copies it to `to`, whose first pixel is at `origin`. */
static vp_status fetch_region(vp_filter *filter, const vp_region *region, vp_image *to,
                              const int64_t origin[4])
{
    vp_status status = vp_update_region(filter, region);
    if (status != VP_OK) return status;
    vp_image *made = vp_output(filter);
    if (!made) return vp_last_status();
    status = vp_image_to_host(made);
    if (status == VP_OK) status = vp_image_to_host(to);
    if (status != VP_OK) return status;
    vp_view source = made->host.view, target = to->host.view;
    source.region = *region;
    memcpy(target.region.index, origin, sizeof target.region.index);
    vp_view_copy(&target, &source, region);
    return VP_OK;
}

static vp_status fetch_blocks(vp_filter *filter, vp_image *image)
{
    vp_region whole = vp_info_region(&filter->info);
    int64_t shape[4];
    vp_block_shape(&whole, shape);
    vp_status status = VP_OK;
    for (size_t i = 0; i < vp_region_tile_count(&whole, shape) && status == VP_OK; i++) {
        vp_region block = vp_region_tile(&whole, shape, i);
        status = fetch_region(filter, &block, image, whole.index);
    }
    return status;
}

static vp_status collect_numbers(const vp_trial *trial, vp_outcome *outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++)
        count += vp_filter_publisher(trial->steps[i].filter)->number_count;
    outcome->numbers = calloc(count + 1, sizeof *outcome->numbers);
    if (!outcome->numbers) return vp_fail_memory();
    for (size_t i = 0; i < trial->count; i++) {
        const vp_filter *filter = vp_filter_publisher(trial->steps[i].filter);
        for (size_t k = 0; k < filter->number_count; k++)
            outcome->numbers[outcome->number_count++] =
                (vp_measured){trial->steps[i].filter, filter->numbers[k]};
    }
    return VP_OK;
}

vp_status vp_trial_run(vp_trial *trial, const vp_trial_way *way, vp_filter *filter,
                       const vp_region *region, vp_outcome *outcome)
{
    vp_status status = set_up(trial, way);
    if (status != VP_OK) return status;
    vp_info info = region ? vp_info_crop(&filter->info, region) : filter->info;
    vp_image *image = outcome->image = vp_image_new(&info);
    if (!image) return VP_ERR_MEMORY;
    if (region)
        status = fetch_region(filter, region, image, region->index);
    else if (way->in_blocks)
        status = fetch_blocks(filter, image);
    else
        status = vp_output_into(filter, image);
    return status == VP_OK ? collect_numbers(trial, outcome) : status;
}

void vp_outcome_free(vp_outcome *outcome)
{
    vp_image_release(outcome->image);
    free(outcome->numbers);
}

size_t vp_outcome_numbers_alike(const vp_outcome *found, const vp_outcome *expected, double share,
                                double peak)
{
    size_t i = 0;
    for (; i < found->number_count && i < expected->number_count; i++) {
        double value = expected->numbers[i].number.value;
        double scale = isfinite(value) ? fmax(fabs(value), peak) : 0;
        if (vp_values_differ(found->numbers[i].number.value, value,
                             share > 0 ? share * scale : VP_SAME_BITS))
            break;
    }
    return i;
}

/* Times one filter on one device, for `voxpipe bench`. */
#include "trial.h"

#include "command.h"
#include "progress.h"

#include <stdio.h>
#include <string.h>

enum { MOST_RUNS = 20, LEAST_RUNS = 2, ENOUGH_MS = 250 };

static const char *const input_names[TRIAL_INPUTS] = {"a", "b", "kernel", "labels"};

bool trial_suits(const vp_filter_class *filter)
{
    return !(filter->flags & (VP_FILTER_SOURCE | VP_FILTER_WRITER)) &&
           strcmp(filter->name, "kernel") != 0;
}

const char *trial_settings(const vp_filter_class *filter)
{
    return filter->example ? filter->example : "";
}

/* These refuse an input that is not whole numbers. */
static const char *first_input(const vp_filter_class *filter)
{
    const bool labels =
        strcmp(filter->name, "measure") == 0 || strcmp(filter->name, "relabel") == 0;
    return input_names[labels ? 3 : 0];
}

static vp_status take_output(vp_filter *filter, vp_image **image)
{
    vp_status status = vp_update(filter);
    if (status == VP_OK) *image = vp_image_retain(vp_output(filter));
    return status;
}

vp_status trial_make_inputs(const char *size, vp_image *inputs[TRIAL_INPUTS])
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *phantom = vp_filter_new(pipeline, "phantom"), *noisy = vp_noise(phantom, 0.05);
    vp_set(phantom, "size", size);
    vp_status status = take_output(noisy, &inputs[0]);
    vp_set_number(noisy, "seed", 1);
    if (status == VP_OK) status = take_output(noisy, &inputs[1]);
    if (status == VP_OK) {
        int64_t depth = vp_image_info(inputs[0])->size[2] > 1 ? 3 : 1;
        status = take_output(vp_noise(vp_constant(pipeline, 3, 3, depth, 1), 0.1), &inputs[2]);
    }
    if (status == VP_OK) {
        /* Cubes of 12 pixels a side, 16 apart. */
        vp_filter *cubes = vp_expr(noisy, "x % 16 < 12 && y % 16 < 12 && z % 16 < 12 ? "
                                          "1 + floor(x / 16) + 64 * floor(y / 16) + "
                                          "4096 * floor(z / 16) : 0");
        vp_set(cubes, "type", "u32");
        status = take_output(cubes, &inputs[3]);
    }
    vp_pipeline_free(pipeline);
    return status;
}

static double bytes_of(const vp_info *info)
{
    double bytes = (double)vp_type_size(info->type) * info->components;
    for (int axis = 0; axis < 4; axis++) bytes *= (double)info->size[axis];
    return bytes;
}

static double bytes_moved(vp_filter *step, const vp_filter_class *filter)
{
    double bytes = filter->output == VP_OUTPUT_INPUT ? 0 : bytes_of(vp_image_info(vp_output(step)));
    for (int input = 0; input < VP_MAX_INPUTS; input++) {
        const vp_info *info = vp_filter_input_info(step, input);
        if (info) bytes += bytes_of(info);
    }
    return bytes;
}

/* Rewiring makes the step run again, and leaves its inputs where they are. */
static vp_status run_again(vp_pipeline *pipeline, vp_filter *step, const char *input, double *ms)
{
    vp_set_input(step, "input", vp_find(pipeline, input_names[1]));
    vp_set_input(step, "input", vp_find(pipeline, input));
    int64_t before = vp_filter_counter(step, "nanoseconds");
    vp_status status = vp_update(step);
    *ms = (double)(vp_filter_counter(step, "nanoseconds") - before) / 1e6;
    return status;
}

vp_status trial_time(const vp_filter_class *filter, vp_image *const inputs[TRIAL_INPUTS],
                     trial *result)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    for (int i = 0; i < TRIAL_INPUTS; i++)
        vp_set(vp_input(pipeline, inputs[i]), "name", input_names[i]);
    char text[256];
    snprintf(text, sizeof text, "@%s ! %s %s", first_input(filter), filter->name,
             trial_settings(filter));
    vp_filter *step = vp_parse(pipeline, text);
    /* The first update compiles, and fills the pools. */
    vp_status status = vp_update(step);

    result->ms = INFINITY;
    double end_ms = clock_ms() + ENOUGH_MS;
    for (int run = 0; run < MOST_RUNS && status == VP_OK; run++) {
        if (run >= LEAST_RUNS && clock_ms() > end_ms) break;
        double ms;
        status = run_again(pipeline, step, first_input(filter), &ms);
        result->ms = fmin(result->ms, ms);
    }
    if (status == VP_OK) result->bytes = bytes_moved(step, filter);
    vp_pipeline_free(pipeline);
    return status;
}

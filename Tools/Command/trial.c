/* Times one filter on one device, for `voxpipe bench`. */
#include "trial.h"

#include "command.h"
#include "progress.h"

#include <stdio.h>
#include <string.h>

enum { MOST_RUNS = 20, ENOUGH_MS = 100 };
enum { PHANTOM, TWIN, KERNEL, LABELS, FIELD };

static const char *const input_names[TRIAL_INPUTS] = {"a", "b", "kernel", "labels", "field"};

/* The filters that refuse the phantom, or whose example would take long. */
static const struct exception {
    const char *filter;
    int input;
    const char *settings;
} exceptions[] = {
    {"measure", LABELS},
    {"relabel", LABELS},
    {"jacobian", FIELD},
    {"demons", PHANTOM, "fixed=@b iterations=2"},
    {"level_set", PHANTOM, "feature=@b method=chan_vese iterations=2"},
};

static struct exception exception_for(const vp_filter_class *filter)
{
    for (size_t i = 0; i < COUNT(exceptions); i++)
        if (strcmp(filter->name, exceptions[i].filter) == 0) return exceptions[i];
    return (struct exception){filter->name, PHANTOM};
}

bool trial_suits(const vp_filter_class *filter)
{
    return !(filter->flags & (VP_FILTER_SOURCE | VP_FILTER_WRITER)) &&
           strcmp(filter->name, "kernel") != 0;
}

const char *trial_settings(const vp_filter_class *filter)
{
    const char *own = exception_for(filter).settings;
    return own ? own : filter->example ? filter->example : "";
}

static vp_status take_output(vp_filter *filter, vp_image **image)
{
    vp_status status = vp_update(filter);
    if (status == VP_OK) *image = vp_image_retain(vp_output(filter));
    return status;
}

vp_status trial_make_inputs(const char *size, const char *type, vp_image *inputs[TRIAL_INPUTS])
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_filter *phantom = vp_filter_new(pipeline, "phantom"), *noisy = vp_noise(phantom, 0.05);
    vp_filter *typed = vp_multiply_value(noisy, *type == 'f' ? 1 : 100);
    vp_set(phantom, "size", size);
    vp_set(typed, "type", type);
    vp_status status = take_output(typed, &inputs[PHANTOM]);
    vp_set_number(noisy, "seed", 1);
    if (status == VP_OK) status = take_output(typed, &inputs[TWIN]);
    if (status == VP_OK) {
        int64_t depth = vp_image_info(inputs[PHANTOM])->size[2] > 1 ? 3 : 1;
        status = take_output(vp_noise(vp_constant(pipeline, 3, 3, depth, 1), 0.1), &inputs[KERNEL]);
    }
    if (status == VP_OK) {
        /* Cubes of 12 pixels a side, 16 apart. */
        vp_filter *cubes = vp_expr(noisy, "x % 16 < 12 && y % 16 < 12 && z % 16 < 12 ? "
                                          "1 + floor(x / 16) + 64 * floor(y / 16) + "
                                          "4096 * floor(z / 16) : 0");
        vp_set(cubes, "type", "u32");
        status = take_output(cubes, &inputs[LABELS]);
    }
    if (status == VP_OK) {
        vp_filter *field = vp_compose(noisy, noisy);
        vp_set_inputs(field, "with", (vp_filter *[]){noisy, noisy}, 2);
        status = take_output(field, &inputs[FIELD]);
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
    vp_set_input(step, "input", vp_find(pipeline, input_names[TWIN]));
    vp_set_input(step, "input", vp_find(pipeline, input));
    double start_ms = clock_ms();
    vp_status status = vp_update(step);
    *ms = clock_ms() - start_ms;
    return status;
}

vp_status trial_time(const vp_filter_class *filter, vp_image *const inputs[TRIAL_INPUTS],
                     trial *result)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    for (int i = 0; i < TRIAL_INPUTS; i++)
        vp_set(vp_input(pipeline, inputs[i]), "name", input_names[i]);
    const char *input = input_names[exception_for(filter).input];
    char text[256];
    snprintf(text, sizeof text, "@%s ! %s %s", input, filter->name, trial_settings(filter));
    vp_filter *step = vp_parse(pipeline, text);
    /* The first update compiles, and fills the pools. */
    vp_status status = vp_update(step);

    result->ms = INFINITY;
    double end_ms = clock_ms() + ENOUGH_MS;
    for (int run = 0; run < MOST_RUNS && status == VP_OK; run++) {
        if (run > 0 && clock_ms() > end_ms) break;
        double ms;
        status = run_again(pipeline, step, input, &ms);
        result->ms = fmin(result->ms, ms);
    }
    if (status == VP_OK) result->bytes = bytes_moved(step, filter);
    vp_pipeline_free(pipeline);
    return status;
}

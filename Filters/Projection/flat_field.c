/* From counts to transmission. Its parts average the flats and the darks, mark the dead pixels with
 * NaN, divide, and fill in whatever is not finite. */
#include "Core/builtin.h"
#include "Core/pipeline.h"
#include "arithmetic.kernels.h"
#include "projection.kernels.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { FLAT = 1, DARK = 2 };

/* ---- Each slice less the dark, and over the response if there is one ---- */

static const vp_parameter scale_parameters[] = {
    {"dark", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_OWN_GRID},
    {"response", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_OWN_GRID},
    {0},
};

static vp_status inform_scale(vp_filter *filter, vp_outline *outline)
{
    filter->repeats_slices = true;
    outline->cost = 8;
    return VP_OK;
}

static void request_scale(const vp_filter *filter, int input, const vp_region *region,
                          vp_region *needed)
{
    (void)filter;
    if (input > 0)
        *needed = (vp_region){{region->index[0], region->index[1]},
                              {region->size[0], region->size[1], 1, 1}};
}

static vp_status generate_scale(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(job, vp_has(filter, "response") ? &(vp_launch){VP_LAUNCH(transmission)}
                                                        : &(vp_launch){VP_LAUNCH(subtract)});
}

static const vp_filter_class scale_class = {
    VP_FILTER_CLASS,
    .name = "flat_field_scale",
    .summary = "Takes off the dark, and divides by the response",
    .parameters = scale_parameters,
    .inform = inform_scale,
    .request = request_scale,
    .generate = generate_scale,
};

/* ---- Within 3x3 pixels ---- */

static vp_status inform_square(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->radius[0] = outline->radius[1] = 1;
    outline->cost = 50;
    return VP_OK;
}

/* Where there is no beam, noise makes only half of the differences negative. */
static bool is_negative(const vp_view *difference)
{
    const int64_t *index = difference->region.index, *size = difference->region.size;
    const int64_t samples = size[0] * difference->components;
    int64_t negative = 0;
    for (int64_t y = index[1]; y < index[1] + size[1]; y++) {
        const double *row = vp_view_at(difference, index[0], y, 0, 0);
        for (int64_t i = 0; i < samples; i++) negative += row[i] < 0;
    }
    return negative >= 64 && 10 * negative > 9 * samples * size[1];
}

static vp_status generate_response(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    vp_view difference;
    vp_status status = vp_job_input(job, 0, VP_F64, &difference);
    if (status != VP_OK) return status;
    atomic_bool *has_warned = vp_filter_state(filter);
    if (is_negative(&difference) && !atomic_exchange(has_warned, true))
        vp_warn(filter, "the flat is darker than the dark nearly everywhere; are they swapped?");
    return vp_run_stencil(job, &(vp_launch){VP_LAUNCH(live_response)});
}

static const vp_filter_class response_class = {
    VP_FILTER_CLASS,
    .name = "flat_field_response",
    .summary = "Marks the dead pixels",
    .state_size = sizeof(atomic_bool),
    .inform = inform_square,
    .generate = generate_response,
};

static vp_status generate_fill(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_stencil(job, &(vp_launch){VP_LAUNCH(fill_gaps)});
}

static const vp_filter_class fill_class = {
    VP_FILTER_CLASS,
    .name = "flat_field_fill",
    .summary = "Fills in what is not finite from its neighbours",
    .inform = inform_square,
    .generate = generate_fill,
};

/* ---- The whole ---- */

static vp_status check_frames(const vp_info *input, const vp_info *frames, const char *name)
{
    if (!frames) return VP_OK;
    if (frames->size[0] != input->size[0] || frames->size[1] != input->size[1])
        return vp_fail(VP_ERR_ARGUMENT,
                       "the projections have a size of %" PRId64 "x%" PRId64
                       " pixels, but '%s' has %" PRId64 "x%" PRId64 ": crop or bin them alike",
                       input->size[0], input->size[1], name, frames->size[0], frames->size[1]);
    if (frames->components != input->components)
        return vp_fail(VP_ERR_ARGUMENT, "'%s' has %d components, but the projections have %d", name,
                       frames->components, input->components);
    return VP_OK;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_status status =
        check_frames(outline->info, vp_filter_input_info(filter, FLAT), "flat");
    return status != VP_OK
               ? status
               : check_frames(outline->info, vp_filter_input_info(filter, DARK), "dark");
}

/* For the work on flats and darks, which is too little to repay an upload and a compilation. */
static vp_filter *on_cpu_in_double(vp_filter *part)
{
    vp_set(part, "device", "cpu");
    vp_set(part, "type", "f64");
    return part;
}

static vp_filter *mean_frame(const vp_filter *filter, int input)
{
    const vp_info *info = vp_filter_input_info(filter, input);
    vp_filter *mean = vp_filter_input(filter, input);
    for (int axis = 2; axis < 4 && info; axis++)
        if (info->size[axis] > 1)
            mean = on_cpu_in_double(vp_collapse(mean, axis == 2 ? "z" : "t", "mean"));
    return mean;
}

/* A kept result is made once for all the rows that an update needs, however that is tiled. */
static vp_filter *kept(vp_filter *part)
{
    vp_set(part, "device", "cpu");
    vp_set(part, "keep", "true");
    return vp_part_real(part);
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *flat = mean_frame(filter, FLAT), *dark = mean_frame(filter, DARK);
    vp_filter *difference = on_cpu_in_double(vp_part_new(filter, &scale_class, flat));
    vp_filter *ratio = vp_part_real(vp_part_new(filter, &scale_class, vp_filter_input(filter, 0)));
    vp_set_input(ratio, "response", kept(vp_part_new(filter, &response_class, difference)));
    if (vp_has(filter, "dark")) {
        vp_set_input(difference, "dark", dark);
        vp_set_input(ratio, "dark", kept(vp_builtin_after(dark, "cast")));
    }
    return vp_part_new(filter, &fill_class, ratio);
}

static const vp_parameter parameters[] = {
    {"flat", VP_PARAMETER_INPUT, NULL, "one or more frames of the beam without the object",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID},
    {"dark", VP_PARAMETER_INPUT, NULL, "one or more frames without the beam; by default 0",
     VP_PARAMETER_OWN_GRID},
    {0},
};

const vp_filter_class vp_flat_field_class = {
    VP_FILTER_CLASS,
    .name = "flat_field",
    .summary = "Turns counts into transmission: (input - dark) / (flat - dark)",
    .help =
        "The frames of flat and of dark are averaged, on the CPU; they must have the "
        "projections' columns and rows. A pixel is dead if flat - dark is not a positive finite "
        "number, or is under a sixteenth of that of three of its eight neighbours. Dead pixels, "
        "and results that are not finite, take the mean of the sound neighbours in their "
        "projection, or 1 if there is none. So the result is always finite. Counts at or under "
        "the dark give 0 or less, which minus_log guards against.",
    .example = "flat=@b",
    .parameters = parameters,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_flat_field(vp_filter *input, vp_filter *flat)
{
    vp_filter *filter = vp_builtin_after(input, "flat_field");
    vp_set_input(filter, "flat", flat);
    return vp_filter_checked(filter);
}

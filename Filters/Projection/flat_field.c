/* From counts to transmission. Its parts average the flats and the darks, mark the dead pixels with
 * NaN, divide, and fill in whatever is not finite. */
#include "flat_field.h"

#include "Core/builtin.h"

#include <inttypes.h>

enum { FLAT = 1, DARK = 2 };
/* More frames are not worth an upload, or a place in memory all at once. */
enum { FEW_FRAMES = 8 };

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

static bool has_many_frames(const vp_filter *filter, int input)
{
    const vp_info *info = vp_filter_input_info(filter, input);
    return info && info->size[2] * info->size[3] > FEW_FRAMES;
}

static vp_filter *few_frames(const vp_filter *filter, int input)
{
    vp_filter *mean = vp_filter_input(filter, input);
    for (int axis = 2; axis < 4 && has_many_frames(filter, input); axis++) {
        if (vp_filter_input_info(filter, input)->size[axis] == 1) continue;
        mean = vp_collapse(mean, axis == 2 ? "z" : "t", "mean");
        vp_set(mean, "device", "cpu");
        vp_set(mean, "type", "f64");
    }
    return mean;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *flat = few_frames(filter, FLAT), *dark = few_frames(filter, DARK);
    vp_filter *calibration = vp_part_real(vp_part_new(filter, &vp_calibration_class, flat));
    if (vp_has(filter, "dark")) vp_set_input(calibration, "dark", dark);
    if (has_many_frames(filter, FLAT) || has_many_frames(filter, DARK))
        vp_set(calibration, "device", "cpu");
    /* A kept result is made once for all the rows that an update needs, however that is tiled. */
    vp_set(calibration, "keep", "true");
    vp_filter *last = vp_part_new(filter, &vp_transmission_class, vp_filter_input(filter, 0));
    vp_set_input(last, "calibration", calibration);
    return last;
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
        "The frames of flat and of dark are averaged; they must have the "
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

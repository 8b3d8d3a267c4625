/* Says that the same pixels lie elsewhere. */
#include "Core/builtin.h"
#include "Core/geometry.h"

#include <float.h>
#include <string.h>

static const vp_parameter parameters[] = {
    {"like", VP_PARAMETER_INPUT, NULL,
     "an image of the same size, whose geometry and unit to take; its pixels are not read",
     VP_PARAMETER_OWN_GRID | VP_PARAMETER_OWN_COMPONENTS},
    {"spacing", VP_PARAMETER_LENGTH, NULL,
     "between pixels; a suffix sets the unit if there is none", VP_PARAMETER_ABOVE_MIN, 0, DBL_MAX},
    {"origin", VP_PARAMETER_NUMBER, NULL, "the first pixel's centre, in LPS and the result's unit",
     VP_PARAMETER_PER_AXIS},
    {"direction", VP_PARAMETER_NUMBER, NULL,
     "nine numbers, row by row, as `voxpipe info` gives them", VP_PARAMETER_LIST},
    {0},
};

static vp_status take_from(const vp_info *like, vp_info *info)
{
    if (memcmp(like->size, info->size, 3 * sizeof *info->size) != 0)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the input is %s, but 'like' is %s; `resample` gives another size",
                       vp_size_text(info->size).text, vp_size_text(like->size).text);
    const size_t axes = like->size[3] == info->size[3] ? 4 : 3;
    memcpy(info->spacing, like->spacing, axes * sizeof *info->spacing);
    memcpy(info->origin, like->origin, axes * sizeof *info->origin);
    memcpy(info->direction, like->direction, sizeof info->direction);
    info->unit = like->unit;
    return VP_OK;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_info *info = outline->info;
    const vp_info *like = vp_filter_input_info(filter, 1);
    vp_status status = like ? take_from(like, info) : VP_OK;
    if (status == VP_OK && vp_has(filter, "spacing"))
        status = vp_get_spacing(filter, "spacing", info);
    if (status != VP_OK) return status;

    size_t given = vp_get_numbers(filter, "origin", info->origin, 3);
    if (given > 3)
        return vp_fail(VP_ERR_ARGUMENT, "origin=%s has %zu values: give one, x,y or x,y,z",
                       vp_get_text(filter, "origin"), given);
    if (given == 1) info->origin[1] = info->origin[2] = info->origin[0];
    given = vp_get_numbers(filter, "direction", info->direction, 9);
    if (given != 0 && given != 9)
        return vp_fail(VP_ERR_ARGUMENT, "direction=%s has %zu values, but needs 9",
                       vp_get_text(filter, "direction"), given);
    *(vp_info *)vp_filter_state(filter) = *info;
    return VP_OK;
}

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    *outline->info = *(const vp_info *)vp_filter_state(vp_filter_whole(part));
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)part, (void)region;
    return vp_run_point(job, NULL);
}

/* It lacks the input `like`, so nothing asks for those pixels. */
static const vp_filter_class copy_class = {
    VP_FILTER_CLASS,
    .name = "change_geometry",
    .summary = "Copies pixels to the whole's grid",
    .output = VP_OUTPUT_SAME_TYPE,
    .inform = inform_part,
    .generate = generate,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_part_new(filter, &copy_class, vp_filter_input(filter, 0));
}

const vp_filter_class vp_change_geometry_class = {
    VP_FILTER_CLASS,
    .name = "change_geometry",
    .summary = "Gives the same pixels another spacing, origin or direction",
    .example = "origin=0",
    .help =
        "Nothing is interpolated. It starts from the geometry of like, or else the input's, "
        "and then replaces what is given. Use it to correct a file's geometry, or to compare two "
        "images pixel by pixel.",
    .itk_name = "ChangeInformation",
    .parameters = parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(vp_info),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_change_geometry(vp_filter *input)
{
    return vp_builtin_after(input, "change_geometry");
}

/* Warnings of the mistakes that would give a plausible but wrong volume. */
#include "scan.h"

#include "Filters/origin.h"

static bool is_one_of(const vp_filter *step, const char *const kinds[])
{
    while (step && *kinds && !vp_origin_is(step, *kinds)) kinds++;
    return step && *kinds;
}

static bool is_transmission(const vp_filter *step)
{
    static const char *const keep[] = {
        "remove_outliers", "remove_stripes", "find_center", "crop", "bin", "write", NULL};
    static const char *const make[] = {"flat_field", "paganin", NULL};
    while (is_one_of(step, keep)) step = vp_filter_input(step, 0);
    return is_one_of(step, make);
}

static bool may_be_counts(const vp_info *info)
{
    return info->type == VP_U8 || info->type == VP_U16 || info->type == VP_U32;
}

void vp_ct_warn_of_pixel(const vp_filter *filter, const vp_info *stack)
{
    if (stack->unit == VP_UNIT_NONE && !vp_has(filter, "pixel"))
        vp_warn(filter, "the image has no unit, so its pixel is taken as %g mm; give pixel",
                stack->spacing[0]);
}

void vp_ct_warn_of_input(const vp_filter *filter)
{
    const vp_info *input = vp_filter_input_info(filter, 0);
    /* Reading a cone's scan has warned of this already. */
    if (vp_get_number(filter, "geometry") != 1 && !vp_has(filter, "vectors"))
        vp_ct_warn_of_pixel(filter, input);
    const vp_filter *origin = vp_filter_input(filter, 0);
    if (vp_origin_is(origin, "minus_log") && may_be_counts(vp_filter_input_info(origin, 0)))
        vp_warn(filter,
                "minus_log was given integers; if they are counts, put flat_field before it");
    if (may_be_counts(input))
        vp_warn(filter, "the input is %s; if it holds counts, put flat_field and minus_log first",
                vp_type_name(input->type));
    if (is_transmission(origin))
        vp_warn(filter, "the input is transmission, and not attenuation: put minus_log first");
}

void vp_ct_warn_of_offset(const vp_filter *filter, const vp_ct_scan *scan, double center)
{
    if (fabs(center - scan->center) > (double)scan->columns / 10 && !vp_has(filter, "size"))
        vp_warn(
            filter,
            "the detector is offset, so the volume is too small for what it sees: give size, or "
            "center=%.2f",
            center);
}

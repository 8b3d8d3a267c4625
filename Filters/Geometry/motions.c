/* Follows a step's image and its transform back to the steps that moved and found them. */
#include "motions.h"

#include "Filters/origin.h"

/* The nearest step before the filter that has moved its first input, if any. */
static const vp_filter *mover_before(const vp_filter *filter)
{
    const vp_filter *step = vp_origin(filter, 0);
    while (
        step && !vp_origin_is(step, "register") &&
        !(vp_origin_is(step, "resample") && (vp_has(step, "transform") || vp_has(step, "field"))))
        step = vp_origin(step, 0);
    return step;
}

static bool has_applied(const vp_filter *mover, const vp_filter *finder)
{
    if (mover == finder) return true;
    if (vp_origin_is(mover, "resample") && vp_get_number(mover, "invert") != 0) return false;
    return mover->transform_source == finder;
}

void vp_check_motions(const vp_filter *filter, int field)
{
    const vp_filter *finder = filter->transform_source;
    const vp_filter *demons = field ? vp_origin(filter, field) : NULL;
    if (!vp_origin_is(demons, "demons")) demons = NULL;
    if (filter->whole || !(finder || demons)) return;
    const vp_filter *mover = mover_before(filter);
    if (finder && mover && has_applied(mover, finder))
        vp_warn(filter,
                "its input has been moved by this transform already, so that counts twice; "
                "start from the original image, as in '! @moving ! %s'",
                filter->descriptor->name);
    else if (finder && demons && demons->transform_source == finder)
        vp_warn(filter, "the field of demons includes its initial, so this transform counts twice; "
                        "give field= alone");
    else if (!mover && !(demons && vp_has(filter, "transform")) &&
             vp_origin_is(mover_before(demons ? demons : finder), "register"))
        vp_warn(filter,
                "the %s was found for an image that register had moved already, and lacks that "
                "motion; give each stage the original image, and the stage before as initial=",
                demons ? "field" : "transform");
}

/* The image on another grid: which grid that is, and the transform that leads from it to the input.
 */
#include "axes.h"
#include "motions.h"
#include "warp.h"

#include "Core/builtin.h"
#include "Core/geometry.h"

#include <float.h>

static const vp_parameter parameters[] = {
    {"spacing", VP_PARAMETER_LENGTH, NULL, "the new spacing; 0.5px halves it",
     VP_PARAMETER_ABOVE_MIN, 0, DBL_MAX},
    {"size", VP_PARAMETER_INTEGER, NULL, "the new size in pixels", VP_PARAMETER_PER_AXIS, 1,
     VP_FARTHEST - 1},
    {"like", VP_PARAMETER_INPUT, NULL, "an image whose grid to take; its pixels are not read",
     VP_PARAMETER_OWN_GRID},
    {"transform", VP_PARAMETER_TRANSFORM, NULL, "what takes the result's points to the input's"},
    {"invert", VP_PARAMETER_BOOLEAN, "false", "use the transform's inverse"},
    {"field", VP_PARAMETER_INPUT, NULL, "physical displacements in LPS, added before the transform",
     VP_PARAMETER_OWN_GRID},
    {"interpolation", VP_PARAMETER_CHOICE, "linear", "nearest keeps the type and suits labels",
     .choices = "linear|nearest|cubic"},
    {"outside", VP_PARAMETER_NUMBER, "0", "the value beyond the input's edges", 0, NAN, NAN},
    {0},
};

enum { LIKE = 1, FIELD = 2 };
enum { OF_IMAGE, OF_FIELD };

typedef struct state {
    vp_warp warps[2]; /* the field's takes it to the result's grid, if `moves_field` */
    bool moves_field;
} state;

/* Gives a grid the parameters' spacing or size, or both, and keeps its centre and direction. */
static vp_status redivide(const vp_filter *filter, vp_info *grid)
{
    const vp_info old = *grid;
    const bool spaced = vp_has(filter, "spacing");
    int64_t size[4] = {0};
    vp_status status = vp_axes_get_list(filter, "size", old.size, size);
    /* The first refuses a physical length for an image that has no unit. */
    if (status == VP_OK && spaced) status = vp_get_axes(filter, "spacing", (double[3]){0});
    if (status == VP_OK && spaced) status = vp_get_spacing(filter, "spacing", grid);
    if (status != VP_OK) return status;
    if (size[3])
        return vp_fail(VP_ERR_ARGUMENT, "size=%s has a fourth value, but time is not resampled",
                       vp_get_text(filter, "size"));
    for (int axis = 0; axis < 3; axis++) {
        const double extent = (double)old.size[axis] * old.spacing[axis];
        if (old.size[axis] == 1 && size[axis] <= 1) {
            grid->spacing[axis] = old.spacing[axis];
            continue;
        }
        if (!spaced && size[axis] && size[axis] != old.size[axis])
            grid->spacing[axis] = extent / (double)size[axis];
        const double pixels =
            size[axis] ? (double)size[axis] : fmax(1, round(extent / grid->spacing[axis]));
        if (!(pixels < VP_FARTHEST))
            return vp_fail(VP_ERR_ARGUMENT,
                           "spacing=%s would make %g pixels along %c, as the input's is %g%s",
                           vp_get_text(filter, "spacing"), pixels, "xyz"[axis], old.spacing[axis],
                           vp_unit_name(old.unit));
        grid->size[axis] = (int64_t)pixels;
        const double centre =
            (double)(old.size[axis] - 1) / 2 * (old.spacing[axis] / grid->spacing[axis]);
        vp_axes_move_origin(grid, axis, centre - (pixels - 1) / 2);
    }
    return VP_OK;
}

static vp_status choose_grid(const vp_filter *filter, vp_info *grid)
{
    const vp_info *like = vp_filter_input_info(filter, LIKE),
                  *field = vp_filter_input_info(filter, FIELD);
    const bool redivides = vp_has(filter, "spacing") || vp_has(filter, "size");
    if (like && redivides)
        return vp_fail(VP_ERR_ARGUMENT, "give like=, or spacing= and size=, but not both");
    *grid = like ? *like : field ? *field : *vp_filter_input_info(filter, 0);
    return redivides ? redivide(filter, grid) : VP_OK;
}

static vp_status get_transform(vp_filter *filter, vp_unit unit, vp_affine *transform)
{
    const bool inverts = vp_get_number(filter, "invert") != 0;
    if (inverts && !vp_has(filter, "transform"))
        return vp_fail(VP_ERR_ARGUMENT, "invert needs a transform=; it does not invert a field");
    const vp_status status = vp_affine_get(filter, "transform", unit, transform);
    if (status != VP_OK) return status;
    if (inverts && !vp_affine_invert(transform))
        return vp_fail(VP_ERR_ARGUMENT, "the transform \"%s\" is singular, so it has no inverse",
                       vp_get_text(filter, "transform"));
    return VP_OK;
}

static vp_status aim_field(state *own, const vp_info *field, const vp_info *input)
{
    if (field->components != 3 && (field->components != 2 || field->size[2] > 1))
        return vp_fail(VP_ERR_ARGUMENT,
                       "'field' has %d component%s, but must have 3, or 2 if it is one slice",
                       field->components, field->components > 1 ? "s" : "");
    if (field->size[3] != 1 && field->size[3] != input->size[3])
        return vp_fail(
            VP_ERR_ARGUMENT,
            "'field' is %s, but must have one time point or as many as the input, which is %s",
            vp_size_text(field->size).text, vp_size_text(input->size).text);
    vp_warp *warp = &own->warps[OF_FIELD];
    *warp = (vp_warp){own->warps[OF_IMAGE].grid, .method = VP_LINEAR};
    warp->grid.size[3] = field->size[3];
    own->moves_field = !vp_info_same_grid(&warp->grid, field);
    return own->moves_field ? vp_warp_aim(warp, field, VP_AFFINE_IDENTITY, VP_UNIT_NONE) : VP_OK;
}

/* `outside` is to be stored in the type that was asked for, which may hold more than the input's.
 */
static bool casts_first(const vp_filter *filter)
{
    return vp_get_number(filter, "interpolation") == VP_NEAREST && vp_filter_cast_type(filter) &&
           vp_get_number(filter, "outside") != 0;
}

static void check_spacing(const vp_filter *filter, const vp_info *input, const vp_info *result)
{
    double before = 1, after = 1;
    for (int axis = 0; axis < 3; axis++) {
        before *= (double)input->size[axis];
        after *= (double)result->size[axis];
    }
    if (vp_has(filter, "spacing") && !vp_has(filter, "size") &&
        ((after == 1 && before > 1) || after > 1e6 * before))
        vp_warn(filter,
                "spacing=%s makes the size %s, as the input's spacing is %g,%g,%g%s; is the unit "
                "right?",
                vp_get_text(filter, "spacing"), vp_size_text(result->size).text, input->spacing[0],
                input->spacing[1], input->spacing[2], vp_unit_name(input->unit));
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    vp_warp *warp = &own->warps[OF_IMAGE];
    const vp_info *input = vp_filter_input_info(filter, 0),
                  *field = vp_filter_input_info(filter, FIELD);
    vp_affine transform;
    warp->method = (int)vp_get_number(filter, "interpolation");
    warp->outside = vp_get_number(filter, "outside");
    vp_status status = choose_grid(filter, &warp->grid);
    if (status == VP_OK) status = get_transform(filter, warp->grid.unit, &transform);
    if (status == VP_OK && field) status = aim_field(own, field, input);
    if (status == VP_OK)
        status = vp_warp_aim(warp, input, transform, field ? field->unit : VP_UNIT_NONE);
    if (status != VP_OK) return status;
    vp_warp_regrid(warp, outline->info);
    if (warp->method == VP_NEAREST)
        outline->info->type = casts_first(filter) ? vp_filter_cast_type(filter) : input->type;
    check_spacing(filter, input, outline->info);
    if (vp_get_number(filter, "invert") == 0) vp_check_motions(filter, FIELD);
    if (!field && !vp_warp_may_overlap(warp, input))
        vp_warn(filter, "the whole result lies outside the input:\n  input: %s\n  result: %s",
                vp_grid_text(input).text, vp_grid_text(outline->info).text);
    return VP_OK;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    const state *own = vp_filter_state(filter);
    vp_filter *field = vp_filter_input(filter, FIELD);
    if (own->moves_field && !(field = vp_warp_parts(filter, OF_FIELD, field, NULL))) return NULL;
    vp_filter *input = vp_filter_input(filter, 0);
    if (casts_first(filter)) input = vp_cast(input, vp_filter_cast_type(filter));
    return input ? vp_warp_parts(filter, OF_IMAGE, input, field) : NULL;
}

const vp_filter_class vp_resample_class = {
    VP_FILTER_CLASS,
    .name = "resample",
    .summary = "Interpolates the image on another grid, through a transform or a field",
    .help =
        "Point p of the result samples the input at transform(p + field(p)), in physical space. "
        "The grid is that of like, else the field's, else the input's. spacing or size alone "
        "keeps its extent, and both keep its centre. The input reaches half a pixel beyond its "
        "outer pixels' centres. Nothing is smoothed, so shrink noisy images with bin or after "
        "gaussian. A NaN or an infinity spoils the results in which it has weight: those less "
        "than 1 pixel away for linear, and 12 for cubic (22 in double). Where the field is not "
        "finite, the result is outside.",
    .itk_name = "Resample, Warp",
    .itk_difference =
        "Positions are rounded to 2^-28 pixel, so that one halfway between two pixels "
        "always takes the upper as its nearest; in ITK, rounding errors decide. The "
        "B-spline's prefilter is cut off at 10 pixels (20 in double), so that it "
        "streams and one NaN does not spoil the whole image. Units of length are "
        "converted, and a 2D transform on a volume acts on each slice.",
    .example = "spacing=0.8px",
    .result = "an image of the input's type for nearest; otherwise f32, or f64 if the input is",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_resample(vp_filter *input)
{
    return vp_filter_checked(vp_builtin_after(input, "resample"));
}

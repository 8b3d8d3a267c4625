/* register: a part that finds the transform, one that saves it, and a resampling by it. */
#include "solver.h"

#include "Core/builtin.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"
#include "Core/vector.h"
#include "Filters/Geometry/motions.h"
#include "Filters/Geometry/position.h"

static const vp_parameter parameters[] = {
    {"fixed", VP_PARAMETER_INPUT, NULL, "the image to align the input with",
     VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID},
    {"model", VP_PARAMETER_CHOICE, "rigid", "the kind of motion",
     .choices = "rigid|affine|translation"},
    {"metric", VP_PARAMETER_CHOICE, "mi",
     "mutual information suits any contrasts, ncc those that are linearly related, and mse equal "
     "ones",
     .choices = "mi|ncc|mse"},
    {"initial", VP_PARAMETER_TRANSFORM, NULL,
     "where to start, in place of a search; the result includes it"},
    {"mask", VP_PARAMETER_INPUT, NULL, "the pixels of fixed that count, on its grid",
     VP_PARAMETER_OWN_GRID},
    {"moving_mask", VP_PARAMETER_INPUT, NULL, "the pixels of the input that count"},
    {"levels", VP_PARAMETER_INTEGER, NULL,
     "the most resolutions to go through; by default, all that have enough pixels", 0, 1,
     VP_REG_MOST_STAGES},
    {"iterations", VP_PARAMETER_INTEGER, "100", "the most steps at each level", 0, 1, 100000},
    {"samples", VP_PARAMETER_INTEGER, "65536",
     "the most points to compare at the finest level; more help with heavy noise", 0, 2048,
     VP_REG_MOST_SAMPLES},
    {"save", VP_PARAMETER_TEXT, NULL, "an ITK .tfm file to write the transform to"},
    {"interpolation", VP_PARAMETER_CHOICE, "linear", "for the result, as in resample",
     .choices = "linear|nearest|cubic"},
    {"outside", VP_PARAMETER_NUMBER, "0", "the result's value beyond the input's edges", 0, NAN,
     NAN},
    {0},
};

enum { MOVING, FIXED, MASK, MOVING_MASK };
/* Samples' places are floats, which must hold a small part of a pixel. */
enum { LONGEST = 1 << 18 };
/* Below these, a result is doubtful: nats for a sample, and a share of the smaller image. */
static const double LEAST_INFORMATION = 0.03, LEAST_OVERLAP = 0.1;

typedef struct state {
    vp_reg_task task;
    vp_reg_outcome outcome;
} state;

/* ---- Mistakes ---- */

static vp_status check_image(const vp_info *info, const char *name)
{
    static const char *const then =
        "then pass the whole through resample transform=@NAME.transform";
    const int64_t *size = info->size;
    if (size[3] > 1)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "%s has %lld time points; crop it to one or collapse them, and %s", name,
                       (long long)size[3], then);
    if (vp_reg_dimensions(info) < 2)
        return vp_fail(VP_ERR_ARGUMENT, "%s is %s, but must be 2D or 3D", name,
                       vp_size_text(size).text);
    if (size[0] > LONGEST || size[1] > LONGEST || size[2] > LONGEST ||
        size[0] * size[1] * size[2] > INT32_MAX)
        return vp_fail(
            VP_ERR_UNSUPPORTED,
            "%s is %s, over the limit of 2^31 pixels or 2^18 along an axis; bin it, and %s", name,
            vp_size_text(size).text, then);
    return VP_OK;
}

static vp_status check_masks(const vp_filter *filter)
{
    const vp_info *fixed = vp_filter_input_info(filter, FIXED);
    for (int input = MASK; input <= MOVING_MASK; input++) {
        const vp_info *mask = vp_filter_input_info(filter, input);
        if (mask && mask->components > 1)
            return vp_fail(VP_ERR_ARGUMENT, "'%s' has %d components, but must have 1",
                           input == MASK ? "mask" : "moving_mask", mask->components);
        if (mask && input == MASK && !vp_info_same_grid(fixed, mask))
            return vp_fail(VP_ERR_ARGUMENT,
                           "'fixed' and 'mask' are on different grids:\n  fixed: %s\n  mask: %s\n"
                           "a mask of the input is given as moving_mask",
                           vp_grid_text(fixed).text, vp_grid_text(mask).text);
    }
    return VP_OK;
}

/* Slices move only within their plane, so the start must lay one on the other. */
static vp_status check_planes(const vp_filter *filter, const vp_affine *initial)
{
    double axes[2][3][3];
    for (int input = MOVING; input <= FIXED; input++) {
        vp_reg_pyramid pyramid;
        const vp_status status =
            vp_reg_plan_pyramid(vp_filter_input_info(filter, input), VP_UNIT_NONE, &pyramid);
        if (status != VP_OK) return status;
        vp_reg_stage *stage = pyramid.stages;
        if (input == FIXED) stage->to_space = vp_affine_after(*initial, stage->to_space);
        vp_reg_frame(stage, axes[input]);
    }
    double across[3];
    vp_cross(axes[MOVING][2], axes[FIXED][2], across);
    if (vp_norm(across) < 1e-4) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT,
                   "the images are slices whose planes are %.3g degrees apart; give an 'initial' "
                   "that lays one on the other",
                   asin(fmin(1, vp_norm(across))) * 180 / M_PI);
}

static vp_status check_images(const vp_filter *filter)
{
    const vp_info *moving = vp_filter_input_info(filter, MOVING),
                  *fixed = vp_filter_input_info(filter, FIXED);
    vp_status status = check_image(moving, "the input");
    if (status == VP_OK) status = check_image(fixed, "'fixed'");
    if (status != VP_OK) return status;
    if (vp_reg_dimensions(moving) != vp_reg_dimensions(fixed))
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the input is %s and 'fixed' is %s, but both must be 2D or both 3D",
                       vp_size_text(moving->size).text, vp_size_text(fixed->size).text);
    return check_masks(filter);
}

/* ---- The part that finds the transform ---- */

static vp_status inform_solver(vp_filter *filter, vp_outline *outline)
{
    vp_affine initial;
    const vp_status status =
        vp_affine_get(filter, "initial", vp_filter_input_info(filter, FIXED)->unit, &initial);
    if (status != VP_OK) return status;
    vp_reg_task *task = &((state *)vp_filter_state(filter))->task;
    *task = (vp_reg_task){.inputs = {FIXED, MOVING},
                          .masks = {vp_has(filter, "mask") ? MASK : 0,
                                    vp_has(filter, "moving_mask") ? MOVING_MASK : 0},
                          .model = (vp_reg_model)vp_get_number(filter, "model"),
                          .metric = (vp_reg_metric)vp_get_number(filter, "metric"),
                          .levels = (int)fmin(vp_get_number(filter, "levels"), VP_REG_MOST_STAGES),
                          .iterations = (int)vp_get_number(filter, "iterations"),
                          .samples = (int)vp_get_number(filter, "samples"),
                          .searches = !vp_has(filter, "initial"),
                          .initial = initial};
    /* The pyramids, of which one that halves a single axis is the largest, and the samples. */
    filter->scratch_bytes = 48.0 * task->samples + (4 << 20);
    for (int input = MOVING; input <= FIXED; input++) {
        const int64_t *size = vp_filter_input_info(filter, input)->size;
        filter->scratch_bytes += 8.0 * (double)(size[0] * size[1] * size[2]);
    }
    outline->cost = 100;
    if (!vp_affine_invert((vp_affine[]){task->initial}))
        return vp_fail(VP_ERR_ARGUMENT, "the transform \"%s\" is singular",
                       vp_get_text(filter, "initial"));
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    state *own = vp_filter_state(filter);
    const bool is_flat = vp_reg_dimensions(vp_filter_input_info(filter, FIXED)) == 2;
    const vp_status status = is_flat ? check_planes(filter, &own->task.initial) : VP_OK;
    return status != VP_OK ? status : vp_reg_solve(job, filter, &own->task, &own->outcome);
}

/* Warns of a result that should not be trusted, and returns whether it has converged. */
static bool judge(const vp_filter *filter, const state *own)
{
    const vp_reg_outcome *outcome = &own->outcome;
    if (outcome->information < LEAST_INFORMATION)
        vp_warn(filter,
                "it has not converged on a match: the images have next to nothing in common "
                "under its transform%s",
                own->task.metric == VP_REG_MI ? "" : "; if their contrasts differ, use metric=mi");
    else if (!outcome->settled)
        vp_warn(filter,
                "it has not converged in %d iterations at the finest level; check the result, and "
                "allow more, or give an initial transform or a mask",
                own->task.iterations);
    if (outcome->smaller_overlap < LEAST_OVERLAP)
        vp_warn(filter, "only %.2g%% of the smaller image overlaps the other; check the result",
                100 * outcome->smaller_overlap);
    return outcome->settled && outcome->information >= LEAST_INFORMATION;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    if (pass == 0) return VP_OK;
    state *own = vp_filter_state(filter);
    const vp_reg_outcome *outcome = &own->outcome;
    double matrix[12];
    vp_affine_to_rows(outcome->transform, matrix);
    vp_status status = vp_filter_set_transform(filter, matrix);
    if (status == VP_OK) status = vp_filter_set_result(filter, "metric", outcome->metric);
    if (status == VP_OK) status = vp_filter_set_result(filter, "iterations", outcome->iterations);
    if (status == VP_OK) status = vp_filter_set_result(filter, "converged", judge(filter, own));
    if (status == VP_OK) status = vp_filter_set_result(filter, "overlap", outcome->overlap);
    return status;
}

static const vp_filter_class solver_class = {
    VP_FILTER_CLASS,
    .name = "register_search",
    .summary = "Finds the transform that aligns the input with fixed",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_GLOBAL | VP_FILTER_TRANSFORM,
    .state_size = sizeof(state),
    .inform = inform_solver,
    .generate = generate,
    .next_pass = next_pass,
};

/* ---- register ---- */

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    if (vp_get_number(filter, "interpolation") == VP_NEAREST)
        outline->info->type = vp_filter_input_info(filter, MOVING)->type;
    vp_check_motions(filter, 0);
    return check_images(filter);
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *moving = vp_filter_input(filter, MOVING);
    vp_filter *solver = vp_part_publish(
        vp_part_inherit(vp_part_new(filter, &solver_class, moving),
                        "fixed model metric initial mask moving_mask levels iterations samples"));
    vp_filter *last = vp_has(filter, "save") ? vp_reg_add_saver(filter, solver) : solver;
    vp_filter *result =
        vp_part_inherit(vp_builtin_after(last, "resample"), "interpolation outside");
    vp_set_input(result, "like", vp_filter_input(filter, FIXED));
    vp_set_input(result, "transform", solver);
    return result;
}

const vp_filter_class vp_register_class = {
    VP_FILTER_CLASS,
    .name = "register",
    .summary = "Aligns the input with fixed, and resamples it on that grid",
    .help =
        "The port transform, as @NAME.transform, takes points of fixed to the input's, in LPS and "
        "in fixed's unit. save writes it as an AffineTransform when the update ends. Grids, "
        "units and directions may differ. Both images are 3D, or both are slices in parallel "
        "planes; they have one time point and under 2^31 pixels, and must fit in memory with a "
        "copy of each in f32. Components are averaged, and values that are not finite are left "
        "out. Without initial, it starts from the centres of mass, from the images' own positions "
        "and from the middles of their views, tries turns and shifts around those, and keeps the "
        "best. So images that lie apart still align; under an initial that parts them, it fails. "
        "It also fails if an image is constant or a mask is empty. "
        "It measures metric, iterations, converged and overlap. The metric is that of the lightly "
        "smoothed images where they overlap: the mutual information in nats with 32 bins, the "
        "correlation, whose sign does not matter to the search, or the mean squared difference. "
        "overlap is the share of fixed, or of its mask, that falls in the input. converged is 0, "
        "with a warning, if the steps had not shrunk to 0.002 pixel or the images have nothing in "
        "common; 1 does not rule out a wrong local match. Where all edges are soft, mutual "
        "information can take a small change of scale for one of contrast, so give an affine model "
        "ncc if the contrasts allow it.",
    .itk_name = "ImageRegistrationMethod",
    .itk_difference =
        "Nothing needs tuning: the optimiser is quasi-Newton, and scales its own parameters. The "
        "samples are not random, and lie mostly near the edges of fixed, so every device and run "
        "gives the same bits. ITK's mutual information is the negative of this, and its "
        "correlation the negative square.",
    .example = "fixed=@b",
    .result = "an image of the input's type for nearest; otherwise f32, or f64 if the input is",
    .parameters = parameters,
    .flags = VP_FILTER_TRANSFORM,
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_register(vp_filter *moving, vp_filter *fixed)
{
    vp_filter *filter = vp_builtin_after(moving, "register");
    vp_set_input(filter, "fixed", fixed);
    return vp_filter_checked(filter);
}

/* Grey-scale morphology. Each filter is a chain of stages.
 *
 * ITK's safe border opens an image as if it went on for ever with a value that never wins the
 * erosion. So the erosion is also made for a radius beyond every side, and the dilation takes that
 * margin off. */
#include "Core/checked.h"
#include "Filters/Rank/keys.h"
#include "Filters/window.h"
#include "stage.h"
#include "tophat.kernels.h"

#include <voxpipe/opencl.h>

enum { MOST_STAGES = 4, MOST_CHORD_RADIUS = 1000 };

typedef struct state {
    vp_stage_plan element, stages[MOST_STAGES];
    int count;
} state;

/* ---- The parts ---- */

static const vp_stage_plan *stage_of(const vp_filter *part)
{
    return vp_filter_state(part);
}

static vp_status inform_stage(vp_filter *part, vp_outline *outline)
{
    const state *whole = vp_filter_state(vp_filter_whole(part));
    vp_stage_plan *stage = vp_filter_state(part);
    *stage = whole->stages[(int)vp_get_number(part, "stage")];
    const int *radius = stage->radius;
    for (int axis = 0; axis < 3; axis++) {
        outline->radius[axis] = radius[axis];
        outline->info->size[axis] -= 2 * (int64_t)vp_stage_shift(stage, axis);
    }
    double layers = stage->shape == VP_SHAPE_BALL ? radius[2] + 1 : 1;
    double rows = (2.0 * radius[0] + 1) * layers + 3.0 * radius[1] + 4.0 * radius[2] + 4;
    outline->cost =
        (vp_stage_is_separated(stage) ? 20 : rows) * (double)vp_type_size(outline->info->type) / 4;
    return VP_OK;
}

static void request(const vp_filter *part, int input, const vp_region *region, vp_region *needed)
{
    const vp_stage_plan *stage = stage_of(part);
    const int64_t *size = vp_filter_input_info(part, input)->size;
    *needed = *region;
    for (int axis = 0; axis < 3; axis++) {
        int64_t first = region->index[axis] + vp_stage_shift(stage, axis);
        needed->index[axis] = vp_most(0, first - stage->radius[axis]);
        needed->size[axis] =
            vp_least(size[axis], first + region->size[axis] + stage->radius[axis]) -
            needed->index[axis];
    }
}

static vp_status stage_on_host(vp_job *job, const vp_filter *part)
{
    const vp_stage_plan *stage = stage_of(part);
    vp_stage_plan own = *stage;
    own.is_turned = vp_keys_should_turn(vp_filter_input_info(part, 0));
    for (int axis = 0; axis < 2 && own.is_turned; axis++)
        own.radius[axis] = stage->radius[1 - axis];
    return (vp_stage_is_separated(stage) ? vp_stage_by_lines : vp_stage_by_chords)(job, &own);
}

static vp_status generate_stage(vp_job *job, const vp_filter *part, const vp_region *region)
{
    const vp_stage_plan *stage = stage_of(part);
    if (!vp_job_is_opencl(job)) return stage_on_host(job, part);
    vp_region needed;
    request(part, 0, region, &needed);
    return vp_stage_on_device(job, stage, region, &needed);
}

static const vp_parameter stage_parameters[] = {
    {"stage", VP_PARAMETER_INTEGER, "0", "which of the whole's it is", .max = MOST_STAGES - 1},
    {0}};

static const vp_filter_class stage_class = {
    VP_FILTER_CLASS,
    .name = "extremum",
    .summary = "One dilation or erosion",
    .parameters = stage_parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(vp_stage_plan),
    .inform = inform_stage,
    .request = request,
    .generate = generate_stage,
};

static vp_status generate_height(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)part, (void)region;
    return vp_run_point(job, &(vp_launch){VP_LAUNCH(tophat)});
}

static const vp_parameter height_parameters[] = {
    {"with", VP_PARAMETER_INPUT, NULL, "the opening", VP_PARAMETER_REQUIRED}, {0}};

static const vp_filter_class height_class = {
    VP_FILTER_CLASS,
    .name = "height",
    .summary = "The input less its opening",
    .parameters = height_parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .flags = VP_FILTER_POINT,
    .generate = generate_height,
};

/* ---- The wholes ---- */

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    vp_stage_plan *element = &((state *)vp_filter_state(filter))->element;
    vp_status status = vp_window_from_radius(filter, outline);
    if (status != VP_OK) return status;
    element->shape = (vp_shape)vp_get_number(filter, "shape");
    const int *radius = outline->radius;
    /* Along one axis the shapes are the same. */
    if (!radius[0] + !radius[1] + !radius[2] >= 2) element->shape = VP_SHAPE_BOX;
    for (int axis = 0; axis < 3; axis++) {
        element->radius[axis] = radius[axis];
        /* A longer box or cross would cover no other sets of pixels. */
        if (element->shape != VP_SHAPE_BALL)
            element->radius[axis] = (int)vp_least(radius[axis], outline->info->size[axis]);
        if (element->shape != VP_SHAPE_BOX && element->radius[axis] > MOST_CHORD_RADIUS)
            return vp_fail(VP_ERR_ARGUMENT,
                           "radius=%s is %d pixels along %c, over the limit of %d for a %s; "
                           "shape=box takes any",
                           vp_get_text(filter, "radius"), radius[axis], "xyz"[axis],
                           MOST_CHORD_RADIUS, vp_get_text(filter, "shape"));
    }
    return VP_OK;
}

static vp_filter *add_stage(vp_filter *filter, vp_filter *input, const vp_stage_plan *stage)
{
    state *own = vp_filter_state(filter);
    own->stages[own->count] = *stage;
    vp_filter *part = vp_part_new(filter, &stage_class, input);
    vp_set_number(part, "stage", own->count++);
    return part;
}

static vp_filter *add_extremum(vp_filter *filter, vp_filter *input, bool erodes, int growth)
{
    vp_stage_plan stage = ((const state *)vp_filter_state(filter))->element;
    stage.erodes = erodes;
    stage.growth = growth;
    if (!vp_stage_is_separated(&stage) || !stage.radius[2] || !(stage.radius[0] || stage.radius[1]))
        return add_stage(filter, input, &stage);
    vp_stage_plan across = stage;
    across.radius[0] = across.radius[1] = stage.radius[2] = 0;
    /* The margin along z comes last and goes first, so that no slice of it is filtered. */
    return add_stage(filter, add_stage(filter, input, growth < 0 ? &across : &stage),
                     growth < 0 ? &stage : &across);
}

static vp_filter *expand_dilate(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return add_extremum(filter, vp_filter_input(filter, 0), false, 0);
}

static vp_filter *expand_erode(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return add_extremum(filter, vp_filter_input(filter, 0), true, 0);
}

static vp_filter *add_pair(vp_filter *filter, bool erodes_first)
{
    const int growth = vp_get_number(filter, "safe_border") != 0;
    vp_filter *first = add_extremum(filter, vp_filter_input(filter, 0), erodes_first, growth);
    return add_extremum(filter, first, !erodes_first, -growth);
}

static vp_filter *expand_opening(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return add_pair(filter, true);
}

static vp_filter *expand_closing(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return add_pair(filter, false);
}

static vp_filter *expand_tophat(vp_filter *filter, const vp_outline *outline)
{
    vp_filter *opened = expand_opening(filter, outline);
    if (!opened) return NULL;
    vp_filter *height = vp_part_new(filter, &height_class, vp_filter_input(filter, 0));
    vp_set_input(height, "with", opened);
    return height;
}

#define RADIUS_PARAMETER                                                                           \
    {                                                                                              \
        "radius", VP_PARAMETER_RADIUS, "1",                                                        \
            "how far the shape reaches from its centre; for a ball, at most 1000",                 \
            .max = VP_MAX_RADIUS                                                                   \
    }
#define SHAPE_PARAMETER                                                                            \
    {                                                                                              \
        "shape", VP_PARAMETER_CHOICE, "ball",                                                      \
            "ITK's ellipsoid, the box around it, or the lines along the axes",                     \
            .choices = "ball|box|cross"                                                            \
    }

static const vp_parameter parameters[] = {RADIUS_PARAMETER, SHAPE_PARAMETER, {0}};

static const vp_parameter pair_parameters[] = {
    RADIUS_PARAMETER,
    SHAPE_PARAMETER,
    {"safe_border", VP_PARAMETER_BOOLEAN, "true",
     "the shape's centre may lie outside the image, as in ITK; false is SciPy's way"},
    {0},
};

#define MORPHOLOGY_CLASS(table)                                                                    \
    VP_FILTER_CLASS, .parameters = (table), .output = VP_OUTPUT_SAME_TYPE,                         \
                     .state_size = sizeof(state), .inform = inform
#define ON_NAN "NaN counts as greater than any number, so "
#define ON_OPENING_BORDER "The shape may overhang the image. "

const vp_filter_class vp_dilate_class = {
    MORPHOLOGY_CLASS(parameters),
    .name = "dilate",
    .summary = "The maximum over a ball, box or cross",
    .help = "It serves masks too. Only pixels inside the image count. " ON_NAN "it spreads.",
    .itk_name = "GrayscaleDilate, BinaryDilate",
    .expand = expand_dilate,
};

const vp_filter_class vp_erode_class = {
    MORPHOLOGY_CLASS(parameters),
    .name = "erode",
    .summary = "The minimum over a ball, box or cross",
    .help = "It serves masks too. Only pixels inside the image count. " ON_NAN
            "it stays only where the shape sees nothing else.",
    .itk_name = "GrayscaleErode, BinaryErode",
    .expand = expand_erode,
};

const vp_filter_class vp_opening_class = {
    MORPHOLOGY_CLASS(pair_parameters),
    .name = "opening",
    .summary = "Erodes and then dilates, which removes bright details that the shape does not fit",
    .help = ON_OPENING_BORDER ON_NAN "it is a bright detail.",
    .itk_name = "GrayscaleMorphologicalOpening, BinaryMorphologicalOpening",
    .itk_difference = "The default agrees with ITK's greyscale filter. Its binary one has no safe "
                      "border, so give safe_border=false for that.",
    .expand = expand_opening,
};

const vp_filter_class vp_closing_class = {
    MORPHOLOGY_CLASS(pair_parameters),
    .name = "closing",
    .summary = "Dilates and then erodes, which fills dark details that the shape does not fit",
    .help = ON_OPENING_BORDER ON_NAN "it stays, and fills narrow gaps between NaNs.",
    .itk_name = "GrayscaleMorphologicalClosing, BinaryMorphologicalClosing",
    .expand = expand_closing,
};

const vp_filter_class vp_tophat_class = {
    MORPHOLOGY_CLASS(pair_parameters),
    .name = "tophat",
    .summary = "The input less its opening, which removes a background",
    .help = "Choose a radius above that of the objects to keep. With the safe border, the "
            "outermost layers of an object that the border cuts pass for background, so turn that "
            "off before `relabel drop_border=true`. A NaN stays where it is and does "
            "not spread. The result is 0 wherever the opening equals the input, infinities too.",
    .itk_name = "WhiteTopHat",
    .itk_difference = "A difference that a signed type cannot hold saturates, as every result "
                      "does here, where ITK's wraps round.",
    .expand = expand_tophat,
};

vp_filter *vp_dilate(vp_filter *input, int radius)
{
    return vp_window_filter(input, "dilate", "radius", radius);
}

vp_filter *vp_erode(vp_filter *input, int radius)
{
    return vp_window_filter(input, "erode", "radius", radius);
}

vp_filter *vp_opening(vp_filter *input, int radius)
{
    return vp_window_filter(input, "opening", "radius", radius);
}

vp_filter *vp_closing(vp_filter *input, int radius)
{
    return vp_window_filter(input, "closing", "radius", radius);
}

vp_filter *vp_tophat(vp_filter *input, int radius)
{
    return vp_window_filter(input, "tophat", "radius", radius);
}

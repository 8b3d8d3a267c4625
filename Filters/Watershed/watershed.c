/* The watershed from markers. Whether those are a mask may depend on their values, so their pieces
 * are labelled by a part wherever it might, and the flood then chooses between the two. */
#include "watershed.h"

#include "Core/builtin.h"
#include "Core/pipeline.h"
#include "Filters/Flood/flood.h"
#include "Filters/origin.h"

#include <voxpipe/opencl.h>

/* In the order of the `marker_kind` parameter's choices. */
typedef enum marker_kind { KIND_AUTO, KIND_LABELS, KIND_MASK } marker_kind;

static bool is_full(const vp_filter *filter)
{
    return vp_connectivity_of(filter) == VP_FLOOD_FULL;
}

static marker_kind kind_of(const vp_filter *filter)
{
    marker_kind kind = (marker_kind)vp_get_number(filter, "marker_kind");
    vp_type type = vp_filter_input_info(filter, VP_WATERSHED_MARKERS)->type;
    bool is_label_type = type == VP_U32 || type == VP_I32 || type == VP_U64 || type == VP_I64;
    return kind == KIND_AUTO && is_label_type ? KIND_LABELS : kind;
}

static vp_type result_type(const vp_filter *filter)
{
    vp_type type = vp_filter_input_info(filter, VP_WATERSHED_MARKERS)->type;
    return (type == VP_U64 || type == VP_I64) && kind_of(filter) != KIND_MASK ? VP_U64 : VP_U32;
}

/* ---- The flood ---- */

vp_status vp_watershed_choose(const vp_filter *part, const uint32_t seen[VP_SEEN_WORDS], int *input)
{
    bool are_alike = !(seen[VP_SEEN_SET] & seen[VP_SEEN_CLEAR]) &&
                     !(seen[VP_SEEN_SET + 1] & seen[VP_SEEN_CLEAR + 1]);
    bool is_mask = are_alike && vp_filter_input_info(part, VP_WATERSHED_PIECES);
    *input = is_mask ? VP_WATERSHED_PIECES : VP_WATERSHED_MARKERS;
    if (is_mask || !seen[VP_SEEN_BAD]) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT,
                   "'markers' has a value that is no label: they must be whole numbers from 0 to "
                   "%s; to flood from all that is not 0, set marker_kind=mask",
                   result_type(vp_filter_whole(part)) == VP_U64 ? "2^64-1" : "2^32-1");
}

static vp_status inform_flood(vp_filter *part, vp_outline *outline)
{
    const vp_filter *whole = vp_filter_whole(part);
    const vp_terrain *terrain = vp_filter_state(whole);
    part->scratch_bytes = (vp_terrain_is_wide(terrain) ? 32.0 : 28.0) * terrain->cells;
    outline->info->type = result_type(whole);
    outline->cost = is_full(whole) ? 1500 : 1000;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    const vp_filter *whole = vp_filter_whole(part);
    const vp_terrain *terrain = vp_filter_state(whole);
    return vp_job_is_opencl(job) ? vp_watershed_on_device(job, part, terrain, is_full(whole))
                                 : vp_watershed_on_host(job, part, terrain);
}

static const vp_parameter flood_parameters[] = {
    {"markers", VP_PARAMETER_INPUT, NULL, "labels, or perhaps a mask", VP_PARAMETER_REQUIRED},
    {"mask", VP_PARAMETER_INPUT, NULL, "what may be flooded"},
    {"pieces", VP_PARAMETER_INPUT, NULL, "the labels, if the markers are a mask"},
    {0},
};

static const vp_filter_class flood_class = {
    VP_FILTER_CLASS,
    .name = "flood_basins",
    .summary = "Floods from markers",
    .parameters = flood_parameters,
    .output = VP_OUTPUT_LABELS,
    .flags = VP_FILTER_GLOBAL,
    .inform = inform_flood,
    .generate = generate,
};

/* ---- The whole ---- */

static void check_peaks(const vp_filter *filter)
{
    const vp_filter *input = vp_origin(filter, 0),
                    *markers = vp_origin(filter, VP_WATERSHED_MARKERS);
    const bool inverts = vp_get_number(filter, "invert") != 0;
    if (vp_origin_is(vp_origin(filter, VP_WATERSHED_MASK), "maxima"))
        vp_warn(filter, "'mask' is the result of maxima, so only those pixels are flooded; are "
                        "markers and mask swapped?");
    if (!vp_origin_is(markers, "maxima")) return;
    if (input == markers && inverts)
        vp_warn(filter, "its input is the markers themselves; go back to the image that they are "
                        "the maxima of, as in '! @NAME ! watershed'");
    else if (input == vp_origin(markers, 0) && !inverts)
        vp_warn(filter, "the markers are the input's maxima, but floods rise from low values; to "
                        "flood from the peaks down, set invert=true");
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    check_peaks(filter);
    outline->info->type = result_type(filter);
    return vp_terrain_init(vp_filter_state(filter), vp_filter_input_info(filter, 0),
                           (const bool[]){true, true, true}, is_full(filter),
                           vp_get_number(filter, "invert") != 0);
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *markers = vp_filter_input(filter, VP_WATERSHED_MARKERS), *pieces = NULL;
    vp_filter *mask = vp_filter_input(filter, VP_WATERSHED_MASK);
    marker_kind kind = kind_of(filter);
    if (kind != KIND_LABELS) {
        pieces = vp_part_inherit(vp_builtin_after(markers, "label"), "connectivity");
        if (!pieces) return NULL;
    }
    vp_filter *flood = vp_part_new(filter, &flood_class, vp_filter_input(filter, 0));
    vp_set_input(flood, "markers", kind == KIND_MASK ? pieces : markers);
    if (mask) vp_set_input(flood, "mask", mask);
    if (kind == KIND_AUTO) vp_set_input(flood, "pieces", pieces);
    return vp_watershed_guard(filter, flood, result_type(filter));
}

static const vp_parameter parameters[] = {
    {"markers", VP_PARAMETER_INPUT, NULL,
     "where the floods start: labels, or a mask, whose pieces are labelled first",
     VP_PARAMETER_REQUIRED},
    {"mask", VP_PARAMETER_INPUT, NULL, "only its non-zero pixels are flooded"},
    {"invert", VP_PARAMETER_BOOLEAN, "false", "floods from the peaks down, as for a distance map"},
    VP_CONNECTIVITY_PARAMETER("which pixels touch"),
    {"marker_kind", VP_PARAMETER_CHOICE, "auto", "what the markers are",
     .choices = "auto|labels|mask"},
    {0},
};

const vp_filter_class vp_watershed_class = {
    VP_FILTER_CLASS,
    .name = "watershed",
    .summary =
        "Floods the image from markers, and gives each pixel the label that gets there first",
    .help =
        "It is scikit-image's watershed, but for ties. A way from a marker to a pixel has a level, "
        "the highest value on it, and the number of steps since it first reached that level. A "
        "pixel is flooded by its way with the least level, and then the fewest steps. It takes the "
        "label of the neighbour that was flooded first. If several tie, face neighbours come "
        "before those across an edge and a corner, and then raster order decides. So a plateau, or "
        "a basin without a marker, is split by the steps across it, and every region is connected "
        "to its marker. A NaN counts as outside the mask. Pixels outside it are 0, even markers, "
        "and so are those that no marker reaches. Markers whose non-zero pixels all have one "
        "value, such as 1 or 255, are a mask, unless their type is a 32- or 64-bit integer. Any "
        "others are labels, which must be whole and not negative, and are kept. A `type` that "
        "cannot hold every label is an error. It runs on one device and does not stream. Beside "
        "its images it needs 13 to 32 bytes for each pixel of a volume, which must have under "
        "2^32.",
    .itk_name = "MorphologicalWatershedFromMarkers",
    .itk_difference = "It draws no lines between regions, as with MarkWatershedLine off. ITK's "
                      "ties follow the order of its queue.",
    .example = "markers=@b marker_kind=mask",
    .result = "u32 labels, or u64 from labels of 64-bit integers",
    .parameters = parameters,
    .output = VP_OUTPUT_LABELS,
    .state_size = sizeof(vp_terrain),
    .inform = inform,
    .expand = expand,
};

vp_filter *vp_watershed(vp_filter *input, vp_filter *markers)
{
    vp_filter *filter = vp_builtin_after(input, "watershed");
    vp_set_input(filter, "markers", markers);
    return vp_filter_checked(filter);
}

/* Local maxima: the descriptor, which turns the settings into levels. */
#include "maxima.h"

#include "Core/builtin.h"
#include "Core/pipeline.h"
#include "Filters/bounds.h"

#include <float.h>
#include <voxpipe/opencl.h>

static bool is_below(const vp_terrain *terrain, uint64_t level, double bound)
{
    const vp_samples *image = &terrain->image;
    uint64_t bits = vp_level_bits(terrain, level);
    if (!image->fraction_bits) return (long double)(level ^ terrain->flip) - image->sign < bound;
    if (image->bytes == 2) return vp_f32_from_f16((vp_f16)bits) < bound;
    return (image->bytes == 4 ? vp_f32_of_bits((uint32_t)bits) : vp_f64_of_bits(bits)) < bound;
}

/* The first level whose value is below `lower`; failing that the last, where there is no peak. */
static uint64_t peak_limit(const vp_terrain *terrain, double lower)
{
    const vp_samples *image = &terrain->image;
    uint64_t first = 0, last = terrain->flip;
    if (image->fraction_bits) {
        first = vp_level_of(terrain, image->greatest);
        last = vp_level_of(terrain, image->greatest | image->sign);
    }
    while (first < last) {
        uint64_t middle = first + (last - first) / 2;
        if (is_below(terrain, middle, lower))
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

static void set_height(vp_terrain *terrain, vp_type type, double height)
{
    double least = vp_bound_above(height, type);
    terrain->drains = height == 0;
    if (terrain->drains) return;
    if (type == VP_F64)
        terrain->height = vp_bits_of_f64(least);
    else if (terrain->image.fraction_bits)
        terrain->height = vp_bits_of_f32((float)least);
    else if (least < 0x1p64)
        terrain->height = (uint64_t)least;
    else
        terrain->peak_limit = 0;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *info = vp_filter_input_info(filter, 0);
    vp_terrain *terrain = vp_filter_state(filter);
    double radius[3], given[3] = {0};
    vp_status status = vp_get_axes(filter, "radius", radius);
    if (status != VP_OK) return status;
    size_t count = vp_get_numbers(filter, "radius", given, 3);
    bool joins[3], is_zero = !given[0] && !given[1] && !given[2];
    for (size_t axis = 0; axis < 3; axis++)
        joins[axis] = is_zero || given[count == 1 ? 0 : axis] > 0;
    status = vp_terrain_init(terrain, info, joins, true, true);
    if (status != VP_OK) return status;
    for (int axis = 0; axis < 3; axis++)
        terrain->radius[axis] =
            (uint32_t)fmin(fmax(radius[axis], joins[axis]), (double)info->size[axis] - 1);
    terrain->peak_limit = peak_limit(terrain, vp_get_number(filter, "lower"));
    set_height(terrain, info->type, vp_get_number(filter, "height"));
    filter->scratch_bytes = (vp_terrain_is_wide(terrain) ? 40.0 : 28.0) * terrain->cells;
    outline->cost = terrain->drains ? 200 : 600;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return (vp_job_is_opencl(job) ? vp_maxima_on_device : vp_maxima_on_host)(
        job, vp_filter_input_info(filter, 0), vp_filter_state(filter));
}

static const vp_parameter parameters[] = {
    {"radius", VP_PARAMETER_RADIUS, "1", "how far the box reaches in which nothing may be higher",
     .max = VP_MAX_RADIUS},
    {"height", VP_PARAMETER_NUMBER, "0",
     "the least prominence: how far every way to a higher pixel must descend", .max = DBL_MAX},
    {"lower", VP_PARAMETER_NUMBER, "-inf", "the least value of a peak", 0, -INFINITY, INFINITY},
    {"mask", VP_PARAMETER_INPUT, NULL, "only its non-zero pixels count"},
    {0},
};

const vp_filter_class vp_maxima_class = {
    VP_FILTER_CLASS,
    .name = "maxima",
    .summary = "A mask of the local maxima, with one pixel for each",
    .help =
        "A peak is a pixel or a plateau with no higher neighbour, diagonal ones included. With a "
        "height, every way from it to a higher pixel must first descend by at least that much, and "
        "equal peaks with a shallower dip between them are one plateau. A peak must also be above "
        "the minimum of its whole volume, and by that height, so a constant image has none. Of a "
        "plateau's pixels, the one nearest to the centre of its bounding box is marked. That is "
        "dropped if the box of the radius around it holds a higher pixel, or the mark of an equal "
        "peak that comes before it in raster order, which also settles the nearest. The box always "
        "reaches the neighbours, except that radius=4,4,0 takes each slice on its own. Pixels "
        "outside the mask, and NaNs, are neither peaks nor in a peak's way, so a slope that the "
        "mask or the border cuts ends in a peak. It runs on one device and does not stream. Beside "
        "its images it needs 13 to 40 bytes for each pixel of a volume, which must have under "
        "2^32.",
    .itk_name = "RegionalMaxima, HMaxima",
    .itk_difference = "Those mark a plateau whole, and have no radius.",
    .example = "radius=3",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .flags = VP_FILTER_GLOBAL,
    .state_size = sizeof(vp_terrain),
    .inform = inform,
    .generate = generate,
};

vp_filter *vp_maxima(vp_filter *input, int radius)
{
    vp_filter *filter = vp_builtin_after(input, "maxima");
    vp_set_number(filter, "radius", radius);
    return vp_filter_checked(filter);
}

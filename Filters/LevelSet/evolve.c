/* The part of level_set that evolves: what the two back ends share on the host. */
#include "evolve.h"

#include "Core/checked.h"
#include "Core/pipeline.h"

#include <voxpipe/opencl.h>

enum {
    TILE_BITS = 8,
    LEAST_ROW_BITS = 3,
    /* The whole numbers of Chan-Vese, and the pixels of a time point: their sum fits 63 bits. */
    WHOLE_BITS = 24,
    PIXEL_BITS = 35
};

/* Speeds are meant to end at 1. Beyond this, the feature is likely to be the image itself. */
static const float MOST_LIKELY_SPEED = 10;

/* Over all time points, the greatest. */
typedef struct vp_evolve_results {
    double iterations, change, band;
    bool has_vanished, is_cut_short, is_too_fast;
} vp_evolve_results;

double vp_evolve_unit(const vp_info *info)
{
    double unit = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (info->size[axis] > 1) unit = fmin(unit, info->spacing[axis]);
    return isinf(unit) ? 1 : unit;
}

bool vp_level_set_starts_from_mask(const vp_filter *filter)
{
    vp_type type = vp_filter_input_info(filter, 0)->type;
    return type == VP_U8 || type == VP_U16 || type == VP_U32 || type == VP_U64;
}

static double setting(const vp_filter *filter, const char *name, double absent)
{
    return vp_has(filter, name) ? vp_get_number(filter, name) : absent;
}

static double tolerance_of(const vp_filter *filter)
{
    return setting(filter, "tolerance",
                   vp_get_number(filter, "method") == VP_BAND_GEODESIC ? 0.01 : 0.02);
}

/* Two steps of up to half a pixel make an iteration of Chan-Vese. */
static int steps_an_iteration(const vp_band *band)
{
    return band->method == VP_BAND_CHAN_VESE ? 2 : 1;
}

/* Tiles are as near to cubes as the image allows: 8 by 8 by 4, or 16 by 16 in a picture. */
static void cut_tiles(vp_band *band)
{
    band->bits[0] = LEAST_ROW_BITS;
    for (int given = LEAST_ROW_BITS; given < TILE_BITS; given++) {
        int best = -1;
        for (int axis = 0; axis < 3; axis++)
            if (1 << band->bits[axis] < band->size[axis] &&
                (best < 0 || band->bits[axis] < band->bits[best]))
                best = axis;
        band->bits[best < 0 ? 0 : best]++;
    }
    for (int axis = 0; axis < 3; axis++) {
        band->shift[axis] = axis ? band->shift[axis - 1] + band->bits[axis - 1] : 0;
        band->tiles[axis] = (int32_t)vp_divide_up(band->size[axis], 1 << band->bits[axis]);
    }
}

static vp_band describe(const vp_filter *filter, const vp_info *info)
{
    vp_band band = {.method = (int32_t)vp_get_number(filter, "method")};
    const vp_level_set_state *whole = vp_filter_state(filter);
    double unit = vp_evolve_unit(info);
    for (int axis = 0; axis < 3; axis++) {
        band.size[axis] = (int32_t)info->size[axis];
        band.scale[axis] = info->size[axis] > 1 ? (float)(unit / info->spacing[axis]) : 0;
        band.blur[axis] = (float)whole->blur[axis];
        band.dimensions += info->size[axis] > 1;
    }
    cut_tiles(&band);
    band.unit = (float)unit;
    band.lower = (float)vp_get_number(filter, "lower");
    band.upper = (float)vp_get_number(filter, "upper");
    double tolerance = tolerance_of(filter) * VP_BAND_ONE / steps_an_iteration(&band);
    band.tolerance = (float)(tolerance * tolerance);
    return band;
}

void vp_evolution_weigh(vp_evolution *run, float peak)
{
    vp_band *band = &run->band;
    const vp_filter *filter = run->filter;
    bool by_means = band->method == VP_BAND_CHAN_VESE;
    int exponent = 0;
    frexpf(peak, &exponent);
    band->gain = ldexpf(1, (int)vp_least(WHOLE_BITS - exponent, 126));
    double squared = by_means ? (double)band->gain * band->gain : 1;
    double propagation = setting(filter, "propagation", !by_means) * squared;
    double curvature = vp_get_number(filter, "curvature") / band->unit * squared;
    double advection =
        band->method == VP_BAND_GEODESIC ? setting(filter, "advection", 1) / band->unit : 0;
    double inside = by_means ? setting(filter, "inside_weight", 1) : 0;
    double outside = by_means ? setting(filter, "outside_weight", 1) : 0;

    /* Only their ratios matter, so they are kept where no float overflows. */
    double most =
        fmax(fmax(fabs(propagation), fabs(advection)), fmax(curvature, fmax(inside, outside)));
    if (most == 0) most = 1;
    band->propagation = (float)(propagation / most);
    band->curvature = (float)(curvature / most);
    band->advection = (float)(advection / most);
    band->inside_weight = (float)(inside / most);
    band->outside_weight = (float)(outside / most);
}

vp_status vp_evolution_check(const vp_evolution *run, uint32_t signs)
{
    if (signs == (VP_BAND_NEGATIVE | VP_BAND_POSITIVE)) return VP_OK;
    if (vp_level_set_starts_from_mask(run->filter))
        vp_fail(VP_ERR_ARGUMENT, "the start has no surface, as it is a mask in which %s pixel is 0",
                signs & VP_BAND_NEGATIVE ? "no" : "every");
    else if (signs & VP_BAND_NEGATIVE)
        vp_fail(VP_ERR_ARGUMENT, "the start has no surface, as no pixel is positive. It must be "
                                 "negative inside and positive outside, or else a u8 mask");
    else
        vp_fail(VP_ERR_ARGUMENT,
                "the start has no surface, as no pixel is negative. If it is a mask or labels, put "
                "'threshold lower=1' first, which makes it u8; from distances or arrival times, "
                "'subtract' a radius");
    if (run->times == 1) return VP_ERR_ARGUMENT;
    return vp_fail(VP_ERR_ARGUMENT, "at time point %lld, %s", (long long)run->time,
                   vp_last_error());
}

bool vp_evolution_inspects(const vp_evolution *run, int ahead)
{
    return run->period && (run->steps + ahead) % run->period == 0;
}

bool vp_evolution_ends(vp_evolution *run, const vp_band_tally *tally)
{
    run->last = *tally;
    run->results->band = fmax(run->results->band, (double)tally->listed * VP_BAND_TILE);
    const vp_band *band = &run->band;
    run->results->is_too_fast |=
        band->method == VP_BAND_GEODESIC &&
        vp_f32_of_bits(tally->peaks[0]) > MOST_LIKELY_SPEED * fabsf(band->propagation);
    const bool is_last = ++run->steps == run->most_steps,
               has_settled = vp_band_has_settled(band, tally);
    run->results->is_cut_short |= is_last && !has_settled;
    return is_last || has_settled;
}

vp_status vp_evolution_progress(const vp_evolution *run)
{
    double done = (double)run->steps / (double)(run->most_steps + 1);
    return vp_job_progress(run->job, ((double)run->time + done) / (double)run->times);
}

void vp_evolution_report(vp_evolution *run, uint32_t signs)
{
    vp_evolve_results *results = run->results;
    int steps = steps_an_iteration(&run->band);
    double mean_square = (double)run->last.squares / (double)vp_most(run->last.active, 1);
    results->iterations = fmax(results->iterations, (double)vp_divide_up(run->steps, steps));
    results->change = fmax(results->change, sqrt(mean_square) * steps / VP_BAND_ONE);
    results->has_vanished |= signs != (VP_BAND_NEGATIVE | VP_BAND_POSITIVE);
    run->steps = 0;
}

static vp_status inform(vp_filter *part, vp_outline *outline)
{
    const int64_t *size = outline->info->size;
    if (size[0] * size[1] * size[2] > (int64_t)1 << PIXEL_BITS ||
        vp_most(size[0], vp_most(size[1], size[2])) > 1 << 30)
        return vp_fail(VP_ERR_UNSUPPORTED, "it takes up to 2^%d pixels, and 2^30 along an axis",
                       PIXEL_BITS);
    outline->info->type = VP_F32;
    const vp_band band = describe(vp_filter_whole(part), outline->info);
    part->scratch_bytes = 9.0 * VP_BAND_TILE * band.tiles[0] * band.tiles[1] * band.tiles[2];
    /* About a pixel in a hundred is active, and few runs take more steps than this. */
    outline->cost = 20 + 5 * fmin(vp_get_number(vp_filter_whole(part), "iterations"), 500);
    return VP_OK;
}

static vp_status publish(vp_filter *part)
{
    const vp_evolve_results *results = vp_filter_state(part);
    vp_status status = vp_filter_set_result(part, "iterations", results->iterations);
    if (status == VP_OK) status = vp_filter_set_result(part, "change", results->change);
    return status == VP_OK ? vp_filter_set_result(part, "band", results->band) : status;
}

/* The numbers get their places here, so that `finish` cannot fail to fill them in. */
static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)pass, (void)totals;
    *kind = VP_PASS_LAST;
    *(vp_evolve_results *)vp_filter_state(part) = (vp_evolve_results){0};
    return publish(part);
}

static void judge(const vp_filter *filter, const vp_evolve_results *results)
{
    if (results->is_too_fast)
        vp_warn(filter,
                "'feature' goes far above 1, but method=geodesic takes it as a speed: near 1 "
                "in regions and near 0 at edges. For the image itself, use method=threshold "
                "or chan_vese");
    if (results->has_vanished)
        vp_warn(filter, "the surface has vanished, so all pixels are on one side. If they are "
                        "outside, check that the start lies in the object, or try less curvature. "
                        "If they are inside, nothing in the feature has stopped it");
    else if (!results->is_cut_short && results->iterations == 1 && !vp_has(filter, "tolerance") &&
             results->change > tolerance_of(filter) / 10)
        vp_warn(filter,
                "the surface moved so slowly that it stopped after one iteration; unless the "
                "start already fits, lower tolerance from %g",
                tolerance_of(filter));
    /* Any other limit may have been chosen to stop the surface. */
    else if (results->is_cut_short && results->iterations == VP_LEVEL_SET_ITERATIONS)
        vp_warn(filter,
                "the surface was still moving after %d iterations; check the result for a "
                "leak, and allow more or start nearer",
                VP_LEVEL_SET_ITERATIONS);
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    const vp_filter *filter = vp_filter_whole(part);
    vp_evolution run = {job, filter, describe(filter, vp_filter_input_info(part, 0)),
                        .times = region->size[3], .results = vp_filter_state(part)};
    run.tile_count = (size_t)vp_band_stride(&run.band, 2) * (size_t)run.band.tiles[2];
    run.most_steps = (int64_t)vp_get_number(filter, "iterations") * steps_an_iteration(&run.band);
    double period = round(1 / tolerance_of(filter)) * steps_an_iteration(&run.band);
    run.period = period < (double)run.most_steps ? (int64_t)period : 0;
    vp_status status = vp_job_is_opencl(job) ? vp_evolve_on_device(&run) : vp_evolve_on_host(&run);
    if (status == VP_OK) judge(filter, run.results);
    return status;
}

static void finish(vp_filter *part)
{
    publish(part);
}

static const vp_parameter parameters[] = {
    {"feature", VP_PARAMETER_INPUT, NULL, "the feature", VP_PARAMETER_REQUIRED},
    {"smooth", VP_PARAMETER_INPUT, NULL, "what advection follows", VP_PARAMETER_REQUIRED},
    {0},
};

const vp_filter_class vp_evolve_class = {
    VP_FILTER_CLASS,
    .name = "evolve",
    .summary = "Evolves a level set on a sparse field",
    .parameters = parameters,
    .flags = VP_FILTER_GLOBAL,
    .state_size = sizeof(vp_evolve_results),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
};

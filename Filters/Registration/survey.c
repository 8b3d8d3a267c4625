/* What a small stage tells of an image: where its mass is, and where samples are best put. */
#include "solver.h"

#include "Core/checked.h"
#include "Core/vector.h"

#include <string.h>

enum { MOST_PIXELS = 40000 };
/* Flat parts get this share of the mean weight, as they tell which values belong together. */
static const double FLAT_WEIGHT = 0.3;
/* Contrast beyond this quantile counts no more, so that a few bright pixels do not rule. */
static const double STRONGEST = 0.95;

float vp_reg_quantile(float *values, size_t count, double share)
{
    const ptrdiff_t wanted = (ptrdiff_t)(share * (double)(count - 1) + 0.5);
    for (ptrdiff_t first = 0, last = (ptrdiff_t)count - 1; first < last;) {
        const float pivot = values[wanted];
        ptrdiff_t up = first, down = last;
        while (up <= down) {
            while (values[up] < pivot) up++;
            while (values[down] > pivot) down--;
            if (up > down) break;
            const float swapped = values[up];
            values[up++] = values[down];
            values[down--] = swapped;
        }
        if (down < wanted) first = up;
        if (wanted < up) last = down;
    }
    return values[wanted];
}

/* Moves `at` to the next pixel in memory order. */
static void advance(const int32_t size[3], int at[3])
{
    for (int axis = 0; axis < 3 && ++at[axis] == size[axis]; axis++) at[axis] = 0;
}

/* ---- Clouds ---- */

typedef struct moments {
    double weight, first[3], second[3][3];
} moments;

static void add_point(moments *all, double x, double y, double z, double weight)
{
    const double point[3] = {x, y, z};
    all->weight += weight;
    for (int i = 0; i < 3; i++) {
        all->first[i] += weight * point[i];
        for (int k = 0; k < 3; k++) all->second[i][k] += weight * point[i] * point[k];
    }
}

static vp_reg_cloud cloud_in_space(const moments *all, const vp_affine *to_space, double axes[3][3])
{
    vp_reg_cloud cloud;
    double mean[3];
    for (int i = 0; i < 3; i++) mean[i] = all->first[i] / all->weight;
    vp_reg_apply(to_space, mean, cloud.centre);
    for (int axis = 0; axis < 3; axis++) {
        double along[3] = {0}, variance = 0;
        for (int i = 0; i < 3; i++)
            for (int row = 0; row < 3; row++)
                along[i] += axes[axis][row] * to_space->matrix[row][i];
        for (int i = 0; i < 3; i++)
            for (int k = 0; k < 3; k++)
                variance +=
                    along[i] * along[k] * (all->second[i][k] / all->weight - mean[i] * mean[k]);
        cloud.spread[axis] = sqrt(fmax(0, variance));
    }
    return cloud;
}

vp_reg_cloud vp_reg_cloud_of(const vp_reg_image *image, int blocks, const float *points,
                             double axes[3][3])
{
    moments all = {0};
    /* A block's worth of them is enough. */
    for (int i = blocks / 2; i < blocks * VP_REG_BLOCK; i += blocks) {
        const float *x = &points[i / VP_REG_BLOCK * VP_REG_BLOCK_FLOATS + i % VP_REG_BLOCK],
                    *y = x + VP_REG_BLOCK, *z = y + VP_REG_BLOCK;
        add_point(&all, *x, *y, *z, 1);
    }
    return cloud_in_space(&all, &image->point_to_space, axes);
}

/* ---- The survey ---- */

/* The greatest difference from a neighbour. `rim` says whether one is left out or outside. */
static float contrast_at(const vp_reg_stage *stage, const float *value, const int at[3], bool *rim)
{
    const int32_t *size = stage->how.to;
    float contrast = 0;
    ptrdiff_t stride = 1;
    *rim = false;
    for (int axis = 0; axis < 3 && size[axis] > 1; stride *= size[axis++]) {
        const float before = at[axis] > 0 ? value[-stride] : NAN,
                    after = at[axis] + 1 < size[axis] ? value[stride] : NAN;
        const float back = fabsf(before - *value), ahead = fabsf(after - *value);
        *rim |= isnan(back + ahead);
        contrast = back > contrast ? back : contrast;
        contrast = ahead > contrast ? ahead : contrast;
    }
    return contrast;
}

/* Holds strengths that are not NaN at or under the STRONGEST of those above 0; returns their sum.
 */
static double limit(float *strengths, int64_t count, float *room)
{
    size_t positive = 0;
    for (int64_t i = 0; i < count; i++) {
        room[positive] = strengths[i];
        positive += strengths[i] > 0;
    }
    /* Some of them are enough. */
    const size_t skip = 1 + positive / 2048, taken = (positive + skip - 1) / skip;
    for (size_t i = 0; i < taken; i++) room[i] = room[i * skip];
    const float most = taken ? vp_reg_quantile(room, taken, STRONGEST) : 0;
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        strengths[i] = strengths[i] > most ? most : strengths[i];
        total += strengths[i] > 0 ? strengths[i] : 0;
    }
    return total;
}

/* Sets the weights from the contrast, and returns the background: the median along the rim. */
static float weigh(vp_reg_image *image, const float *values, int64_t usable)
{
    const vp_reg_stage *stage = image->small;
    size_t on_rim = 0;
    int at[3] = {0};
    for (int64_t i = 0; i < stage->pixels; i++, advance(stage->how.to, at)) {
        bool rim = false;
        image->weights[i] = isnan(values[i]) ? NAN : contrast_at(stage, values + i, at, &rim);
        if (rim) image->chosen[on_rim++] = values[i];
    }
    const float background = vp_reg_quantile(image->chosen, on_rim, 0.5);
    const double mean = limit(image->weights, stage->pixels, image->chosen) / (double)usable;
    for (int64_t i = 0; i < stage->pixels; i++) {
        const double weight = FLAT_WEIGHT + (mean > 0 ? image->weights[i] / mean : 0);
        image->weights[i] = isnan(values[i]) ? 0 : (float)weight;
    }
    return background;
}

/* Mass is the difference from the background, so neither an offset nor inverting moves it. This
 * uses `values` up. */
static void find_centres(vp_reg_image *image, float *values, float background, double axes[3][3])
{
    const vp_reg_stage *stage = image->small;
    for (int64_t i = 0; i < stage->pixels; i++) values[i] = fabsf(values[i] - background);
    limit(values, stage->pixels, image->chosen);
    moments all = {0};
    double mass = 0, centre[3] = {0};
    int at[3] = {0};
    for (int64_t i = 0; i < stage->pixels; i++, advance(stage->how.to, at)) {
        if (isnan(values[i])) continue;
        add_point(&all, at[0], at[1], at[2], 1);
        mass += values[i];
        for (int axis = 0; axis < 3; axis++) centre[axis] += (double)values[i] * at[axis];
    }
    image->cloud = cloud_in_space(&all, &stage->to_space, axes);
    vp_affine to_pixels = VP_AFFINE_IDENTITY;
    for (int axis = 0; axis < 3; axis++) {
        to_pixels.offset[axis] = all.first[axis] / all.weight;
        to_pixels.matrix[axis][axis] = stage->how.to[axis] / 2.0;
        centre[axis] = mass > 0 ? centre[axis] / mass : to_pixels.offset[axis];
    }
    vp_reg_apply(&stage->to_space, centre, image->mass_centre);
    image->point_to_space = vp_affine_after(stage->to_space, to_pixels);
}

vp_status vp_reg_survey(vp_reg_engine *engine, vp_reg_image *image, double axes[3][3])
{
    const vp_reg_pyramid *pyramid = &image->pyramid;
    const vp_reg_stage *stage = pyramid->stages;
    while (stage->pixels > MOST_PIXELS && stage + 1 < pyramid->stages + pyramid->stage_count)
        stage++;
    const size_t bytes = (size_t)stage->pixels * sizeof(float);
    float *values = NULL;
    vp_status status = vp_job_memory(engine->job, 3 * bytes, (void **)&values);
    if (status == VP_OK)
        status = engine->does->read(engine->job, values, pyramid->memory,
                                    (size_t)stage->start * sizeof(float), bytes);
    if (status != VP_OK) return status;
    image->small = stage;
    image->weights = values + stage->pixels;
    image->chosen = image->weights + stage->pixels;
    int64_t usable = 0;
    for (int64_t i = 0; i < stage->pixels; i++) usable += !isnan(values[i]);
    image->share = (double)usable / (double)stage->pixels;
    if (usable > 0) find_centres(image, values, weigh(image, values, usable), axes);
    return VP_OK;
}

/* ---- Samples ---- */

bool vp_reg_choose(vp_reg_image *image, bool evenly, const vp_reg_stage *target,
                   const vp_affine *transform)
{
    const vp_reg_stage *stage = image->small;
    for (int64_t i = 0; i < stage->pixels; i++)
        image->chosen[i] = evenly ? (float)(image->weights[i] > 0) : image->weights[i];
    if (!target) return true;

    const vp_affine map =
        vp_affine_after(target->from_space, vp_affine_after(*transform, stage->to_space));
    const int dimensions = target->how.to[2] > 1 ? 3 : 2;
    /* From the target's middle: half of it, of one of our pixels, and two of its own to move in. */
    double middle[3], reach[3];
    for (int axis = 0; axis < 3; axis++) {
        const double *row = map.matrix[axis];
        middle[axis] = (target->how.to[axis] - 1) / 2.0;
        reach[axis] = middle[axis] + (fabs(row[0]) + fabs(row[1]) + fabs(row[2])) / 2 + 2;
    }
    bool any = false;
    int at[3] = {0};
    for (int64_t i = 0; i < stage->pixels; i++, advance(stage->how.to, at)) {
        const double pixel[3] = {at[0], at[1], at[2]};
        for (int axis = 0; axis < dimensions; axis++)
            if (!(fabs(vp_dot(map.matrix[axis], pixel) + map.offset[axis] - middle[axis]) <=
                  reach[axis]))
                image->chosen[i] = 0;
        any |= image->chosen[i] > 0;
    }
    return any;
}

void vp_reg_draw(const vp_reg_image *image, int blocks, float *points)
{
    /* 2^32 over the powers of the root of x^5 = x + 1. Their multiples fill a 4D cube evenly: a
     * place in a pixel, and one in the sample's equal share of the weight. */
    static const uint32_t strides[4] = {0xdb4f0b91, 0xbbe05633, 0xa0f2ec76, 0x89e18285};
    const vp_reg_stage *stage = image->small;
    const int32_t *size = stage->how.to;
    const vp_affine to_pixels = vp_affine_after(stage->from_space, image->point_to_space);
    double total = 0, per_pixel[3], first[3];
    for (int64_t i = 0; i < stage->pixels; i++) total += image->chosen[i];
    for (int axis = 0; axis < 3; axis++) {
        per_pixel[axis] = size[axis] > 1 ? 1 / to_pixels.matrix[axis][axis] : 0;
        first[axis] = -0.5 - to_pixels.offset[axis];
    }
    const uint32_t count = (uint32_t)blocks * VP_REG_BLOCK;
    const double each = total / count;
    double passed = image->chosen[0];
    int64_t pixel = 0;
    int at[3] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const double goal = each * (i + 0x1p-32 * (i * strides[3]));
        for (; passed <= goal && pixel + 1 < stage->pixels; advance(size, at))
            passed += image->chosen[++pixel];
        float *point = &points[i / VP_REG_BLOCK * VP_REG_BLOCK_FLOATS + i % VP_REG_BLOCK];
        for (int axis = 0; axis < 3; axis++, point += VP_REG_BLOCK)
            *point =
                (float)((first[axis] + at[axis] + 0x1p-32 * (i * strides[axis])) * per_pixel[axis]);
        *point = NAN;
    }
}

/* Marks the greatest pixel of each box, and settles the ties; see summits.h. */
#include "summits.h"

#include "Core/Cpu/sweep.h"
#include "Core/job.h"
#include "Filters/bounds.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RADIUS = 24, TILE_WIDTH = 1024, TILE_ROWS = 32, TILE_PIXELS = 1 << 15 };
/* Beyond these, the general method is the faster. */
enum { MOST_PLATEAU = 64, LOOKS_A_SAMPLE = 8, SPARE_LOOKS = 1 << 14 };

typedef struct search {
    const vp_summit_loops *loops;
    vp_view in, out;
    vp_region volume;
    int64_t radius[3], shape[4];
    float floors[VP_SUMMIT_COMPONENTS], floor; /* the least value of a peak: in each, and in any */
    float (*grounds)[VP_SUMMIT_COMPONENTS];    /* each worker's least */
    char *memory;
    ptrdiff_t pitch_bytes, worker_bytes;
    atomic_bool gave_up;
} search;

typedef struct place {
    int64_t at[3];
} place;

/* What a worker knows of its row. The first two start at the pixel `corner`. */
typedef struct sight {
    search *all;
    const char *along_z, *along_y; /* the greatest along z, and then along y too */
    ptrdiff_t pitch_bytes;
    int64_t corner[2];
    ptrdiff_t component_bytes; /* where a pixel has the sample in question */
    int64_t looks;             /* those that it may yet spend on plateaus */
} sight;

VP_INLINE float value_of(const char *sample, vp_type type)
{
    if (type == VP_U8) return *(const uint8_t *)sample;
    return type == VP_U16 ? (float)*(const uint16_t *)sample : *(const float *)sample;
}

VP_INLINE const char *pixel_at(const search *all, int64_t x, int64_t y, int64_t z)
{
    return vp_view_at(&all->in, x, y, z, all->volume.index[3]);
}

VP_INLINE int64_t box_start(const search *all, int axis, int64_t at, int64_t reach)
{
    return vp_most(0, at - vp_least(reach, all->radius[axis]));
}

VP_INLINE int64_t box_end(const search *all, int axis, int64_t at, int64_t reach)
{
    return vp_least(all->volume.size[axis], at + vp_least(reach, all->radius[axis]) + 1);
}

static bool comes_before(place a, place b)
{
    const int axis = a.at[2] != b.at[2] ? 2 : a.at[1] != b.at[1] ? 1 : 0;
    return a.at[axis] < b.at[axis];
}

/* Whether the first of some pixels is the nearest to the centre of their bounding box. */
static bool is_central(const place *plateau, int count)
{
    place low = *plateau, high = *plateau;
    for (int i = 1; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            low.at[axis] = vp_least(low.at[axis], plateau[i].at[axis]);
            high.at[axis] = vp_most(high.at[axis], plateau[i].at[axis]);
        }
    }
    for (int64_t i = 0, own = 0; i < count; i++) {
        int64_t distance = 0;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t halves = 2 * plateau[i].at[axis] - low.at[axis] - high.at[axis];
            distance += halves * halves;
        }
        if (i == 0) own = distance;
        if (distance < own || (distance == own && comes_before(plateau[i], *plateau))) return false;
    }
    return true;
}

static void join(sight *own, place *plateau, int *count, place other)
{
    own->looks -= *count;
    for (int i = 0; i < *count; i++)
        if (memcmp(&plateau[i], &other, sizeof other) == 0) return;
    if (*count == MOST_PLATEAU)
        own->looks = -1;
    else
        plateau[(*count)++] = other;
}

/* Whether a pixel's plateau is a peak, and the pixel stands for it. */
static bool stands_for_peak(sight *own, place first, float level)
{
    const search *all = own->all;
    place plateau[MOST_PLATEAU];
    int count = 1;
    plateau[0] = first;
    for (int next = 0; next < count && own->looks >= 0; next++) {
        const int64_t *at = plateau[next].at;
        const int64_t left = box_start(all, 0, at[0], 1), right = box_end(all, 0, at[0], 1);
        for (int64_t z = box_start(all, 2, at[2], 1); z < box_end(all, 2, at[2], 1); z++) {
            for (int64_t y = box_start(all, 1, at[1], 1); y < box_end(all, 1, at[1], 1); y++) {
                const char *row = pixel_at(all, 0, y, z) + own->component_bytes;
                own->looks -= right - left;
                for (int64_t x = left; x < right; x++) {
                    const float value = value_of(row + x * all->in.stride_bytes[0], all->in.type);
                    if (value > level) return false;
                    if (value == level) join(own, plateau, &count, (place){{x, y, z}});
                }
            }
        }
    }
    return count == 1 || is_central(plateau, count);
}

/* For the greatest pixel of its box. Its equals lie only where the greatest along each axis do. */
VP_INLINE bool is_marked(sight *own, place pixel, int component, vp_type type, ptrdiff_t bytes)
{
    const search *all = own->all;
    const int64_t *at = pixel.at;
    const ptrdiff_t within = own->component_bytes = component * bytes;
    const float level = value_of(pixel_at(all, at[0], at[1], at[2]) + within, type);
    if (!(level >= all->floors[component])) return false;
    int64_t start[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = box_start(all, axis, at[axis], MOST_RADIUS);
        end[axis] = box_end(all, axis, at[axis], MOST_RADIUS);
    }
    bool is_plateau = false;
    for (int64_t x = start[0]; x < end[0]; x++) {
        const ptrdiff_t across = (x - own->corner[0]) * all->in.stride_bytes[0] + within;
        if (value_of(own->along_y + across, type) != level) continue;
        for (int64_t y = start[1]; y < end[1]; y++) {
            const char *line = own->along_z + (y - own->corner[1]) * own->pitch_bytes;
            if (value_of(line + across, type) != level) continue;
            for (int64_t z = start[2]; z < end[2]; z++) {
                const place other = {{x, y, z}};
                if (x == at[0] && y == at[1] && z == at[2]) continue;
                if (value_of(pixel_at(all, x, y, z) + within, type) != level) continue;
                is_plateau |=
                    llabs(x - at[0]) <= 1 && llabs(y - at[1]) <= 1 && llabs(z - at[2]) <= 1;
                if (--own->looks < 0) return false;
                if (comes_before(other, pixel) && stands_for_peak(own, other, level)) return false;
            }
        }
    }
    return !is_plateau || stands_for_peak(own, pixel, level);
}

static void settle_row(sight *own, uint8_t *marks, place first, int64_t count)
{
    const vp_type type = own->all->in.type;
    const int components = own->all->in.components;
    for (uint8_t *mark = marks; own->looks >= 0; mark++) {
        mark = memchr(mark, 1, (size_t)(marks + count * components - mark));
        if (!mark) return;
        place pixel = first;
        const int sample = (int)(mark - marks), component = sample % components;
        pixel.at[0] += sample / components;
        *mark = type == VP_U8    ? is_marked(own, pixel, component, VP_U8, 1)
                : type == VP_U16 ? is_marked(own, pixel, component, VP_U16, 2)
                                 : is_marked(own, pixel, component, VP_F32, 4);
    }
}

/* `memory` has a row for the greatest along y, one for that of the boxes, and then those along z.
 */
static void search_slice(sight *own, const vp_region *tile, int64_t z, char *memory)
{
    const search *all = own->all;
    const ptrdiff_t bytes = all->in.stride_bytes[0], components = all->in.components;
    const int64_t x = tile->index[0], count = tile->size[0], reach = all->radius[0];
    const int64_t left = box_start(all, 0, x, reach),
                  top = box_start(all, 1, tile->index[1], MOST_RADIUS);
    const int64_t width = box_end(all, 0, x + count - 1, reach) - left;
    const int64_t rows = box_end(all, 1, tile->index[1] + tile->size[1] - 1, MOST_RADIUS) - top;
    const int64_t front = box_start(all, 2, z, MOST_RADIUS),
                  slices = box_end(all, 2, z, MOST_RADIUS) - front;
    const int64_t before = left - (x - reach), after = count + 2 * reach - before - width;
    char *along_y = memory + before * bytes, *greatest = memory + all->pitch_bytes;
    *own = (sight){own->all,    pixel_at(all, left, top, front),
                   along_y,     all->in.stride_bytes[1],
                   {left, top}, .looks = own->looks};
    if (slices > 1) {
        char *along_z = greatest + all->pitch_bytes;
        const int64_t joined = own->pitch_bytes == width * bytes ? rows : 1;
        for (int64_t i = 0; i < rows; i += joined)
            all->loops->greatest(along_z + i * width * bytes, own->along_z + i * own->pitch_bytes,
                                 all->in.stride_bytes[2], slices, joined * width * components);
        own->along_z = along_z;
        own->pitch_bytes = width * bytes;
    }
    for (int64_t y = tile->index[1]; y < tile->index[1] + tile->size[1] && own->looks >= 0; y++) {
        const int64_t first = box_start(all, 1, y, MOST_RADIUS);
        all->loops->greatest(along_y, own->along_z + (first - top) * own->pitch_bytes,
                             own->pitch_bytes, box_end(all, 1, y, MOST_RADIUS) - first,
                             width * components);
        if (before > 0) vp_repeat(memory, along_y, bytes, before);
        if (after > 0)
            vp_repeat(along_y + width * bytes, along_y + (width - 1) * bytes, bytes, after);
        all->loops->greatest(greatest, memory, bytes, 2 * reach + 1, count * components);
        uint8_t *marks = vp_view_at(&all->out, x, y, z, tile->index[3]);
        all->loops->mark(marks, pixel_at(all, x, y, z), greatest, count * components, all->floor);
        settle_row(own, marks, (place){{x, y, z}}, count);
    }
}

static vp_status search_tile(void *user, size_t item, int worker)
{
    search *all = user;
    const vp_region tile = vp_region_tile(&all->volume, all->shape, item);
    sight own = {all, .looks = SPARE_LOOKS +
                               LOOKS_A_SAMPLE * vp_region_pixels(&tile) * all->in.components};
    for (int64_t z = 0; z < tile.size[2] && !all->gave_up; z++) {
        search_slice(&own, &tile, tile.index[2] + z, all->memory + worker * all->worker_bytes);
        if (own.looks < 0) all->gave_up = true;
    }
    return VP_OK;
}

static vp_status lower_ground(void *user, size_t item, int worker)
{
    const search *all = user;
    const vp_region tile = vp_region_tile(&all->volume, all->shape, item);
    const int64_t rows =
        all->in.stride_bytes[1] == tile.size[0] * all->in.stride_bytes[0] ? tile.size[1] : 1;
    float least[VP_SUMMIT_COMPONENTS];
    memcpy(least, all->grounds[worker], sizeof least);
    for (int64_t z = tile.index[2]; z < tile.index[2] + tile.size[2]; z++)
        for (int64_t y = tile.index[1]; y < tile.index[1] + tile.size[1]; y += rows)
            all->loops->lower(least, all->in.components, pixel_at(all, tile.index[0], y, z),
                              rows * tile.size[0]);
    memcpy(all->grounds[worker], least, sizeof least);
    return VP_OK;
}

static vp_status search_volume(vp_job *job, search *all, double lower)
{
    const size_t tiles = vp_region_tile_count(&all->volume, all->shape);
    for (int i = 0; i < vp_job_workers(job); i++)
        for (int c = 0; c < VP_SUMMIT_COMPONENTS; c++) all->grounds[i][c] = INFINITY;
    vp_status status = vp_job_parallel(job, tiles, lower_ground, all);
    all->floor = NAN;
    for (int c = 0; c < all->in.components; c++) {
        float ground = INFINITY;
        for (int i = 0; i < vp_job_workers(job); i++) ground = fminf(ground, all->grounds[i][c]);
        /* Nothing is above an infinite ground, and no sample passes a NaN. */
        all->floors[c] = ground == INFINITY ? NAN
                                            : fmaxf(nextafterf(ground, INFINITY),
                                                    (float)vp_bound_above(lower, VP_F32));
        all->floor = fminf(all->floor, all->floors[c]);
    }
    return status != VP_OK ? status : vp_job_parallel(job, tiles, search_tile, all);
}

vp_status vp_mark_summits(vp_job *job, const uint32_t radius[3], double lower, bool *is_done)
{
    const vp_info *info = vp_filter_input_info(job->filter, 0);
    const int64_t *size = info->size;
    search all = {&VP_FOR_JOB(vp_summit_types, job)->of[info->type],
                  .volume = {{0}, {size[0], size[1], size[2], 1}},
                  .radius = {radius[0], radius[1], radius[2]}};
    *is_done = false;
    if (!all.loops->mark || info->components > VP_SUMMIT_COMPONENTS ||
        vp_most(radius[0], vp_most(radius[1], radius[2])) > MOST_RADIUS)
        return VP_OK;
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    int64_t *shape = all.shape;
    shape[0] = vp_least(size[0], TILE_WIDTH / info->components);
    shape[1] =
        vp_least(size[1], vp_most(TILE_ROWS + 4 * all.radius[1], TILE_PIXELS / 8 / shape[0]));
    shape[2] = vp_least(size[2], vp_divide_up(TILE_PIXELS, shape[0] * shape[1]) + all.radius[2]);
    shape[3] = 1;
    all.pitch_bytes = vp_round_up((shape[0] + 2 * all.radius[0]) * all.in.stride_bytes[0], 64);
    all.worker_bytes = all.pitch_bytes * (2 + (radius[2] ? shape[1] + 2 * all.radius[1] : 0));
    const size_t workers = (size_t)vp_job_workers(job);
    const size_t busy =
        (size_t)vp_least((int64_t)workers, (int64_t)vp_region_tile_count(&all.volume, shape));
    void *memory = NULL;
    status = vp_job_memory(job, busy * (size_t)all.worker_bytes + workers * sizeof *all.grounds,
                           &memory);
    if (status != VP_OK) return status;
    all.memory = memory;
    all.grounds = (void *)(all.memory + busy * (size_t)all.worker_bytes);
    for (int64_t *t = &all.volume.index[3]; *t < size[3] && status == VP_OK && !all.gave_up; ++*t)
        status = search_volume(job, &all, lower);
    *is_done = !all.gave_up;
    return status;
}

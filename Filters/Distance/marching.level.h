/* A visit to one tile of arrival times, for one vector level. */
#include "Filters/floats.h"
#include "marching.h"

#include <float.h>
#include <string.h>

/* ---- What eikonal.h needs ---- */

#define bits_of(values) ((ints)(values))
#define floats_of(bits) ((floats)(bits))
#define quotient(a, b) ((a) / (b))

#if VP_VECTOR_BYTES == 64
#define least_bits(a, b) ((ints)_mm512_min_epi32((__m512i)(a), (__m512i)(b)))
#define any_set(bits) (_mm512_test_epi32_mask((__m512i)(bits), (__m512i)(bits)) != 0)
#elif VP_VECTOR_BYTES == 32
#define least_bits(a, b) ((ints)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
#define any_set(bits) (!_mm256_testz_si256((__m256i)(bits), (__m256i)(bits)))
#else
VP_INLINE ints least_bits(ints a, ints b)
{
    return b + ((a - b) & (a < b));
}

VP_INLINE bool any_set(ints bits)
{
    uint64_t halves[2];
    memcpy(halves, &bits, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}
#endif

#include "eikonal.h"

/* ---- The tile's copy ---- */

/* With a border of one row along y and z. A row's neighbours along x lie in the gaps beside it. */
enum { MOST_ROWS = 3 * (VP_MARCHING_ROWS + 2), PITCH = 2 * LANES };

typedef struct copy {
    floats speeds[VP_MARCHING_ROWS];
    float *rows[VP_MARCHING_ROWS];
    ptrdiff_t steps[3];
    uint64_t present;     /* the rows within the image */
    uint64_t edges[3][2]; /* those at each face of a whole tile */
    _Alignas(floats) float times[LANES + MOST_ROWS * PITCH];
} copy;

VP_INLINE floats load_row(const float *from, ptrdiff_t step, int count, float beyond)
{
    if (step == 1 && count == LANES) return load(from);
    floats values = splat(beyond);
    for (int i = 0; i < count; i++) values[i] = from[i * step];
    return values;
}

VP_INLINE bool has_place(const vp_marching_tile *tile, int axis, int place)
{
    return place < 0 ? tile->beside[axis][0] : place < tile->size[axis] || tile->beside[axis][1];
}

static void fetch(const vp_marching_tile *tile, copy *own)
{
    const ptrdiff_t *steps = tile->time_steps;
    const int *size = tile->size;
    own->steps[0] = 1;
    own->steps[1] = PITCH;
    own->steps[2] = (ptrdiff_t)PITCH * (tile->height + 2);
    own->present = 0;
    for (int z = -1; z <= size[2]; z++)
        for (int y = -1; y <= size[1]; y++) {
            const int outside = (y < 0 || y == size[1]) + (z < 0 || z == size[2]);
            if (outside == 2) continue;
            float *row = own->times + LANES + (y + 1) * own->steps[1] + (z + 1) * own->steps[2];
            *(floats *)row = splat(INFINITY);
            if (!has_place(tile, 1, y) || !has_place(tile, 2, z)) continue;
            const float *times = tile->time + y * steps[1] + z * steps[2];
            *(floats *)row = load_row(times, steps[0], size[0], INFINITY);
            if (outside) continue;
            row[-1] = tile->beside[0][0] ? times[-steps[0]] : INFINITY;
            row[LANES] = tile->beside[0][1] ? times[LANES * steps[0]] : INFINITY;
            const int number = z * tile->height + y;
            const float *speeds = tile->speed + y * tile->speed_steps[1] + z * tile->speed_steps[2];
            own->speeds[number] =
                most(load_row(speeds, tile->speed_steps[0], size[0], 0), splat(0));
            own->rows[number] = row;
            own->present |= 1ULL << number;
        }
    const uint64_t slice = UINT64_MAX >> (VP_MARCHING_ROWS - tile->height);
    own->edges[1][0] = UINT64_MAX / slice;
    own->edges[1][1] = own->edges[1][0] << (tile->height - 1);
    own->edges[2][0] = slice;
    own->edges[2][1] = slice << (VP_MARCHING_ROWS - tile->height);
}

/* Returns those of the rows that change. They do not depend on each other, and the work is in two
 * loops so that each is short enough for the processor to overlap its turns. */
VP_INLINE uint64_t update(const vp_eikonal *grid, const copy *own, uint64_t rows)
{
    struct {
        floats before[3], estimate;
    } stages[VP_MARCHING_ROWS / 2], *stage = stages;
    for (uint64_t rest = rows; rest; rest &= rest - 1, stage++) {
        const int number = __builtin_ctzll(rest);
        const float *row = own->rows[number];
        VP_UNROLL for (int axis = 0; axis < 3; axis++)
        {
            stage->before[axis] = least(load(row - own->steps[axis]), load(row + own->steps[axis]));
        }
        stage->estimate = estimate_time(grid, stage->before, own->speeds[number]);
    }
    uint64_t fallen = 0;
    for (stage = stages; rows; rows &= rows - 1, stage++) {
        const int number = __builtin_ctzll(rows);
        floats *row = (floats *)own->rows[number];
        const floats time =
            earlier_time(grid, *row, stage->before, own->speeds[number], stage->estimate);
        fallen |= (uint64_t)any_set(bits_of(time) ^ bits_of(*row)) << number;
        *row = time;
    }
    return fallen;
}

/* Updates the rows of a chessboard's two colours in turn, and returns all that have changed. */
static uint64_t settle(const vp_eikonal *grid, const copy *own, int height, uint64_t pending)
{
    uint64_t changed = 0, colour = 0;
    for (int row = 0, y = 0, z = 0; row < VP_MARCHING_ROWS; row++, y++) {
        if (y == height) y = 0, z++;
        colour |= (uint64_t)((y + z) & 1) << row;
    }
    for (; (pending &= own->present); colour = ~colour) {
        const uint64_t fallen = update(grid, own, pending & colour);
        changed |= fallen;
        pending = (pending & ~colour) | fallen | (fallen & ~own->edges[1][0]) >> 1 |
                  (fallen & ~own->edges[1][1]) << 1;
        if (height < VP_MARCHING_ROWS) pending |= fallen << height | fallen >> height;
    }
    return changed;
}

/* Stores a row, and wakes the rows of other tiles that are later than a pixel that has changed. */
VP_INLINE void deliver(const vp_marching_tile *tile, const copy *own, int number,
                       vp_marching_visit *visit, floats earliest[3][2])
{
    const ptrdiff_t *steps = tile->time_steps;
    const int z = number / tile->height, y = number - z * tile->height;
    const float *row = own->rows[number];
    float *times = tile->time + y * steps[1] + z * steps[2];
    const floats time = load(row), old = load_row(times, steps[0], tile->size[0], INFINITY);
    const floats news = choose(time, old, time, splat(INFINITY));
    if (steps[0] == 1 && tile->size[0] == LANES)
        memcpy(times, row, sizeof time);
    else
        for (int i = 0; i < tile->size[0]; i++) times[i * steps[0]] = row[i];
    for (int side = 0; side < 2; side++) {
        const float end = side ? news[LANES - 1] : news[0];
        if (end < row[side ? LANES : -1]) {
            visit->woken[0][side] |= 1ULL << number;
            earliest[0][side] = least(earliest[0][side], splat(end));
        }
        for (int axis = 1; axis < 3; axis++) {
            if (!(own->edges[axis][side] >> number & 1)) continue;
            const floats beyond = load(row + (side ? 1 : -1) * own->steps[axis]);
            const floats ahead = choose(news, beyond, news, splat(INFINITY));
            const int across = axis == 1 ? tile->height - 1 : VP_MARCHING_ROWS - tile->height;
            visit->woken[axis][side] |= (uint64_t)any_set(bits_of(ahead) ^ bits_of(splat(INFINITY)))
                                        << (side ? number - across : number + across);
            earliest[axis][side] = least(earliest[axis][side], ahead);
        }
    }
}

static void visit_tile(const vp_eikonal *grid, const vp_marching_tile *tile,
                       vp_marching_visit *visit)
{
    copy own;
    floats earliest[3][2];
    fetch(tile, &own);
    for (int face = 0; face < 6; face++) {
        earliest[face / 2][face % 2] = splat(INFINITY);
        visit->woken[face / 2][face % 2] = 0;
    }
    for (uint64_t rest = settle(grid, &own, tile->height, visit->rows); rest; rest &= rest - 1)
        deliver(tile, &own, __builtin_ctzll(rest), visit, earliest);
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            if (!tile->beside[axis][side]) visit->woken[axis][side] = 0;
            float *time = &visit->times[axis][side];
            *time = INFINITY;
            for (int i = 0; i < LANES && visit->woken[axis][side]; i++)
                if (earliest[axis][side][i] < *time) *time = earliest[axis][side][i];
        }
}

const vp_marching_loops VP_LEVEL_NAME(vp_marching_loops) = {LANES, visit_tile};

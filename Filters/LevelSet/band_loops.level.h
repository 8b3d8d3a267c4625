/* The loops of band_loops.h, written for the compiler to vectorise. */
#include "Core/checked.h"
#include "Filters/bytes.h"
#include "band_loops.h"

#include <string.h>

enum { RUN = 8, SEGMENT = 128 }; /* pixels of a row; every tile is a whole number of runs wide */

/* ---- Whole rows, before and after the steps ---- */

/* The rows of pixels in a row of tiles, absent ones included. */
static int row_count(const vp_band *band)
{
    return VP_BAND_TILE >> band->bits[0];
}

/* Finds y and z of one of them, and whether it is in the image. */
static bool find_row(const vp_band *band, size_t item, int row, int32_t at[3])
{
    vp_band_locate(band, (uint32_t)item * (uint32_t)band->tiles[0], at);
    for (int axis = 1; axis < 3; axis++)
        at[axis] += vp_band_within(band, axis, row << band->bits[0]);
    return at[1] < band->size[1] && at[2] < band->size[2];
}

static const float *row_of(const vp_band_image *image, int32_t y, int32_t z)
{
    return image->samples + y * image->stride[1] + z * image->stride[2];
}

static uint32_t greater(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static vp_status survey(void *user, size_t item, int worker)
{
    const vp_band_field *field = user;
    uint32_t peak = field->findings[worker].census.peak;
    int32_t at[3];
    for (int row = 0; row < row_count(&field->band); row++) {
        if (!find_row(&field->band, item, row, at)) continue;
        const float *feature = row_of(&field->feature, at[1], at[2]);
        for (int32_t x = 0; x < field->band.size[0]; x++) {
            uint32_t bits = vp_bits_of_f32(vp_band_abs(feature[x]));
            peak = greater(peak, bits & -(uint32_t)vp_band_is_finite(feature[x]));
        }
    }
    field->findings[worker].census.peak = peak;
    return VP_OK;
}

/* A segment's sums fit 32 bits, as no whole number reaches 2^24. */
static void add_feature(const vp_band *band, const float *start, const float *feature, int count,
                        vp_band_census *found)
{
    int32_t all = 0, all_sum = 0, inside = 0, inside_sum = 0;
    for (int x = 0; x < count; x++) {
        int32_t whole = vp_band_whole(band, feature[x]), counts = vp_band_is_finite(feature[x]);
        int32_t is_inside = -(start[x] <= 0);
        all += counts;
        all_sum += whole;
        inside += counts & is_inside;
        inside_sum += whole & is_inside;
    }
    found->count += all;
    found->sum += all_sum;
    found->tally.count += inside;
    found->tally.sum += inside_sum;
}

/* Plants `count` pixels from `at` on, and tells whether any may be active. */
static bool plant_segment(const vp_band_field *field, const int32_t at[3], int count,
                          int16_t levels[restrict SEGMENT], uint32_t *signs)
{
    const vp_band band = field->band;
    const float *row = row_of(&field->start, at[1], at[2]), *here = row + at[0], *beside[4];
    for (int k = 0; k < 4; k++)
        beside[k] =
            at[0] + row_of(&field->start, vp_band_clamp(&band, 1, at[1] + (k == 1) - (k == 0)),
                           vp_band_clamp(&band, 2, at[2] + (k == 3) - (k == 2)));
    const float first = row[vp_band_clamp(&band, 0, at[0] - 1)];
    const float last = row[vp_band_clamp(&band, 0, at[0] + count)];
    int negative = (first < 0) + (last < 0), positive = !(first <= 0) + !(last <= 0);
    for (int x = 0; x < count; x++) {
        negative += here[x] < 0;
        positive += !(here[x] <= 0);
        VP_UNROLL
        for (int k = 0; k < 4; k++) {
            negative += beside[k][x] < 0;
            positive += !(beside[k][x] <= 0);
        }
    }
    *signs |= (negative ? VP_BAND_NEGATIVE : 0U) | (positive ? VP_BAND_POSITIVE : 0U);
    if (negative == 5 * count + 2 || positive == 5 * count + 2) {
        for (int x = 0; x < SEGMENT; x++) levels[x] = positive ? VP_BAND_FAR : ~VP_BAND_FAR;
        return false;
    }
    float line[SEGMENT + 2];
    line[0] = first;
    memcpy(line + 1, here, (size_t)count * sizeof *line);
    line[count + 1] = last;
    for (int x = 0; x < count; x++)
        levels[x] = vp_band_plant(&band, here[x],
                                  (const float[]){line[x], line[x + 2], beside[0][x], beside[1][x],
                                                  beside[2][x], beside[3][x]});
    return true;
}

/* The faces that the active pixels of a run lie on. */
static uint8_t touched_by(const int16_t levels[RUN], const uint16_t faces[RUN])
{
    uint16_t touched = 0;
#pragma GCC unroll 1
    for (int k = 0; k < RUN; k++) touched |= faces[k] & -(uint16_t)vp_band_is_active(levels[k]);
    return (uint8_t)touched;
}

static vp_status plant(void *user, size_t item, int worker)
{
    const vp_band_field *field = user;
    const vp_band band = field->band;
    vp_band_census *found = &field->findings[worker].census;
    const int32_t width = band.tiles[0] << band.bits[0];
    int32_t at[3];
    for (int row = 0; row < row_count(&band); row++) {
        bool is_present = find_row(&band, item, row, at);
        int64_t first = vp_band_place(&band, 1, at[1]) + vp_band_place(&band, 2, at[2]);
        for (at[0] = 0; at[0] < width; at[0] += SEGMENT) {
            int16_t levels[SEGMENT];
            int count = is_present ? (int)vp_most(vp_least(band.size[0] - at[0], SEGMENT), 0) : 0;
            bool is_mixed = count && plant_segment(field, at, count, levels, &found->signs);
            if (count && band.method == VP_BAND_CHAN_VESE)
                add_feature(&band, row_of(&field->start, at[1], at[2]) + at[0],
                            row_of(&field->feature, at[1], at[2]) + at[0], count, found);
            for (int x = count; x < SEGMENT; x++) levels[x] = VP_BAND_ABSENT;
            for (int x = 0; x < SEGMENT && at[0] + x < width; x += RUN) {
                int64_t place = first + vp_band_place(&band, 0, at[0] + x);
                memcpy(field->levels + place, levels + x, RUN * sizeof *levels);
                memcpy(field->spare + place, levels + x, RUN * sizeof *levels);
                if (is_mixed)
                    field->touched[place / VP_BAND_TILE] |=
                        touched_by(levels + x, field->faces + place % VP_BAND_TILE);
            }
        }
    }
    return VP_OK;
}

static vp_status emit(void *user, size_t item, int worker)
{
    const vp_band_field *field = user;
    const vp_band band = field->band;
    uint32_t signs = 0;
    int32_t at[3];
    for (int row = 0; row < row_count(&band); row++) {
        if (!find_row(&band, item, row, at)) continue;
        const int16_t *first =
            field->levels + vp_band_place(&band, 1, at[1]) + vp_band_place(&band, 2, at[2]);
        float *out =
            field->result + at[1] * field->result_stride[1] + at[2] * field->result_stride[2];
        for (int32_t from = 0; from < band.size[0]; from += SEGMENT) {
            int16_t levels[SEGMENT];
            int count = (int)vp_least(band.size[0] - from, SEGMENT);
            for (int x = 0; x < count; x += RUN)
                memcpy(levels + x, first + vp_band_place(&band, 0, from + x), RUN * sizeof *levels);
            for (int x = 0; x < count; x++) {
                out[from + x] = vp_band_distance(&band, levels[x]);
                signs |= vp_band_sign(levels[x]);
            }
        }
    }
    field->findings[worker].census.signs |= signs;
    return VP_OK;
}

/* ---- The steps ---- */

static size_t share_size(const vp_band_field *field, size_t item)
{
    return (size_t)vp_least(VP_SHARE_TILES, (int64_t)(field->listed - item * VP_SHARE_TILES));
}

static vp_status inspect(void *user, size_t item, int worker)
{
    const vp_band_field *field = user;
    uint8_t strays = 0;
    for (size_t i = 0; i < share_size(field, item); i++) {
        size_t tile = field->list[item * VP_SHARE_TILES + i];
        const int16_t *levels = field->levels + tile * VP_BAND_TILE;
        uint8_t *restrict noted = field->close + tile * VP_CLOSE_BYTES;
        for (int k = 0; k < VP_CLOSE_BYTES; k++) {
            uint8_t active = 0, close = 0;
            VP_UNROLL
            for (int bit = 0; bit < 8; bit++) {
                active |= vp_band_is_active(levels[bit * VP_CLOSE_BYTES + k]) ? 1 << bit : 0;
                close |= vp_band_is_close(levels[bit * VP_CLOSE_BYTES + k]) ? 1 << bit : 0;
            }
            strays |= active & ~noted[k];
            noted[k] = close;
        }
    }
    field->findings[worker].census.tally.has_strayed |= strays != 0;
    return VP_OK;
}

/* Rates the first `count` pixels, and adds them to the share. */
static void rate_batch(const vp_band_field *field, vp_band_batch *restrict batch, int count,
                       vp_band_share *share, uint32_t peaks[3])
{
    const vp_band band = field->band;
    const vp_band_image feature = field->feature, smooth = field->smooth;
    const float means[2] = {field->means[0], field->means[1]};
    for (int lane = 0; lane < count; lane++)
        vp_band_gather_levels(&band, field->levels, batch, lane);
    if (band.method == VP_BAND_GEODESIC) {
        for (int lane = 0; lane < count; lane++) vp_band_gather_pixel(&feature, batch, lane);
        for (int lane = 0; lane < count && band.advection != 0; lane++)
            vp_band_gather_slopes(&band, &smooth, batch, lane);
        for (int lane = 0; lane < VP_BAND_LANES; lane++) vp_band_geodesic(&band, batch, lane);
    } else {
        for (int lane = 0; lane < VP_BAND_LANES; lane++) vp_band_find_cell(batch, lane);
        for (int lane = 0; lane < count; lane++) vp_band_gather_cell(&band, &feature, batch, lane);
        if (band.method == VP_BAND_THRESHOLD)
            for (int lane = 0; lane < VP_BAND_LANES; lane++) vp_band_threshold(&band, batch, lane);
        else
            for (int lane = 0; lane < VP_BAND_LANES; lane++)
                vp_band_chan_vese(&band, batch, lane, means);
    }
    for (int term = 0; term < 3; term++) {
        uint32_t peak = peaks[term];
        for (int lane = 0; lane < count; lane++)
            peak = greater(peak, vp_bits_of_f32(batch->terms[term][lane]));
        peaks[term] = peak;
    }
    memcpy(share->rates + share->count, batch->rate, (size_t)count * sizeof *batch->rate);
    share->count += (size_t)count;
}

/* A bit for each active pixel of 64. */
static uint64_t find_active(const int16_t *levels)
{
    uint64_t bits = 0;
#ifdef __SSE2__
    _Static_assert(VP_BAND_HALF == 1 << 12, "the shifts below");
    for (int k = 0; k < 64; k += 16) {
        const __m128i *eights = (const __m128i *)(levels + k);
        /* A level is active if its top four bits are all alike: as a number, 0 or -1. */
        __m128i tops = _mm_packs_epi16(_mm_srai_epi16(_mm_load_si128(eights), 12),
                                       _mm_srai_epi16(_mm_load_si128(eights + 1), 12));
        __m128i alike = _mm_cmpeq_epi8(tops, _mm_cmplt_epi8(tops, _mm_setzero_si128()));
        bits |= (uint64_t)_mm_movemask_epi8(alike) << k;
    }
#else
    uint8_t active[64];
    for (int k = 0; k < 64; k++) active[k] = vp_band_is_active(levels[k]);
    for (int k = 0; k < 64; k += 16) bits |= (uint64_t)(vp_zero_bits(active + k) ^ 0xffff) << k;
#endif
    return bits;
}

static void clear_tile(const int16_t *restrict levels, int16_t *restrict cleared)
{
    for (int pixel = 0; pixel < VP_BAND_TILE; pixel++)
        cleared[pixel] = vp_band_clear(levels[pixel]);
}

static vp_status rate(void *user, size_t item, int worker)
{
    const vp_band_field *field = user;
    const vp_band *band = &field->band;
    vp_band_share *share = &field->shares[item];
    uint32_t *peaks = field->findings[worker].census.tally.peaks;
    _Alignas(64) vp_band_batch batch = {0};
    int count = 0;
    share->count = 0;
    for (size_t i = 0; i < share_size(field, item); i++) {
        uint32_t tile = field->list[item * VP_SHARE_TILES + i];
        const int16_t *levels = field->levels + (size_t)tile * VP_BAND_TILE;
        clear_tile(levels, field->spare + (size_t)tile * VP_BAND_TILE);
        int32_t corner[3];
        vp_band_locate(band, tile, corner);
        for (int first = 0; first < VP_BAND_TILE; first += 64) {
            for (uint64_t bits = find_active(levels + first); bits; bits &= bits - 1) {
                int pixel = first + __builtin_ctzll(bits);
                share->pixels[share->count + (size_t)count] =
                    (uint16_t)(i * VP_BAND_TILE + (size_t)pixel);
                for (int axis = 0; axis < 3; axis++)
                    batch.at[axis][count] = corner[axis] + vp_band_within(band, axis, pixel);
                if (++count < VP_BAND_LANES) continue;
                rate_batch(field, &batch, count, share, peaks);
                count = 0;
            }
        }
    }
    if (count) rate_batch(field, &batch, count, share, peaks);
    return VP_OK;
}

/* Takes a pixel's feature into the sums for the inside (side 1), or out of them (-1). */
static void change_sides(const vp_band_field *field, uint32_t tile, int pixel, int side,
                         vp_band_tally *tally)
{
    int32_t at[3];
    vp_band_locate(&field->band, tile, at);
    for (int axis = 0; axis < 3; axis++) at[axis] += vp_band_within(&field->band, axis, pixel);
    float feature = row_of(&field->feature, at[1], at[2])[at[0]];
    tally->count += vp_band_is_finite(feature) ? side : 0;
    tally->sum += (int64_t)side * vp_band_whole(&field->band, feature);
}

static vp_status move(void *user, size_t item, int worker)
{
    const vp_band_field *field = user;
    const vp_band_share *share = &field->shares[item];
    vp_band_tally *tally = &field->findings[worker].census.tally;
    int32_t changes[VP_SHARE_PIXELS];
    int64_t squares = 0;
    for (size_t i = 0; i < share->count; i++) {
        changes[i] = vp_band_change(share->rates[i], field->pace);
        squares += (int64_t)changes[i] * changes[i];
    }
    for (size_t i = 0; i < share->count; i++) {
        uint32_t tile = field->list[item * VP_SHARE_TILES + share->pixels[i] / VP_BAND_TILE];
        int pixel = share->pixels[i] % VP_BAND_TILE;
        int16_t *level = field->spare + (size_t)tile * VP_BAND_TILE + pixel;
        int side = (*level + changes[i] <= 0) - (*level <= 0);
        *level = (int16_t)(*level + changes[i]);
        if (field->band.method == VP_BAND_CHAN_VESE && side)
            change_sides(field, tile, pixel, side, tally);
    }
    tally->active += (int64_t)share->count;
    tally->squares += squares;
    return VP_OK;
}

/* Each neighbour is loaded both from this tile and from the next, and the right one is chosen, so
 * that the loop is the same for tiles of any shape. Returns the faces that are touched. */
static uint8_t spread_tile(const vp_band_field *field, uint32_t tile, const int16_t *from,
                           int16_t *restrict to)
{
    const vp_band *band = &field->band;
    const int16_t *own = from + (size_t)tile * VP_BAND_TILE, *within[6], *beyond[6];
    uint32_t open = vp_band_locate(band, tile, (int32_t[3]){0});
    const int16_t *absent = from - VP_BAND_TILE;
    VP_UNROLL
    for (int face = 0; face < 6; face++) {
        int64_t next = (int64_t)vp_band_behind(band, tile, face) * VP_BAND_TILE;
        within[face] = own + vp_band_hop(band, face, false);
        beyond[face] = open >> face & 1 ? from + next + vp_band_hop(band, face, true) : absent;
    }
    uint16_t touched = 0;
    for (int pixel = 0; pixel < VP_BAND_TILE; pixel++) {
        int16_t level = own[pixel];
        uint16_t faces = field->faces[pixel], nearest = UINT16_MAX;
        VP_UNROLL
        for (int face = 0; face < 6; face++) {
            int16_t a = within[face][pixel], b = beyond[face][pixel];
            nearest = vp_band_nearer(nearest, level, (int16_t)(faces & 1 << face ? b : a));
        }
        int16_t spread = vp_band_spread(level, nearest);
        to[pixel] = spread;
        uint16_t stays = vp_band_is_near(level) ? VP_BAND_SELF : 0;
        touched |= vp_band_is_near(spread) ? faces : stays;
    }
    return (uint8_t)touched;
}

static vp_status spread(void *user, size_t item, int worker)
{
    (void)worker;
    const vp_band_field *field = user;
    const int16_t *from = field->spreads_back ? field->spare : field->levels;
    int16_t *to = field->spreads_back ? field->levels : field->spare;
    for (size_t i = 0; i < share_size(field, item); i++) {
        uint32_t tile = field->list[item * VP_SHARE_TILES + i];
        field->touched[tile] = spread_tile(field, tile, from, to + (size_t)tile * VP_BAND_TILE);
    }
    return VP_OK;
}

const vp_band_loops VP_LEVEL_NAME(vp_band_loops) = {survey, plant, emit,  inspect,
                                                    rate,   move,  spread};

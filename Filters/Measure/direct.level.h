/* The loops of direct.h. */
#include "Core/device.h"
#include "Filters/Measure/direct.h"

#include <string.h>

/* Rows that follow one another in both inputs pass for one. */
VP_INLINE vp_cell joined(const vp_cell *cell, ptrdiff_t pixel_bytes)
{
    vp_cell own = *cell;
    if (own.pitch_bytes[0] == own.width * pixel_bytes && own.pitch_bytes[1] == own.pitch_bytes[0])
        own.width *= own.rows, own.rows = 1;
    return own;
}

/* Each component's slots take an equal share of each row, whichever samples those are. */
VP_INLINE void each_share(vp_cell_function *add, const vp_cell *cell, ptrdiff_t sample_bytes,
                          double *totals, int slots)
{
    const vp_cell whole = joined(cell, cell->components * sample_bytes);
    for (int c = 0; c < cell->components; c++) {
        vp_cell share = whole;
        double own[VP_MAX_TOTALS];
        for (int input = 0; input < 2; input++)
            share.first[input] += c * share.width * sample_bytes;
        add(&share, own);
        for (int slot = 0; slot < slots; slot++) totals[slot * cell->components + c] = own[slot];
    }
}

/* A number is 256 high + low. Products of such parts fit 32 bits over a whole cell. */
typedef struct squares {
    int32_t lows, mixed, highs;
} squares;

VP_INLINE void add_square(squares *total, int32_t value)
{
    const int16_t low = (int16_t)(value & 255), high = (int16_t)(value >> 8);
    total->lows += low * low;
    total->mixed += low * high;
    total->highs += high * high;
}

VP_INLINE double sum_of(squares total)
{
    return 65536.0 * total.highs + 512.0 * total.mixed + total.lows;
}

#define INTEGER_LOOPS(T, UNSIGNED)                                                                 \
    static void moments_share_##T(const vp_cell *given, double *totals)                            \
    {                                                                                              \
        const vp_cell cell = *given;                                                               \
        vp_##T least = *(const vp_##T *)cell.first[0], most = least;                               \
        int32_t sum = 0;                                                                           \
        squares square = {0};                                                                      \
        for (ptrdiff_t y = 0; y < cell.rows; y++) {                                                \
            const vp_##T *values = (const vp_##T *)(cell.first[0] + y * cell.pitch_bytes[0]);      \
            for (ptrdiff_t i = 0; i < cell.width; i++) {                                           \
                least = values[i] < least ? values[i] : least;                                     \
                most = values[i] > most ? values[i] : most;                                        \
                sum += values[i];                                                                  \
                add_square(&square, values[i]);                                                    \
            }                                                                                      \
        }                                                                                          \
        totals[VP_INSIDE] = totals[VP_COUNTED] = (double)(cell.width * cell.rows);                 \
        totals[VP_SUM] = sum;                                                                      \
        totals[VP_SQUARES] = sum_of(square);                                                       \
        totals[VP_MOST] = most;                                                                    \
        totals[VP_MINUS_LEAST] = -(double)least;                                                   \
    }                                                                                              \
    static void compare_share_##T(const vp_cell *given, double *totals)                            \
    {                                                                                              \
        const vp_cell cell = *given;                                                               \
        vp_##UNSIGNED largest = 0;                                                                 \
        uint16_t differing = 0, in_both = 0, sizes = 0;                                            \
        squares square = {0};                                                                      \
        for (ptrdiff_t y = 0; y < cell.rows; y++) {                                                \
            const vp_##T *a = (const vp_##T *)(cell.first[0] + y * cell.pitch_bytes[0]);           \
            const vp_##T *b = (const vp_##T *)(cell.first[1] + y * cell.pitch_bytes[1]);           \
            for (ptrdiff_t i = 0; i < cell.width; i++) {                                           \
                const vp_##T low = a[i] < b[i] ? a[i] : b[i], high = a[i] > b[i] ? a[i] : b[i];    \
                const vp_##UNSIGNED gap = (vp_##UNSIGNED)(high - low);                             \
                const uint8_t in_a = a[i] != 0, in_b = b[i] != 0;                                  \
                largest = gap > largest ? gap : largest;                                           \
                differing += gap != 0;                                                             \
                in_both += in_a & in_b;                                                            \
                sizes += (uint8_t)(in_a + in_b);                                                   \
                add_square(&square, gap);                                                          \
            }                                                                                      \
        }                                                                                          \
        totals[VP_GAP_SQUARES] = sum_of(square);                                                   \
        totals[VP_DIFFERING] = differing;                                                          \
        totals[VP_IN_BOTH] = in_both;                                                              \
        totals[VP_SIZES] = sizes;                                                                  \
        totals[VP_LARGEST_GAP] = largest;                                                          \
    }                                                                                              \
    static void compare_##T(const vp_cell *cell, double *totals)                                   \
    {                                                                                              \
        each_share(compare_share_##T, cell, sizeof(vp_##T), totals, VP_COMPARE_SLOTS);             \
    }
_Static_assert(2 * VP_CELL_WIDTH * VP_CELL_HEIGHT <= UINT16_MAX, "a cell's counts must fit");
INTEGER_LOOPS(u8, u8)
INTEGER_LOOPS(u16, u16)
INTEGER_LOOPS(i16, u16)

#ifdef __AVX2__
#include <immintrin.h>

/* The compiler finds neither the sums of bytes nor their squares in pairs. */
static void moments_share_of_bytes(const vp_cell *given, double *totals)
{
    typedef uint8_t bytes __attribute__((vector_size(32)));
    typedef int32_t words __attribute__((vector_size(32)));
    const vp_cell cell = *given;
    const ptrdiff_t wide = cell.width / 32 * 32;
    const __m256i zero = _mm256_setzero_si256();
    __m256i least = _mm256_set1_epi8(-1), most = zero;
    words sum = {0}, square = {0};
    for (ptrdiff_t y = 0; y < cell.rows; y++) {
        for (ptrdiff_t x = 0; x < wide; x += 32) {
            const __m256i values =
                _mm256_loadu_si256((const void *)(cell.first[0] + y * cell.pitch_bytes[0] + x));
            const __m256i low = _mm256_unpacklo_epi8(values, zero),
                          high = _mm256_unpackhi_epi8(values, zero);
            least = _mm256_min_epu8(least, values);
            most = _mm256_max_epu8(most, values);
            sum += (words)_mm256_sad_epu8(values, zero);
            square += (words)_mm256_madd_epi16(low, low) + (words)_mm256_madd_epi16(high, high);
        }
    }
    /* The columns that are left; without any, this gives the first pixel's range. */
    vp_cell rest = cell;
    rest.width -= wide;
    if (rest.width > 0) rest.first[0] += wide;
    moments_share_u8(&rest, totals);
    uint8_t lowest = (uint8_t)-totals[VP_MINUS_LEAST], highest = (uint8_t)totals[VP_MOST];
    for (int i = 0; i < 32; i++) {
        lowest = ((bytes)least)[i] < lowest ? ((bytes)least)[i] : lowest;
        highest = ((bytes)most)[i] > highest ? ((bytes)most)[i] : highest;
    }
    for (int i = 0; i < 8; i++) totals[VP_SUM] += sum[i], totals[VP_SQUARES] += square[i];
    totals[VP_INSIDE] = totals[VP_COUNTED] = (double)(cell.width * cell.rows);
    totals[VP_MOST] = highest;
    totals[VP_MINUS_LEAST] = -(double)lowest;
}
#else
#define moments_share_of_bytes moments_share_u8
#endif

#define MOMENTS(T, share)                                                                          \
    static void moments_##T(const vp_cell *cell, double *totals)                                   \
    {                                                                                              \
        each_share(share, cell, sizeof(vp_##T), totals, VP_MOMENT_SLOTS);                          \
    }
MOMENTS(u8, moments_share_of_bytes)
MOMENTS(u16, moments_share_u16)
MOMENTS(i16, moments_share_i16)

/* ---- Floats ---- */

#ifdef __AVX2__
/* A group of lanes fits the registers. It goes down a batch of rows, which fits the first cache. */
enum { GROUP = VP_VECTOR_BYTES / 4, LONGEST_ROW = VP_DIRECT_COMPONENTS * VP_CELL_WIDTH };
enum { MOST_LANES = VP_DIRECT_COMPONENTS * VP_REDUCE_LANES };

/* A NaN in `a` loses. */
#if VP_VECTOR_BYTES == 64
#define GREATER(a, b) _mm512_max_ps(a, b)
#define LESSER(a, b) _mm512_min_ps(a, b)
#define LOWER_HALF(a) _mm512_cvtps_pd(_mm512_castps512_ps256(a))
#define UPPER_HALF(a) _mm512_cvtps_pd(_mm512_extractf32x8_ps(a, 1))
#else
#define GREATER(a, b) _mm256_max_ps(a, b)
#define LESSER(a, b) _mm256_min_ps(a, b)
#define LOWER_HALF(a) _mm256_cvtps_pd(_mm256_castps256_ps128(a))
#define UPPER_HALF(a) _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1))
#endif

typedef struct lanes {
    double sum[MOST_LANES], squares[MOST_LANES];
    float most[MOST_LANES], least[MOST_LANES];
} lanes;

/* The batch's width is in samples. Meanwhile it fetches the next, in the order of memory.
 * Returns how many count. */
VP_INLINE int32_t add_group(lanes *restrict all, int lane, const vp_cell *batch, uintptr_t *ahead)
{
    typedef float floats __attribute__((vector_size(4 * GROUP), aligned(4), may_alias));
    typedef int32_t masks __attribute__((vector_size(4 * GROUP)));
    typedef double doubles __attribute__((vector_size(4 * GROUP), aligned(8), may_alias));
    doubles *sum = (doubles *)&all->sum[lane], *square = (doubles *)&all->squares[lane];
    doubles sums[2] = {sum[0], sum[1]}, squared[2] = {square[0], square[1]};
    floats most = *(floats *)&all->most[lane], least = *(floats *)&all->least[lane];
    masks counted = {0};
    for (ptrdiff_t y = 0; y < batch->rows; y++) {
        const float *row = (const float *)(batch->first[0] + y * batch->pitch_bytes[0]);
        for (ptrdiff_t x = lane; x < batch->width;
             x += (ptrdiff_t)VP_REDUCE_LANES * batch->components) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the next batch may lie beyond the image */
            __builtin_prefetch((const void *)(*ahead += sizeof(floats)), 0, 2);
            const masks bits = (masks) * (const floats *)(row + x);
            const masks counts = (floats)(bits & INT32_MAX) <= batch->limit;
            const floats value = (floats)(bits & counts), shown = (floats)(bits | ~counts);
            counted -= counts;
            most = GREATER(shown, most);
            least = LESSER(shown, least);
            const doubles halves[2] = {LOWER_HALF(value), UPPER_HALF(value)};
            for (int i = 0; i < 2; i++) sums[i] += halves[i], squared[i] += halves[i] * halves[i];
        }
    }
    for (int i = 0; i < 2; i++) sum[i] = sums[i], square[i] = squared[i];
    *(floats *)&all->most[lane] = most;
    *(floats *)&all->least[lane] = least;
    int32_t count = 0;
    for (int i = 0; i < GROUP; i++) count += counted[i];
    return count;
}

VP_INLINE void add_floats(const vp_cell *cell, int components, double *totals)
{
    _Alignas(64) lanes all;
    _Alignas(64) float padded[LONGEST_ROW];
    for (int i = 0; i < VP_REDUCE_LANES * components; i++)
        all.sum[i] = all.squares[i] = 0, all.most[i] = -INFINITY, all.least[i] = INFINITY;
    const ptrdiff_t samples = cell->width * components;
    const ptrdiff_t width = (samples + GROUP - 1) / GROUP * GROUP;
    const ptrdiff_t most = width < VP_CELL_WIDTH ? VP_CELL_WIDTH / width : 1;
    int32_t counted = 0;
    for (ptrdiff_t top = 0; top < cell->rows; top += most) {
        vp_cell batch = {{cell->first[0] + top * cell->pitch_bytes[0]},
                         {cell->pitch_bytes[0]},
                         width,
                         most < cell->rows - top ? most : cell->rows - top,
                         components,
                         cell->limit};
        uintptr_t ahead =
            (uintptr_t)batch.first[0] + (uintptr_t)(batch.rows * batch.pitch_bytes[0]);
        if (width > samples) {
            /* NaNs, which do not count, fill each row's last group. */
            for (ptrdiff_t y = 0; y < batch.rows; y++) {
                memset(padded + (y + 1) * width - GROUP, 0xff, GROUP * sizeof *padded);
                memcpy(padded + y * width, batch.first[0] + y * batch.pitch_bytes[0],
                       (size_t)samples * sizeof *padded);
            }
            batch.first[0] = (const char *)padded;
            batch.pitch_bytes[0] = width * (ptrdiff_t)sizeof *padded;
        }
        for (int lane = 0; lane < VP_REDUCE_LANES * components && lane < width; lane += GROUP)
            counted += add_group(&all, lane, &batch, &ahead);
    }
    VP_UNROLL
    for (int pixels = VP_REDUCE_LANES / 2; pixels > 0; pixels /= 2) {
        for (int i = 0, half = pixels * components; i < half; i++) {
            all.sum[i] += all.sum[i + half];
            all.squares[i] += all.squares[i + half];
            all.most[i] = all.most[i + half] > all.most[i] ? all.most[i + half] : all.most[i];
            all.least[i] = all.least[i + half] < all.least[i] ? all.least[i + half] : all.least[i];
        }
    }
    for (int c = 0; c < components; c++) {
        const double own[] = {[VP_COUNTED] = c == 0 ? counted : 0,
                              [VP_INSIDE] = (double)(cell->width * cell->rows),
                              [VP_SUM] = all.sum[c],
                              [VP_SQUARES] = all.squares[c],
                              [VP_MOST] = all.most[c],
                              [VP_MINUS_LEAST] = -all.least[c]};
        for (int slot = 0; slot < VP_MOMENT_SLOTS; slot++)
            totals[slot * components + c] = own[slot];
    }
}

static void moments_f32(const vp_cell *cell, double *totals)
{
    if (cell->components == 1)
        add_floats(cell, 1, totals);
    else
        add_floats(cell, cell->components, totals);
}
#else
#define moments_f32 NULL
#endif

const vp_direct_loops VP_LEVEL_NAME(vp_direct_loops) = {
    {[VP_U8] = moments_u8, [VP_U16] = moments_u16, [VP_I16] = moments_i16, [VP_F32] = moments_f32},
    {[VP_U8] = compare_u8, [VP_U16] = compare_u16, [VP_I16] = compare_i16}};

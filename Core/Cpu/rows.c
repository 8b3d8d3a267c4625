/* The CPU engine's own inner loops, for the vector level that VP_LEVEL names. */
#include "Core/Cpu/rows.h"

#include "Core/Cpu/convert.h"

#include <string.h>
#include <voxpipe/kernel/row.h>
#include <voxpipe/kernel/types.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

/* Calls X(type, its constant, its key's type) for each pixel type. */
#define NARROW_TYPES(X)                                                                            \
    X(u8, VP_U8, u8)                                                                               \
    X(i8, VP_I8, u8)                                                                               \
    X(u16, VP_U16, u16)                                                                            \
    X(i16, VP_I16, u16) X(u32, VP_U32, u32) X(i32, VP_I32, u32) X(f16, VP_F16, u16)
#define ALL_TYPES(X)                                                                               \
    NARROW_TYPES(X) X(u64, VP_U64, u64) X(i64, VP_I64, u64) X(f32, VP_F32, u32) X(f64, VP_F64, u64)

#define CONVERTER(name, TO, FROM)                                                                  \
    static void name(void *restrict to, const void *restrict from, ptrdiff_t count)                \
    {                                                                                              \
        ptrdiff_t done = vp_convert_vectors(to, TYPE_##TO, from, TYPE_##FROM, count);              \
        for (ptrdiff_t i = done; i < count; i++)                                                   \
            ((vp_##TO *)to)[i] = vp_##name(((const vp_##FROM *)from)[i]);                          \
    }
#define TYPE_CONSTANT(T, ID, KEY) TYPE_##T = (ID),
enum { ALL_TYPES(TYPE_CONSTANT) };
#define LOADERS(T, ID, KEY) CONVERTER(f32_from_##T, f32, T) CONVERTER(f64_from_##T, f64, T)
#define STORERS(T, ID, KEY)                                                                        \
    CONVERTER(T##_from_f32, T, f32)                                                                \
    CONVERTER(T##_from_f64, T, f64)                                                                \
    CONVERTER(T##_from_i64, T, i64)                                                                \
    CONVERTER(T##_from_u64, T, u64) CONVERTER(key_from_##T, KEY, T) CONVERTER(T##_from_key, T, KEY)
NARROW_TYPES(LOADERS)
#define vp_u16_from_u8(v) (v)
#define vp_u8_from_u16(v) ((vp_u8)((v) < UINT8_MAX ? (v) : UINT8_MAX))
CONVERTER(u16_from_u8, u16, u8)
CONVERTER(u8_from_u16, u8, u16)
ALL_TYPES(STORERS)

/* `vectors` at a time, each with its own chain of additions. */
#define WEIGH_VECTORS(T, vectors)                                                                  \
    for (; i + (ptrdiff_t)((vectors)-1) * LANES < count; i += (ptrdiff_t)(vectors)*LANES) {        \
        vector sum[vectors];                                                                       \
        const vector *centre = (const vector *)((const vp_##T *)lines[0] + i);                     \
        for (int v = 0; v < (vectors); v++) sum[v] = weights[0] * centre[v];                       \
        for (int k = 1; k <= radius; k++) {                                                        \
            const vector *ahead = (const vector *)((const vp_##T *)lines[k] + i);                  \
            const vector *behind = (const vector *)((const vp_##T *)lines[-k] + i);                \
            for (int v = 0; v < (vectors); v++)                                                    \
                sum[v] += weights[k] * (odd ? ahead[v] - behind[v] : ahead[v] + behind[v]);        \
        }                                                                                          \
        for (int v = 0; v < (vectors); v++) ((vector *)(out + i))[v] = sum[v];                     \
    }

#define WEIGHER(T)                                                                                 \
    VP_INLINE void weigh_with_##T(vp_##T *out, const void *const *lines, const vp_##T *weights,    \
                                  int radius, bool odd, ptrdiff_t count)                           \
    {                                                                                              \
        typedef vp_##T vector __attribute__((vector_size(VECTOR_BYTES), aligned(4)));              \
        enum { LANES = VECTOR_BYTES / sizeof(vp_##T) };                                            \
        ptrdiff_t i = 0;                                                                           \
        WEIGH_VECTORS(T, 8)                                                                        \
        WEIGH_VECTORS(T, 4)                                                                        \
        WEIGH_VECTORS(T, 2)                                                                        \
        WEIGH_VECTORS(T, 1)                                                                        \
    }                                                                                              \
    static void weigh_##T(void *out, const void *const *lines, const void *weights, int radius,    \
                          bool odd, ptrdiff_t count)                                               \
    {                                                                                              \
        if (odd)                                                                                   \
            weigh_with_##T(out, lines, weights, radius, true, count);                              \
        else                                                                                       \
            weigh_with_##T(out, lines, weights, radius, false, count);                             \
    }
WEIGHER(f32)
WEIGHER(f64)

/* Two windows slide outwards from the rows, in registers. Unrolled, that takes no moves. */
#define WEIGH_ROWS_AT(k)                                                                           \
    {                                                                                              \
        for (int j = 0; j < LAST; j++)                                                             \
            ahead[j] = ahead[j + 1], behind[LAST - j] = behind[LAST - j - 1];                      \
        ahead[LAST] = *(const vector *)((const real *)lines[(k) + LAST] + i);                      \
        behind[0] = *(const vector *)((const real *)lines[-(k)] + i);                              \
        for (int j = 0; j <= LAST; j++)                                                            \
            sum[j] += weights[k] * (odd ? ahead[j] - behind[j] : ahead[j] + behind[j]);            \
    }

#define ROWS_WEIGHER(T)                                                                            \
    VP_INLINE void weigh_rows_with_##T(vp_##T *restrict out, ptrdiff_t pitch,                      \
                                       const void *const *lines, const vp_##T *weights,            \
                                       ptrdiff_t radius, bool odd, ptrdiff_t count)                \
    {                                                                                              \
        typedef vp_##T real;                                                                       \
        typedef real vector __attribute__((vector_size(VECTOR_BYTES), aligned(4)));                \
        enum { LAST = VP_WEIGHED_ROWS - 1, LANES = VECTOR_BYTES / sizeof(real) };                  \
        for (ptrdiff_t i = 0; i < count; i += LANES) {                                             \
            vector sum[LAST + 1], ahead[LAST + 1], behind[LAST + 1];                               \
            for (int j = 0; j <= LAST; j++) {                                                      \
                ahead[j] = behind[j] = *(const vector *)((const real *)lines[j] + i);              \
                sum[j] = weights[0] * ahead[j];                                                    \
            }                                                                                      \
            ptrdiff_t k = 1;                                                                       \
            for (; k + 3 <= radius; k += 4) {                                                      \
                WEIGH_ROWS_AT(k) WEIGH_ROWS_AT(k + 1) WEIGH_ROWS_AT(k + 2) WEIGH_ROWS_AT(k + 3)    \
            }                                                                                      \
            for (; k <= radius; k++) WEIGH_ROWS_AT(k)                                              \
            for (int j = 0; j <= LAST; j++) *(vector *)(out + j * pitch + i) = sum[j];             \
        }                                                                                          \
    }                                                                                              \
    static void weigh_rows_##T(void *out, ptrdiff_t pitch, const void *const *lines,               \
                               const void *weights, int radius, bool odd, ptrdiff_t count)         \
    {                                                                                              \
        if (odd)                                                                                   \
            weigh_rows_with_##T(out, pitch, lines, weights, radius, true, count);                  \
        else if (radius == 1)                                                                      \
            weigh_rows_with_##T(out, pitch, lines, weights, 1, false, count);                      \
        else if (radius == 2)                                                                      \
            weigh_rows_with_##T(out, pitch, lines, weights, 2, false, count);                      \
        else                                                                                       \
            weigh_rows_with_##T(out, pitch, lines, weights, radius, false, count);                 \
    }
ROWS_WEIGHER(f32)
ROWS_WEIGHER(f64)

static void fold(double *lanes, int components, bool maximum)
{
    for (ptrdiff_t half = (ptrdiff_t)VP_REDUCE_LANES / 2 * components; half >= components;
         half /= 2) {
        const double *restrict upper = lanes + half;
        for (ptrdiff_t i = 0; i < half; i++)
            lanes[i] = !maximum ? lanes[i] + upper[i] : upper[i] > lanes[i] ? upper[i] : lanes[i];
    }
}

static void stream(void *to, const void *from, size_t bytes)
{
    char *out = to;
    const char *in = from;
    size_t done = 0;
#ifdef __x86_64__
    /* Only whole cache lines: a partial one would have to be read after all. */
    done = -(uintptr_t)to % 64;
    if (done > bytes) done = bytes;
    if (done) memcpy(out, in, done);
    for (size_t end = bytes - (bytes - done) % 64; done < end; done += VECTOR_BYTES) {
#if defined(__AVX512F__)
        _mm512_stream_si512((void *)(out + done), _mm512_loadu_si512(in + done));
#elif defined(__AVX2__)
        _mm256_stream_si256((void *)(out + done), _mm256_loadu_si256((const void *)(in + done)));
#else
        _mm_stream_si128((void *)(out + done), _mm_loadu_si128((const void *)(in + done)));
#endif
    }
#endif
    if (done < bytes) memcpy(out + done, in + done, bytes - done);
}

#define LOADER_ENTRIES(T, ID, KEY)                                                                 \
    .convert[VP_F32][ID] = f32_from_##T, .convert[VP_F64][ID] = f64_from_##T,
#define STORER_ENTRIES(T, ID, KEY)                                                                 \
    .convert[ID][VP_F32] = T##_from_f32, .convert[ID][VP_F64] = T##_from_f64,                      \
    .convert[ID][VP_I64] = T##_from_i64, .convert[ID][VP_U64] = T##_from_u64,                      \
    .to_key[ID] = key_from_##T, .from_key[ID] = T##_from_key,

const vp_rows VP_JOIN(vp_rows_, VP_LEVEL) = {
    .weigh = {[VP_F32] = weigh_f32, [VP_F64] = weigh_f64},
    .weigh_rows = {[VP_F32] = weigh_rows_f32, [VP_F64] = weigh_rows_f64},
    .fold = fold,
    .stream = stream,
    .convert[VP_U16][VP_U8] = u16_from_u8,
    .convert[VP_U8][VP_U16] = u8_from_u16,
    NARROW_TYPES(LOADER_ENTRIES) ALL_TYPES(STORER_ENTRIES)};

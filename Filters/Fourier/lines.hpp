/* Moves lines into the lanes of vectors, has pocketfft transform them, and moves them back. It is
 * compiled for each vector level; VP_LINE_BYTES is the size of a vector, or 0 for single lines. */
#include "lines.h"

#include <cstdlib>

/* Some versions of pocketfft ask for sizes that are no multiple of the alignment, which would abort
 * any program that is built with AddressSanitizer. */
static inline void *vp_aligned_blocks(size_t alignment, size_t bytes)
{
    return aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
}

#define aligned_alloc vp_aligned_blocks
#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_CACHE_SIZE 0
#include <pocketfft_hdronly.h>
#undef aligned_alloc

#include <algorithm>
#include <utility>

/* Each level has its own copy of what follows, and a vector may have one lane.
 * NOLINTBEGIN(cert-dcl59-cpp,misc-definitions-in-headers,bugprone-sizeof-expression) */

namespace vp_fourier
{

using pocketfft::detail::cmplx;

template <typename T> struct line_plan {
    size_t length;
    /* A real line is transformed as half as many complex numbers, which `turns` then untangle. */
    bool real;
    pocketfft::detail::pocketfft_c<T> core;
    std::vector<cmplx<T>> turns;
};

#if VP_LINE_BYTES
using floats = float __attribute__((vector_size(VP_LINE_BYTES)));
using doubles = double __attribute__((vector_size(VP_LINE_BYTES)));
#else
using floats = float;
using doubles = double;
#endif

namespace
{

template <typename V> void exchange_parts(cmplx<V> *line, size_t length)
{
    for (size_t i = 0; i < length; i++) std::swap(line[i].r, line[i].i);
}

} // namespace
} // namespace vp_fourier

/* The inverse is the forward transform with real and imaginary parts exchanged. Saying so halves
 * the time that pocketfft takes to compile. */
#define VP_INVERT_BY_EXCHANGE(T, V)                                                                \
    template <>                                                                                    \
    template <>                                                                                    \
    inline void pocketfft::detail::cfftp<T>::pass_all<false>(cmplx<V> line[], T scale) const       \
    {                                                                                              \
        vp_fourier::exchange_parts(line, length);                                                  \
        pass_all<true>(line, scale);                                                               \
        vp_fourier::exchange_parts(line, length);                                                  \
    }
VP_INVERT_BY_EXCHANGE(float, vp_fourier::floats)
VP_INVERT_BY_EXCHANGE(double, vp_fourier::doubles)

namespace vp_fourier
{
namespace
{

template <typename T, typename V> struct loops {
    static constexpr size_t LANES = sizeof(V) / sizeof(T);
    using each_lane = std::make_index_sequence<LANES>;

    /* Exchanges the odd runs of `a` with the even runs of `b`. */
    template <size_t RUN, size_t... I>
    static void trade(V &a, V &b, std::index_sequence<I...> /*lanes*/)
    {
        if constexpr (LANES > 1) {
#ifdef __clang__
            V even = __builtin_shufflevector(a, b, (I & RUN ? LANES + I - RUN : I)...);
            b = __builtin_shufflevector(a, b, (I & RUN ? LANES + I : I + RUN)...);
#else
            using mask = decltype(a < b);
            V even = __builtin_shuffle(a, b, mask{(I & RUN ? LANES + I - RUN : I)...});
            b = __builtin_shuffle(a, b, mask{(I & RUN ? LANES + I : I + RUN)...});
#endif
            a = even;
        }
    }

    template <size_t RUN = 1> __attribute__((always_inline)) static void transpose(V *square)
    {
        if constexpr (RUN < LANES) {
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                if (!(i & RUN)) trade<RUN>(square[i], square[i + RUN], each_lane());
            transpose<2 * RUN>(square);
        }
    }

    /* Both take `count` numbers of each packed line. Spare lanes repeat the first line. */
    static void load_packed(V *to, const vp_line_group &lines, size_t count)
    {
        const char *from[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            from[lane] = lines.from[lane < size_t(lines.count) ? lane : 0];
        size_t i = 0;
        for (V square[LANES]; i + LANES <= count; i += LANES) {
#pragma GCC unroll 16
            for (size_t k = 0; k < LANES; k++)
                memcpy(&square[k], from[k] + i * sizeof(T), sizeof(V));
            transpose(square);
#pragma GCC unroll 16
            for (size_t k = 0; k < LANES; k++) to[i + k] = square[k];
        }
        for (; i < count; i++)
            for (size_t k = 0; k < LANES; k++)
                memcpy(reinterpret_cast<T *>(to + i) + k, from[k] + i * sizeof(T), sizeof(T));
    }

    static void store_packed(const vp_line_group &lines, const V *from, size_t count)
    {
        char *to[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            to[lane] = lines.to[lane < size_t(lines.count) ? lane : 0];
        size_t i = 0;
        for (V square[LANES]; i + LANES <= count; i += LANES) {
#pragma GCC unroll 16
            for (size_t k = 0; k < LANES; k++) square[k] = from[i + k];
            transpose(square);
#pragma GCC unroll 16
            for (size_t k = 0; k < LANES; k++) memcpy(to[k] + i * sizeof(T), &square[k], sizeof(V));
        }
        for (; i < count; i++)
            for (size_t k = 0; k < LANES; k++)
                memcpy(to[k] + i * sizeof(T), reinterpret_cast<const T *>(from + i) + k, sizeof(T));
    }

    /* The lanes are left out of order, which storing undoes. */
    static void load_abreast(cmplx<V> *to, const vp_line_group &lines, size_t length)
    {
        size_t bytes = 2 * sizeof(T) * size_t(lines.count);
        const char *from = lines.from[0];
        if (bytes < sizeof *to) {
            memset(static_cast<void *>(to), 0, length * sizeof *to);
            for (size_t i = 0; i < length; i++)
                for (size_t done = 0; done < bytes; done += 2 * sizeof(T))
                    memcpy(reinterpret_cast<char *>(to + i) + done,
                           from + ptrdiff_t(i) * lines.from_step + done, 2 * sizeof(T));
            from = reinterpret_cast<const char *>(to);
        }
        ptrdiff_t step = bytes < sizeof *to ? ptrdiff_t(sizeof *to) : lines.from_step;
        for (size_t i = 0; i < length; i++, from += step) {
            /* The lines beside these come next, and no processor foresees such strides. */
            for (size_t ahead = sizeof *to; ahead < 2 * sizeof *to; ahead += 64)
                __builtin_prefetch(from + ahead + 63, 0, 2);
            V a, b;
            memcpy(&a, from, sizeof a);
            memcpy(&b, from + sizeof a, sizeof b);
            trade<1>(a, b, each_lane());
            to[i] = {a, b};
        }
    }

    static void store_abreast(const vp_line_group &lines, cmplx<V> *from, size_t length)
    {
        size_t bytes = 2 * sizeof(T) * size_t(lines.count);
        char *to = bytes < sizeof *from ? reinterpret_cast<char *>(from) : lines.to[0];
        ptrdiff_t step = bytes < sizeof *from ? ptrdiff_t(sizeof *from) : lines.to_step;
        for (size_t i = 0; i < length; i++, to += step) {
            V a = from[i].r, b = from[i].i;
            trade<1>(a, b, each_lane());
            memcpy(to, &a, sizeof a);
            memcpy(to + sizeof a, &b, sizeof b);
        }
        for (size_t i = 0; i < length && bytes < sizeof *from; i++)
            for (size_t done = 0; done < bytes; done += 2 * sizeof(T))
                memcpy(lines.to[0] + ptrdiff_t(i) * lines.to_step + done,
                       reinterpret_cast<const char *>(from + i) + done, 2 * sizeof(T));
    }

    /* Between the transform of a real line's pairs and the line's own, either way. */
    static void untangle(const line_plan<T> &plan, cmplx<V> *line, bool inverse)
    {
        size_t half = plan.length / 2;
        T scale = inverse ? 1 : T(0.5);
        if (!inverse) line[half] = line[0];
        for (size_t k = 0; k <= half / 2; k++) {
            cmplx<V> a = line[k], b = line[half - k];
            T cosine = plan.turns[k].r * scale, sine = plan.turns[k].i * (inverse ? -scale : scale);
            V even_r = (a.r + b.r) * scale, even_i = (a.i - b.i) * scale;
            V r = a.r - b.r, i = a.i + b.i;
            V odd_r = r * cosine - i * sine, odd_i = r * sine + i * cosine;
            line[half - k] = {even_r - odd_r, odd_i - even_i};
            line[k] = {even_r + odd_r, even_i + odd_i};
        }
    }

    /* A sample that is not finite becomes NaN in both parts, and so reaches all of the result
     * whatever the order of the arithmetic. */
    static void make_complex(cmplx<V> *line, size_t length, bool widens)
    {
        const V *numbers = &line->r;
        for (size_t i = length; i-- > 0;) {
            V r = numbers[widens ? i : 2 * i], imaginary = widens ? V{} : numbers[2 * i + 1];
            V spoilt = r * T(0) + imaginary * T(0);
            line[i] = {r + spoilt, imaginary + spoilt};
        }
    }

    static bool transform(const void *opaque, const vp_line_group *lines, void *work)
    try {
        const auto &plan = *static_cast<const line_plan<T> *>(opaque);
        auto *line = static_cast<cmplx<V> *>(work);
        size_t length = plan.length, loaded = lines->widens ? length : 2 * length,
               stored = 2 * length;
        if (plan.real) {
            loaded = lines->inverse ? length + 2 : length;
            stored = lines->inverse ? length : length + 2;
        }
        if (lines->from_step != 0)
            load_abreast(line, *lines, length);
        else
            load_packed(&line->r, *lines, loaded);
        if (lines->from_step == 0 && !plan.real) make_complex(line, length, lines->widens);
        if (plan.real && lines->inverse) untangle(plan, line, true);
        plan.core.exec(line, T(lines->scale), !lines->inverse);
        if (plan.real && !lines->inverse) untangle(plan, line, false);
        if (lines->to_step != 0)
            store_abreast(*lines, line, length);
        else
            store_packed(*lines, &line->r, stored);
        return true;
    } catch (const std::exception &) {
        return false;
    }
};

} // namespace
} // namespace vp_fourier

const vp_line_loops VP_LINE_LOOPS[2] = {
    {vp_fourier::loops<float, vp_fourier::floats>::LANES,
     vp_fourier::loops<float, vp_fourier::floats>::transform},
    {vp_fourier::loops<double, vp_fourier::doubles>::LANES,
     vp_fourier::loops<double, vp_fourier::doubles>::transform},
};
/* NOLINTEND(cert-dcl59-cpp,misc-definitions-in-headers,bugprone-sizeof-expression) */

/* Runs of stored samples. */
#include "Core/samples.h"

#include "Core/Cpu/rows.h"

#include <string.h>
#include <voxpipe/kernel/types.h>

void vp_samples_swap(void *samples, size_t sample_bytes, size_t count)
{
    uint16_t *shorts = samples;
    uint32_t *words = samples;
    uint64_t *longs = samples;
    if (sample_bytes == 2)
        for (size_t i = 0; i < count; i++) shorts[i] = __builtin_bswap16(shorts[i]);
    if (sample_bytes == 4)
        for (size_t i = 0; i < count; i++) words[i] = __builtin_bswap32(words[i]);
    if (sample_bytes == 8)
        for (size_t i = 0; i < count; i++) longs[i] = __builtin_bswap64(longs[i]);
}

/* Each row is two pieces of `piece` bytes, which may overlap. */
VP_INLINE void copy_in_pieces(char *to, ptrdiff_t to_pitch, const char *from, ptrdiff_t from_pitch,
                              ptrdiff_t bytes, int64_t rows, ptrdiff_t piece)
{
    const ptrdiff_t rest = bytes - piece;
    if (rest == 0) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < rows; i++)
            memcpy(to + i * to_pitch, from + i * from_pitch, (size_t)piece);
    }
    for (int64_t i = 0; i < rows && rest > 0; i++, to += to_pitch, from += from_pitch) {
        memcpy(to, from, (size_t)piece);
        memcpy(to + rest, from + rest, (size_t)piece);
    }
}

void vp_copy_rows(char *to, ptrdiff_t to_pitch_bytes, const char *from, ptrdiff_t from_pitch_bytes,
                  ptrdiff_t bytes, int64_t rows)
{
#define COPY_IN(piece)                                                                             \
    copy_in_pieces(to, to_pitch_bytes, from, from_pitch_bytes, bytes, rows, piece)
    switch (63 - __builtin_clzll((uint64_t)bytes)) {
    case 0: COPY_IN(1); break;
    case 1: COPY_IN(2); break;
    case 2: COPY_IN(4); break;
    case 3: COPY_IN(8); break;
    case 4: COPY_IN(16); break;
    case 5: COPY_IN(32); break;
    case 6: COPY_IN(64); break;
    default: COPY_IN(bytes);
    }
}

void vp_samples_copy(void *to, ptrdiff_t to_step_bytes, const void *from, ptrdiff_t from_step_bytes,
                     size_t bytes, size_t count)
{
    if (to_step_bytes == (ptrdiff_t)bytes && from_step_bytes == (ptrdiff_t)bytes)
        memcpy(to, from, bytes * count);
    else
        vp_copy_rows(to, to_step_bytes, from, from_step_bytes, (ptrdiff_t)bytes, (int64_t)count);
}

void vp_samples_to_double(double *to, const void *from, vp_type type, size_t count)
{
    vp_rows_baseline.convert[VP_F64][type](to, from, (ptrdiff_t)count);
}

void vp_samples_from_double(void *to, vp_type type, const double *from, size_t count)
{
    vp_rows_baseline.convert[type][VP_F64](to, from, (ptrdiff_t)count);
}

void vp_samples_rescale(void *to, vp_type to_type, const void *from, vp_type from_type,
                        size_t count, double slope, double intercept)
{
    enum { BATCH = 512 };
    double values[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        size_t some = count - done < BATCH ? count - done : BATCH;
        vp_samples_to_double(values, (const char *)from + done * vp_type_size(from_type), from_type,
                             some);
        for (size_t i = 0; i < some; i++) values[i] = slope * values[i] + intercept;
        vp_samples_from_double((char *)to + done * vp_type_size(to_type), to_type, values, some);
    }
}

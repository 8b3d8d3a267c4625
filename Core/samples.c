/* Runs of stored samples. */
#include "Core/samples.h"

#include "Core/Cpu/rows.h"

#include <string.h>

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

/* With a constant `bytes`, each copy is one instruction. */
static inline void copy_each(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                             size_t bytes, size_t count)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(to + i * to_step, from + i * from_step, bytes);
}

void vp_samples_copy(void *to, ptrdiff_t to_step_bytes, const void *from, ptrdiff_t from_step_bytes,
                     size_t bytes, size_t count)
{
    if (to_step_bytes == (ptrdiff_t)bytes && from_step_bytes == (ptrdiff_t)bytes) {
        memcpy(to, from, bytes * count);
        return;
    }
    switch (bytes) {
    case 1: copy_each(to, to_step_bytes, from, from_step_bytes, 1, count); break;
    case 2: copy_each(to, to_step_bytes, from, from_step_bytes, 2, count); break;
    case 4: copy_each(to, to_step_bytes, from, from_step_bytes, 4, count); break;
    case 8: copy_each(to, to_step_bytes, from, from_step_bytes, 8, count); break;
    default: copy_each(to, to_step_bytes, from, from_step_bytes, bytes, count); break;
    }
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

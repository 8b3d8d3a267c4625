/* Runs of stored samples: their byte order, their scale, and their places among components. */
#ifndef VP_CORE_SAMPLES_H
#define VP_CORE_SAMPLES_H

#include <voxpipe/filter.h>

static inline bool vp_is_signed_integer(vp_type type)
{
    return type == VP_I8 || type == VP_I16 || type == VP_I32 || type == VP_I64;
}

void vp_samples_swap(void *samples, size_t sample_bytes, size_t count);

/* Copies items of `bytes` each, between places that are the given steps apart. */
void vp_copy_rows(char *to, ptrdiff_t to_pitch_bytes, const char *from, ptrdiff_t from_pitch_bytes,
                  ptrdiff_t bytes, int64_t rows);
/* The same, in one piece if both are packed. */
void vp_samples_copy(void *to, ptrdiff_t to_step_bytes, const void *from, ptrdiff_t from_step_bytes,
                     size_t bytes, size_t count);

/* By the rule of `cast`. The samples are aligned. */
void vp_samples_to_double(double *to, const void *from, vp_type type, size_t count);
void vp_samples_from_double(void *to, vp_type type, const double *from, size_t count);

/* Stores slope * sample + intercept, computed in double. `to` may be `from` if the types match. */
void vp_samples_rescale(void *to, vp_type to_type, const void *from, vp_type from_type,
                        size_t count, double slope, double intercept);

#endif

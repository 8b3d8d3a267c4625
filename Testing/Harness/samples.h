/* Single samples of every pixel type, read, rounded and written without the library's help. */
#ifndef VP_TESTING_HARNESS_SAMPLES_H
#define VP_TESTING_HARNESS_SAMPLES_H

#include <float.h>
#include <voxpipe/voxpipe.h>

/* Holds every value of every pixel type. */
typedef long double wide;
_Static_assert(LDBL_MANT_DIG >= 64, "the references need a long double that holds 64-bit integers");

enum { TYPE_COUNT = VP_F64 };

bool is_floating(vp_type type);
/* Whether a filter that reads or writes this type computes in double. */
bool needs_double(vp_type type);
/* The ends of the type's finite range. */
wide least_of(vp_type type);
wide most_of(vp_type type);

/* The rule of `cast`, in one rounding. It never reverses the order of two values. */
wide round_to(vp_type type, wide value);

wide load_sample(vp_type type, const void *samples, size_t index);
/* Stores round_to(type, value). */
void store_sample(vp_type type, void *samples, size_t index, wide value);
/* A sample's bit pattern, in the low bits. */
uint64_t load_bits(vp_type type, const void *samples, size_t index);
void store_bits(vp_type type, void *samples, size_t index, uint64_t bits);

/* Equality in which -0 differs from +0 and any NaN equals any other. */
bool same_value(wide a, wide b);

/* The next of a repeatable series of random numbers. Any `state` will do as a seed. */
uint64_t random_bits(uint64_t *state);
/* From 0 up to, but without, 1. */
wide random_share(uint64_t *state);

#endif

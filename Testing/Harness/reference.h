/* What each filter should give, worked out slowly and plainly from its definition. */
#ifndef VP_TESTING_HARNESS_REFERENCE_H
#define VP_TESTING_HARNESS_REFERENCE_H

#include "Testing/Harness/case.h"

enum { MAX_NUMBERS = 32 };

typedef struct number {
    char name[32];
    wide value, tolerance;
} number;

typedef struct expectation {
    vp_info info;
    vp_type work; /* f32 or f64: the precision in which the filter computes */
    size_t count;
    /* The result before it is stored as info.type. A reference finds the input here. */
    wide *values;
    /* How far a value may be off before it is stored; 0 asks for the very bits. */
    wide tolerance;
    /* Whether NaN and the infinities may stand for each other, as they must where the order of
     * the arithmetic decides between them. */
    bool any_non_finite;
    /* NULL, or for each sample whether the definition leaves it open. Freed with `values`. */
    bool *open;
    number numbers[MAX_NUMBERS];
    int number_count;
} expectation;

typedef void reference(const scene *stage, expectation *result);

/* Runs the family's reference. */
expectation expect(const scene *stage);
void expectation_free(expectation *expected);

/* Sets the tolerance of a computed result: `share` of the larger of its own peak and
 * `input_scale`, which is the input's peak times the filter's gain. A filter that works in double
 * is held to a ten-millionth of that, which a single step in float would break. */
void allow_error(expectation *result, wide share, wide input_scale);
void add_number(expectation *result, const char *name, wide value, wide tolerance);
/* A table's column, named as "bins.count", is compared exactly, by a digest of its values. */
void add_column(expectation *result, const char *name, const wide *values, size_t count);
/* Starts from 0. Both zeros are the same to it, and so are all NaNs. */
wide digest_with(wide digest, double value);
/* The greatest finite magnitude. */
wide peak_of(const wide *values, size_t count);
/* The second input's sample that goes with the first one's. */
wide second_at(const scene *stage, size_t index);

/* References/source.c */
void threefry(const uint32_t counter[2], const uint32_t key[2], uint32_t out[2]);
/* The phantom along a whole line, in steps, where its image reaches from -1 to 1. */
double phantom_integral(const double point[3], const double step[3]);

#endif

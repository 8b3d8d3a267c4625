/* What the harness knows of each filter. A new filter needs a row in Families/ and a reference. */
#ifndef VP_TESTING_HARNESS_FAMILIES_H
#define VP_TESTING_HARNESS_FAMILIES_H

#include "Testing/Harness/reference.h"

/* The result's type when no `type` is set. */
typedef enum result_rule {
    RESULT_REAL,
    RESULT_SAME_TYPE,
    RESULT_MASK,
    RESULT_INPUT /* the input itself, so there is nothing to cast */
} result_rule;

/* What the second input is for, which decides what it is filled with. */
typedef enum second_role { ROLE_OPERAND, ROLE_LIKENESS, ROLE_MASK, ROLE_KERNEL } second_role;

enum {
    WITH_SECOND = 1 << 0, /* the second input is connected */
    WITH_CAST = 1 << 1,   /* the settings need a `type` */
    SMALL_ONLY = 1 << 2   /* the reference is too slow for any but small images */
};

/* One way to set a filter's own parameters. */
typedef struct variant {
    const char *settings;
    unsigned flags;
    int kernel[3];
} variant;

enum { MAX_SAMPLE = 16 };

typedef struct family {
    const char *filter;
    reference *expect;
    const variant *variants; /* ends with {0} */
    /* The types that go through OpenCL in the default run, where each costs a few compilations.
     * It ends with {0}; a source's rows therefore all name a cast. */
    typing sample[MAX_SAMPLE];
    result_rule result;
    second_role role;
    const char *second; /* the name of its second input */
    /* NULL, or finishes a scene: it may replace the second input, or write a file that rows name.
     */
    void (*prepare)(scene *stage);

    /* Unless NULL, changes a dealt case that the filter would refuse, or that cannot be judged. */
    void (*adapt)(test_case *recipe);
    /* Unless NULL, judges the plainest way's table, for columns that a digest cannot. The reference
     * then adds none. */
    void (*judge_table)(const scene *stage, const vp_data_table *table);
} family;

/* What a file NAME.c in Families/ defines, as NAME_group. Each list ends with {0}, or is NULL. */
typedef struct group {
    const family *families;
    /* Large enough for several tiles and work-groups along each axis. */
    const test_case *large;
    /* These take every split and budget. The tall ones prove that those ways do cut, and are long
     * enough for a device with a share of a hundredth to get some slices. An awkward one runs with
     * the tall one for its filter, so that programs are loaded once. */
    const test_case *tall, *awkward;
} group;

extern const group *const groups[]; /* ends with NULL */

#define CONSTANT "border=constant border_value=37.5"

/* NULL if the filter has no row. */
const family *family_of(const char *filter);

#endif

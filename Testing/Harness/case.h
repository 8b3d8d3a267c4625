/* One case: a filter, its settings and its inputs. */
#ifndef VP_TESTING_HARNESS_CASE_H
#define VP_TESTING_HARNESS_CASE_H

#include "Testing/Harness/content.h"

/* The pixel types of a case, each VP_TYPE_NONE if there is no such thing. */
typedef struct typing {
    vp_type input, cast, second;
} typing;

/* A recipe from which the inputs follow. What is left at 0 has the plainest meaning. */
typedef struct test_case {
    const char *filter;
    const char *settings; /* as on the command line, without the type and the border */
    typing types;
    int size[4];
    int components;
    const char *border; /* the settings for it */
    int kernel[3];      /* the second input's size, if it is a kernel */
    bool cpu_only;
    bool every_way;     /* the sampled ones too */
    bool scalar_second; /* the second input has one component, whatever the first has */
    bool skewed;        /* unequal spacings, an origin and a rotation */
    bool same_bits;     /* every way must give them, although the filter declares a tolerance */
    double share;       /* unless 0, a narrower tolerance than the filter declares */
    content content;
    layout layout;
    uint64_t seed;
} test_case;

/* A case made ready to run. A test may change the inputs' samples before it is checked. */
typedef struct scene {
    test_case recipe;
    const struct family *family;
    vp_info grid;    /* the input's, or what a source is asked for */
    char step[256];  /* the filter with all of its settings, for vp_parse() */
    char title[512]; /* for messages */
    picture input, second;
} scene;

scene scene_new(const test_case *recipe);
void scene_free(scene *stage);

/* The references read the step's settings through these, and not through the library. */
bool setting_is(const scene *stage, const char *name, const char *value);
/* The number for `axis`, if it is a list; `absent` if the step does not set it. */
double setting_number(const scene *stage, const char *name, int axis, double absent);
/* A length or radius along `axis`, in pixels. It is 0 along an axis of size 1. */
double setting_pixels(const scene *stage, const char *name, int axis, bool is_radius);

#endif

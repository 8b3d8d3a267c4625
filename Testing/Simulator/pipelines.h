/* What the simulator runs beside each filter's example. */
#ifndef VP_TESTING_SIMULATOR_PIPELINES_H
#define VP_TESTING_SIMULATOR_PIPELINES_H

#include <stdbool.h>
#include <voxpipe/voxpipe.h>

typedef struct simulated {
    const char *steps;
    const char *before; /* steps that make its files, or NULL */
    /* Unless it is NULL, this takes the place of the steps after the one that is named `a`. */
    vp_filter *(*skeleton)(vp_filter *input);
    bool needs_no_doubles;     /* so that `plain` must not refuse it */
    bool is_split;             /* between two devices */
    const char *device_memory; /* so little that it is tiled, or NULL */
} simulated;

/* The first QUICK_PIPELINES take each engine; the rest reach the kernels that no example does. */
enum { QUICK_PIPELINES = 4 };
extern const simulated pipelines[], skeletons[];
extern const int pipeline_count, skeleton_count;

/* Whether the filter's example would take minutes, so that a pipeline stands in for it. */
bool has_shorter_pipeline(const char *filter);

#endif

/* What these examples share, so that each can keep to its subject. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <voxpipe/skeleton.h>

/* Turns code into a string. */
#define SOURCE(...) #__VA_ARGS__

/* Updates the filter, or ends the program with the reason. */
static inline vp_filter *updated(vp_pipeline *pipeline, vp_filter *filter)
{
    if (vp_update(filter) == VP_OK) return filter;
    fprintf(stderr, "%s\n", vp_pipeline_error(pipeline));
    exit(EXIT_FAILURE);
}

static inline void expect_arguments(int argc, int least, int most, const char *usage)
{
    if (argc - 1 >= least && argc - 1 <= most) return;
    fprintf(stderr, "usage: %s\n", usage);
    exit(2);
}

/* Prints the milliseconds since the mark before it, unless `name` is NULL. */
static inline void mark(const char *name)
{
    static struct timespec last;
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    if (name)
        fprintf(stderr, "%s: %.3f ms\n", name,
                (double)(now.tv_sec - last.tv_sec) * 1e3 +
                    (double)(now.tv_nsec - last.tv_nsec) / 1e6);
    last = now;
}

#endif

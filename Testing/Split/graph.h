/* A random graph of filters, as a description from which any number of pipelines can be built. */
#ifndef VP_TESTING_SPLIT_GRAPH_H
#define VP_TESTING_SPLIT_GRAPH_H

#include "Testing/Harness/picture.h"

#include <stdio.h>

/* The first nodes are the sources: two images in memory, then a file. */
enum { IMAGES = 2, SOURCES = 3, MAX_NODES = 16 };

typedef struct kind {
    const char *filter;
    const char *parameter; /* NULL, or the one that takes the `values` */
    const char *values[4];
    const char *second; /* the name of its second input */
    enum { POINT, STENCIL, SINK } role;
} kind;

/* A node reads only earlier ones, and all have one grid, so that any wiring is valid. */
typedef struct node {
    const kind *is;
    int input, second;
    const char *value, *type, *border, *devices; /* NULL for the default */
    bool keep;
} node;

typedef struct graph {
    uint64_t state; /* of the random numbers */
    bool few_programs;
    picture sources[SOURCES];
    node nodes[MAX_NODES];
    int count;
} graph;

/* A pipeline that was built from a graph. */
typedef struct instance {
    const char *name; /* with which its files' names begin */
    bool plain;       /* it keeps every step, and ignores the nodes' devices */
    vp_pipeline *pipeline;
    loan images[IMAGES];
    vp_filter *filters[MAX_NODES];
} instance;

/* From 0 up to, but without, `count`. */
int graph_draw(graph *model, int64_t count);
vp_region graph_draw_region(graph *model);

/* Writes the source's file too. `few_programs` keeps to two pixel types, one border and few nodes,
 * since each combination costs OpenCL a compilation. */
graph graph_new(uint64_t seed, bool few_programs);
void graph_free(graph *model);
void graph_print(const graph *model, FILE *stream);

/* Each of these draws one property of a node anew. */
void graph_draw_value(graph *model, int index);
void graph_draw_type(graph *model, int index);
void graph_draw_border(graph *model, int index);
void graph_draw_inputs(graph *model, int index);

instance instance_new(const graph *model, vp_context *context, const char *name, bool plain);
/* Gives the node's filter the settings that the graph now has. */
void instance_follow(const instance *built, const graph *model, int index);
/* A copy of what the writer at `index` has written. */
picture instance_file(const instance *built, int index, vp_context *reader);
/* Ends the test if the pipeline has changed a source's memory. */
void instance_free(instance *built, const graph *model);

#endif

/* What the simulator runs beside each filter's example. */
#ifndef VP_TESTING_SIMULATOR_PIPELINES_H
#define VP_TESTING_SIMULATOR_PIPELINES_H

typedef struct simulated {
    const char *steps;
    const char *before; /* steps that make its files, or NULL */
} simulated;

/* The first QUICK_PIPELINES take each engine; the rest reach the kernels that no example does. */
enum { QUICK_PIPELINES = 3 };
extern const simulated pipelines[];
extern const int pipeline_count;

#endif

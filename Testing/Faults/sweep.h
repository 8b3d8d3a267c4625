/* Runs a pipeline once for each call that can fail, and judges each outcome. */
#ifndef VP_TESTING_FAULTS_SWEEP_H
#define VP_TESTING_FAULTS_SWEEP_H

#include "Testing/Faults/inject.h"
#include "Testing/support.h"

typedef struct scenario {
    const char *steps;   /* what they write goes into the folder out/ */
    const char *devices; /* NULL for cpu */
    const char *memory, *device_memory;
    const char *before; /* steps that make the input files, or NULL */
    bool is_cold;       /* each run makes its own context, and so starts its devices */
    bool thins; /* past 150 calls, ever fewer are failed, as iterations make thousands alike */
} scenario;

/* Asserts, for every `stride`th n, with a fault that passes and with one that lasts: that the run
 * gives the result of an undisturbed one, or an error that names the cause and leaves the old
 * files; that the same pipeline then gives that result; and that nothing is leaked. Returns the
 * number of runs. */
long sweep(const scenario *plan, fault_kind kind, int stride);

#endif

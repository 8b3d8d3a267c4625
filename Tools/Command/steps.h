/* The steps of a run, from its words or from a file, for as many pipelines as it needs. */
#ifndef VP_COMMAND_STEPS_H
#define VP_COMMAND_STEPS_H

#include "command.h"

typedef struct steps {
    const arguments *given;
    const char *origin; /* what messages call the file */
    char *text;         /* NULL if the steps are words; the caller frees it */
} steps;

/* `path` is the value of -f, or NULL. */
outcome steps_load(const arguments *given, const char *path, steps *loaded);
outcome steps_add(const steps *loaded, vp_pipeline *pipeline);

const vp_filter_class *steps_class(const vp_filter *filter);
/* Whether it is a writer or a measuring step. */
bool steps_is_sink(const vp_filter_class *kind);
bool steps_have_sink(vp_pipeline *pipeline);
/* The parameter that names the file which the step writes, or NULL. */
const char *steps_output(const vp_filter *filter);

#endif

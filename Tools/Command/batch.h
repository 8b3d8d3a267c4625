/* `voxpipe run --each`: one pipeline for many files. */
#ifndef VP_COMMAND_BATCH_H
#define VP_COMMAND_BATCH_H

#include "blanks.h"
#include "file_list.h"
#include "steps.h"

typedef struct batch_order {
    const char *files, *text_path; /* the values of --each and -f */
    const steps *steps;
    bool has_budget;
    /* Unless NULL, this gets the first file's pipeline, and nothing runs. */
    outcome (*instead)(vp_pipeline *pipeline);
} batch_order;

outcome batch_run(const batch_order *order);

/* batch_clashes.c: refuses a batch in which an output would replace an input or another output. */
outcome batch_refuse_clashes(const forms *settings, const file_list *files, const char *text_path);

#endif

/* The places in a pipeline's settings where --each puts a file's path: {}, {stem} and so on. They
 * are filled in after the text has been parsed, so no file's name can be taken for a step. */
#ifndef VP_COMMAND_BLANKS_H
#define VP_COMMAND_BLANKS_H

#include "command.h"
#include "paths.h"

/* A setting that is text, with or without blanks. */
typedef struct form {
    size_t step;
    const char *parameter;
    char *text;
    bool has_blank, is_output;
} form;

/* Start from {0}. */
typedef struct forms {
    form *all;
    size_t count;
} forms;

/* Fails if a blank is misspelt, or there is none. */
outcome blanks_find(vp_pipeline *pipeline, forms *found);
void blanks_free(forms *found);

/* The setting's value for `file`. Returns NULL, or why there is none. */
const char *blanks_fill(const form *setting, const char *file, char value[PATH_MAX]);
/* Sets them all, in a pipeline with the same steps. Returns NULL, or why it could not. */
const char *blanks_set(const forms *found, const char *file, vp_pipeline *pipeline);

/* For a run without --each: refuses "read {}", unless there is such a file. */
outcome blanks_refuse(vp_pipeline *pipeline);

#endif

/* Collects a pipeline's warnings as text. */
#ifndef VP_TESTING_WARNINGS_H
#define VP_TESTING_WARNINGS_H

#include <stdio.h>
#include <string.h>

enum { WARNINGS_BYTES = 4096 };

/* For vp_pipeline_on_warning(), with a string of that many bytes. Each warning adds a line. */
static inline void add_warning(void *text, const char *message)
{
    const size_t used = strlen(text);
    snprintf((char *)text + used, WARNINGS_BYTES - used, "%s\n", message);
}

#endif

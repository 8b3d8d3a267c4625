/* Refuses a run in which one output would destroy an input or another output. */
#ifndef VP_COMMAND_CLASHES_H
#define VP_COMMAND_CLASHES_H

#include "command.h"

/* The last three are the values of --report, --trace and -f, or NULL. No file is changed. A writer
 * may have a reader's file, as it replaces the file only when all of it has been written. A reader
 * that comes after such a writer gets a warning. */
outcome clashes_refuse(vp_pipeline *pipeline, const char *report, const char *trace,
                       const char *text);
/* Refuses to let the "report" or the "trace" replace a file that holds anything else. */
outcome clashes_spare_file(const char *kind, const char *path);

#endif

/* Prints a pipeline's warnings on stderr. */
#ifndef VP_COMMAND_WARNINGS_H
#define VP_COMMAND_WARNINGS_H

#include <voxpipe/voxpipe.h>

/* Each message is printed once in the life of the process, however often an update is repeated. */
void warnings_print(vp_pipeline *pipeline);
/* The callback that it sets. */
void warnings_print_once(void *user, const char *message);

#endif

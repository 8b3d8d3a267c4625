/* Turns Ctrl-C, SIGTERM and SIGHUP into a cancellation, so that writers can clean up. */
#ifndef VP_COMMAND_SIGNALS_H
#define VP_COMMAND_SIGNALS_H

#include <voxpipe/voxpipe.h>

/* From now on these signals cancel the pipelines. Pass none before they or their list go. */
void signals_cancel(vp_pipeline *const *pipelines, size_t count);
bool signals_caught(void);
/* If one was caught, ends the process by it. A shell stops a loop only for a command that did. */
void signals_pass_on(void);

#endif

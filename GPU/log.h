/* A compiler's log, for people to read. */
#ifndef VP_GPU_LOG_H
#define VP_GPU_LOG_H

#include "Core/text.h"

/* Adds the log of compiling `text`. NVIDIA's compiler ignores #line, and says "<kernel>:942:" of
 * the whole text; each such place becomes the file and line that #line makes of it. */
void vp_add_build_log(vp_string *out, const char *text, const char *log);

#endif

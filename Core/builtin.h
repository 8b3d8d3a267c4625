/* How the library adds its own filters. A program's filter may have taken the name of one, and the
 * public calls would give that. */
#ifndef VP_CORE_BUILTIN_H
#define VP_CORE_BUILTIN_H

#include <voxpipe/filter.h>

/* NULL, with no message, if there is none. */
const vp_filter_class *vp_builtin_find(const char *name);
/* The same among the filters that the program has added. */
const vp_filter_class *vp_context_find_added(vp_context *context, const char *name);

/* As vp_filter_new() and vp_filter_after(). */
vp_filter *vp_builtin_new(vp_pipeline *pipeline, const char *filter);
vp_filter *vp_builtin_after(vp_filter *input, const char *filter);

#endif

/* A pipeline's index of the steps that have names. */
#ifndef VP_CORE_NAMES_H
#define VP_CORE_NAMES_H

#include "Core/pipeline.h"

/* Lists the filter under `name`, which no other has, in place of its old one; under none if that is
 * NULL. It keeps the pointer. After a failure the old name stands. Parts are never listed. */
vp_status vp_filter_list_as(vp_filter *filter, const char *name);
/* NULL if there is none. It records nothing on the pipeline. */
vp_filter *vp_pipeline_lookup(const vp_pipeline *pipeline, const char *name);

#endif

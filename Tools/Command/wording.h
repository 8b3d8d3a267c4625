/* Puts parts of a filter's descriptor into words, for help, listings and the reference page. */
#ifndef VP_COMMAND_WORDING_H
#define VP_COMMAND_WORDING_H

#include <voxpipe/filter.h>

typedef struct phrase {
    char text[512];
} phrase;

/* What the parameter accepts, such as "a whole number from 1 to 9". */
phrase wording_accepts(const vp_parameter *parameter);
/* The filter as a step with its required parameters: "gaussian sigma=SIGMA". */
phrase wording_step(const vp_filter_class *filter);
/* What the filter passes on, such as "a u8 mask". */
const char *wording_result(const vp_filter_class *filter);
/* How many of vp_filter_class_parameter()'s are the filter's own. The rest are every step's. */
size_t own_parameter_count(const vp_filter_class *filter);

#endif

/* Times one filter on one device, for `voxpipe bench`. */
#ifndef VP_COMMAND_TRIAL_H
#define VP_COMMAND_TRIAL_H

#include <voxpipe/filter.h>

/* Two noisy phantoms, a small kernel, some labels and a displacement field. They stay on the device
 * that made them. */
enum { TRIAL_INPUTS = 5 };

typedef struct trial {
    double ms;    /* the fastest update, from inputs on the device to a result there */
    double bytes; /* of the inputs and the result */
} trial;

/* Whether the filter works on an input, rather than on a file or from nothing. */
bool trial_suits(const vp_filter_class *filter);
/* The settings with which the filter is timed, as pipeline text. */
const char *trial_settings(const vp_filter_class *filter);

/* These use the default context's devices, and leave the reason for a failure in
 * vp_last_error(). The caller releases the inputs, after a failure too. */
vp_status trial_make_inputs(const char *size, const char *type, vp_image *inputs[TRIAL_INPUTS]);
vp_status trial_time(const vp_filter_class *filter, vp_image *const inputs[TRIAL_INPUTS],
                     trial *result);

#endif

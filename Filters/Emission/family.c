/* This folder's filters, in the order in which they are listed to users. */
#include <voxpipe/filter.h>

extern const vp_filter_class vp_osem_class, vp_simulate_events_class;

const vp_filter_class *const vp_emission_family[] = {&vp_osem_class, &vp_simulate_events_class,
                                                     NULL};

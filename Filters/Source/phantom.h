/* The phantom's ellipsoids, for the filters that draw and project them. */
#ifndef VP_FILTERS_SOURCE_PHANTOM_H
#define VP_FILTERS_SOURCE_PHANTOM_H

enum { VP_PHANTOM_ENTRIES = 80 };

/* Fills in that many entries, as phantom.kernel.h describes them. */
void vp_phantom_table(double *table);

#endif

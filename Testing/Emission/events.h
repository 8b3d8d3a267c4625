/* List-mode files as the manual defines them, read and written without the library. */
#ifndef VP_TESTING_EMISSION_EVENTS_H
#define VP_TESTING_EMISSION_EVENTS_H

#include "Testing/Core/fixture.h"

typedef struct header {
    char magic[8];
    uint64_t version, count;
    double radius, length;
} header;

typedef struct event {
    float a[3], b[3];
} event;

void write_events(const char *path, header head, const event *events, size_t count);
/* The caller frees the result, which has room for `more`. */
event *read_events(const char *path, header *head, size_t more);
/* Adds lines that are not finite, have no length or miss any volume near the origin. */
enum { USELESS = 8 };
void add_useless_events(const char *path);

/* Parses the steps into the fixture's pipeline, and updates the last. */
vp_filter *run(const char *format, ...) VP_PRINTF(1, 2);
const float *floats_of(vp_filter *filter);
int64_t voxels_of(vp_filter *filter);

#endif

/* The warnings about one image that is read. Each kind is given once, so that a series neither
 * hides what is odd about a later file nor says the same of a thousand. */
#ifndef VP_IO_WARNINGS_H
#define VP_IO_WARNINGS_H

#include <stdatomic.h>
#include <voxpipe/filter.h>

enum { VP_WARNING_KINDS = 32 };

/* Start from {filter}. */
typedef struct vp_warnings {
    const vp_filter *filter;
    _Atomic(const char *) given[VP_WARNING_KINDS]; /* a kind is known by its format's address */
    atomic_size_t repeats;                         /* how many were left out */
} vp_warnings;

/* Any thread may call it. It does nothing if `warnings` is NULL. */
void vp_warn_once(vp_warnings *warnings, const char *format, ...) VP_PRINTF(2, 3);

#endif

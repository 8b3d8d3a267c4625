/* The places that a write is going to fill, to find those that another would fill too. */
#ifndef VP_IO_CLAIMS_H
#define VP_IO_CLAIMS_H

#include "IO/file.h"

/* Start from {0}. */
typedef struct vp_claims {
    struct vp_claim *places;
    size_t count, capacity;
    bool sorted;
} vp_claims;

/* Links and other spellings of a path count as the same place. The file need not exist. */
vp_status vp_claims_add(vp_claims *claims, const char *path);
vp_status vp_claims_find(vp_claims *claims, const char *path, bool *found);
void vp_claims_free(vp_claims *claims);

#endif

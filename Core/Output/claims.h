/* The places that an update's steps are going to fill, so that no two fill the same. */
#ifndef VP_CORE_OUTPUT_CLAIMS_H
#define VP_CORE_OUTPUT_CLAIMS_H

#include "Core/Files/file.h"

typedef struct vp_claims vp_claims;

/* For a filter's `claim` hook. Fails if another step has the place. Links and other spellings of a
 * path count as the same place. The file need not exist. */
vp_status vp_claims_add(vp_claims *claims, const vp_filter *filter, const char *path);
/* The hook for a filter whose only file is its parameter "path". */
vp_status vp_claim_path(vp_claims *claims, const vp_filter *filter);

/* Fails if any two share a file, among this step and those that the update has met so far. Call it
 * from `inform`, and again before the first pass, since `inform` skips what is unchanged. */
vp_status vp_claims_check(const vp_filter *filter);

#endif

/* The places that a write is going to fill. */
#include "IO/claims.h"

#include "Core/error.h"
#include "IO/path.h"
#include "IO/replace.h"
#include "IO/support.h"

#include <errno.h>
#include <string.h>

/* Files are replaced by renaming, so a place is a name in a folder, and hard links are apart. */
typedef struct vp_claim {
    dev_t device;
    ino_t folder;
    char *target;
} claim;

/* The caller frees `target`, even on failure. */
static vp_status locate(const char *path, claim *place)
{
    *place = (claim){.target = vp_replacement_target(path)};
    if (!place->target) return vp_last_status();
    char *folder = vp_path_beside(place->target, ".");
    if (!folder) return vp_fail_memory();
    struct stat found = {0};
    vp_status status = stat(folder, &found) == 0 ? VP_OK : vp_fail_system(errno);
    free(folder);
    place->device = found.st_dev;
    place->folder = found.st_ino;
    return status;
}

static int by_place(const void *first, const void *second)
{
    const claim *a = first, *b = second;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    if (a->folder != b->folder) return a->folder < b->folder ? -1 : 1;
    return strcmp(vp_path_name(a->target), vp_path_name(b->target));
}

vp_status vp_claims_add(vp_claims *claims, const char *path)
{
    claim *places = vp_grow(claims->places, claims->count, &claims->capacity, sizeof *places);
    if (!places) return vp_fail_memory();
    claims->places = places;
    claims->sorted = false;
    return locate(path, &places[claims->count++]);
}

vp_status vp_claims_find(vp_claims *claims, const char *path, bool *found)
{
    *found = false;
    if (claims->count == 0) return VP_OK;
    if (!claims->sorted) qsort(claims->places, claims->count, sizeof(claim), by_place);
    claims->sorted = true;
    claim place;
    vp_status status = locate(path, &place);
    if (status == VP_OK)
        *found = bsearch(&place, claims->places, claims->count, sizeof place, by_place) != NULL;
    free(place.target);
    return status;
}

void vp_claims_free(vp_claims *claims)
{
    for (size_t i = 0; i < claims->count; i++) free(claims->places[i].target);
    free(claims->places);
    *claims = (vp_claims){0};
}

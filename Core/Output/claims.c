/* The places that an update's steps are going to fill. */
#include "Core/Output/claims.h"

#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/Output/replace.h"
#include "Core/error.h"
#include "Core/plan.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Files are replaced by renaming, so a place is a name in a folder, and hard links are apart. */
typedef struct claim {
    dev_t device;
    ino_t folder;
    char *target;
    const vp_filter *owner;
} claim;

struct vp_claims {
    void *places;  /* a search tree */
    size_t seen;   /* steps of the plan's order */
    size_t owners; /* steps that write files */
    const vp_filter *first;
};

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

static void free_claim(void *place)
{
    free(((claim *)place)->target);
    free(place);
}

vp_status vp_claims_add(vp_claims *claims, const vp_filter *filter, const char *path)
{
    claim *place = malloc(sizeof *place);
    if (!place) return vp_fail_memory();
    vp_status status = vp_blame_file(locate(path, place), "cannot write", path);
    place->owner = filter;
    claim *const *known = status == VP_OK ? tsearch(place, &claims->places, by_place) : NULL;
    if (known && *known == place) return VP_OK;
    free_claim(place);
    if (!known) return status == VP_OK ? vp_fail_memory() : status;
    if ((*known)->owner == filter) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT,
                   "cannot write \"%s\" along with \"%s\": two steps write one file, \"%s\"; give "
                   "each a name of its own",
                   vp_get_text(filter, "path"), vp_get_text((*known)->owner, "path"),
                   (*known)->target);
}

vp_status vp_claim_path(vp_claims *claims, const vp_filter *filter)
{
    return vp_claims_add(claims, filter, vp_get_text(filter, "path"));
}

/* A lone writer's files, which may be many, are not looked up. */
static vp_status admit(vp_claims *claims, vp_step *step)
{
    const vp_filter *filter = step->filter;
    if (!filter->claim || step->has_claimed) return VP_OK;
    step->has_claimed = true;
    if (++claims->owners == 1) {
        claims->first = filter;
        return VP_OK;
    }
    const vp_status status =
        claims->owners == 2 ? claims->first->claim(claims, claims->first) : VP_OK;
    return status == VP_OK ? filter->claim(claims, filter) : status;
}

static void free_claims(vp_claims *claims)
{
    tdestroy(claims->places, free_claim);
    free(claims);
}

vp_status vp_claims_check(const vp_filter *filter)
{
    vp_plan *plan = filter->pipeline->plan;
    if (!plan->claims) plan->claims = calloc(1, sizeof *plan->claims);
    vp_claims *claims = plan->claims;
    if (!claims) return vp_fail_memory();
    plan->free_claims = free_claims;
    vp_status status = VP_OK;
    while (status == VP_OK && claims->seen < plan->count)
        status = admit(claims, plan->order[claims->seen++]);
    return status == VP_OK ? admit(claims, vp_plan_step(plan, filter)) : status;
}

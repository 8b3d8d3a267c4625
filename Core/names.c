/* The steps by name, in a tree, so that a long pipeline is not searched for each of its steps. */
#include "Core/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct vp_listing {
    const char *name;
    vp_filter *filter;
};

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct vp_listing *)a)->name, ((const struct vp_listing *)b)->name);
}

vp_status vp_filter_list_as(vp_filter *filter, const char *name)
{
    struct vp_listing *old = filter->listing, *made = NULL;
    if (filter->whole) return VP_OK;
    if (old && name && strcmp(old->name, name) == 0) {
        old->name = name;
        return VP_OK;
    }
    if (name) {
        made = malloc(sizeof *made);
        if (made) *made = (struct vp_listing){name, filter};
        if (!made || !tsearch(made, &filter->pipeline->names, compare)) {
            free(made);
            return vp_fail_memory();
        }
    }
    if (old) tdelete(old, &filter->pipeline->names, compare);
    free(old);
    filter->listing = made;
    return VP_OK;
}

vp_filter *vp_pipeline_lookup(const vp_pipeline *pipeline, const char *name)
{
    struct vp_listing **found = tfind(&(struct vp_listing){name}, &pipeline->names, compare);
    return found ? (*found)->filter : NULL;
}

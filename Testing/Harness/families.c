/* The groups of filters that the harness knows. */
#include "Testing/Harness/families.h"

#include "Testing/support.h"
#include "groups.h"

const family *family_of(const char *filter)
{
    for (const group *const *own = groups; *own; own++)
        for (const family *rows = (*own)->families; rows->filter; rows++)
            if (strcmp(rows->filter, filter) == 0) return rows;
    return NULL;
}

/* Prints a pipeline's warnings on stderr. */
#include "warnings.h"

#include "command.h"

#include <stdlib.h>
#include <string.h>

typedef struct warning {
    struct warning *next;
    char message[];
} warning;

static warning *printed;

void warnings_print_once(void *user, const char *message)
{
    (void)user;
    for (const warning *old = printed; old; old = old->next)
        if (strcmp(old->message, message) == 0) return;
    complain(SUCCESS, "warning: %s", message);
    size_t size = strlen(message) + 1;
    warning *added = malloc(sizeof *added + size);
    if (!added) return;
    added->next = printed;
    memcpy(added->message, message, size);
    printed = added;
}

void warnings_print(vp_pipeline *pipeline)
{
    vp_pipeline_on_warning(pipeline, warnings_print_once, NULL);
}

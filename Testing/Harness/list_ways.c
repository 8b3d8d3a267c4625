/* Lists the ways that this machine has, so that CTest shows a skipped test when one is missing. */
#include "Testing/Harness/ways.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

int main(void)
{
    bool missing = false, required = false;
    for (const way *how = ways; how < ways + way_count; how++) {
        bool present = way_context(how) != NULL;
        printf("%s: %s\n", how->name, present ? "tested" : "NOT TESTED, as this machine lacks it");
        missing |= !present;
        required |= !present && way_is_required(how);
    }
    const vp_device_info *device;
    for (size_t i = 1; (device = vp_context_device(NULL, i)); i++)
        printf("%s is the %s %s (%s)\n", device->id, device->kind, device->name, device->driver);
    if (!vp_context_device(NULL, 1)) puts(vp_context_device_advice(NULL));
    return required ? EXIT_FAILURE : missing ? EXIT_SKIPPED : EXIT_SUCCESS;
}

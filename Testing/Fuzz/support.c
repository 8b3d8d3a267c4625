/* What every target needs. */
#include "Testing/Fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

void require(bool holds, const char *claim)
{
    if (holds) return;
    fprintf(stderr, "it is not so that %s; the last error is \"%s\"\n", claim, vp_last_error());
    abort();
}

void save_input(const void *data, size_t bytes)
{
    remove("input");
    FILE *file = fopen("input", "wb");
    require(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0,
            "the input is saved");
}

/* The target for whole files of the format that FORMAT names. */
#include "Testing/Fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    read_as(&FORMAT, data, bytes);
    return 0;
}

/* The target for list-mode files, and a reconstruction from them. */
#include "Testing/Fuzz/steps.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    save_input(data, bytes);
    run_steps("osem input size=4 subsets=2 iterations=1", true);
    return 0;
}

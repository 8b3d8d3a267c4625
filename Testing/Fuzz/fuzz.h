/* What the libFuzzer targets share. */
#ifndef VP_TESTING_FUZZ_FUZZ_H
#define VP_TESTING_FUZZ_FUZZ_H

#include "IO/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* Ends the run as a finding unless `holds`. */
void require(bool holds, const char *claim);

/* Makes the file "input". */
void save_input(const void *data, size_t bytes);

/* Puts the bytes into a file and, if they are in that format, reads it whole and by region. */
void read_as(const vp_format *format, const void *data, size_t bytes);

#endif

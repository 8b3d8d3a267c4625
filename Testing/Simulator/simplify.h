/* Oclgrind 21.10 crashes on a shuffle that narrows a vector, and lacks `freeze`, funnel shifts and
 * the marks that `restrict` leaves. So its programs go through the LLVM that it has loaded, which
 * takes those out, and the notes for debuggers too, which are slow to simulate. */
#ifndef VP_TESTING_SIMULATOR_SIMPLIFY_H
#define VP_TESTING_SIMULATOR_SIMPLIFY_H

#include <stddef.h>

/* Takes LLVM bitcode, and gives the same program, which lasts until the next call. */
const unsigned char *simplify_bitcode(const unsigned char *bitcode, size_t *bytes);

#endif

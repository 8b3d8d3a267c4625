/* Stands between the library and Oclgrind. */
#ifndef VP_TESTING_SIMULATOR_ADAPTER_H
#define VP_TESTING_SIMULATOR_ADAPTER_H

#include <stdbool.h>

extern struct adapter {
    bool is_plain; /* the device has no doubles, images or 64-bit atomics */
    void (*on_kernel)(const char *source, const char *name);
} adapter;

/* Frees the buffers that the library has released. Their context must not be used again. */
void release_buffers(void);

#endif

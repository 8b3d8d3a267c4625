/* Stands between the library and Oclgrind. */
#ifndef VP_TESTING_SIMULATOR_ADAPTER_H
#define VP_TESTING_SIMULATOR_ADAPTER_H

#include <stdbool.h>

extern struct adapter {
    bool is_plain; /* the device has neither doubles nor images */
    void (*on_kernel)(const char *source, const char *name);
} adapter;

#endif

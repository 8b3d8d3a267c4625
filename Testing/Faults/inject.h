/* Fails the nth call of a kind that the library makes, and keeps a ledger of what it holds. The
 * linker sends the calls here: CMakeLists.txt looks for each WRAP in this folder. */
#ifndef VP_TESTING_FAULTS_INJECT_H
#define VP_TESTING_FAULTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum fault_kind {
    FAULT_MEMORY, /* an allocation, mapping or new thread */
    FAULT_FILE,
    FAULT_OPENCL, /* a call that returns an error */
    FAULT_LATE,   /* a command that is accepted, does nothing, and fails its event */
    /* As FAULT_OPENCL, but only those after which a device is still of use. Loading the programs
     * for a new one takes far longer than a run. */
    FAULT_REFUSAL
} fault_kind;

/* Fails call number `n`, from 1, and if the fault `lasts`, all after it. With 0, none fails. Until
 * inject_end(), what is acquired goes into the ledger. */
void inject_begin(fault_kind kind, long n, bool lasts);
/* Returns the name of the first call that failed, or NULL. */
const char *inject_end(void);
/* NULL if all has been released. Otherwise describes one thing that has not, and forgets them all.
 */
const char *inject_leak(void);

/* For the wrappers. */
bool inject_fails(fault_kind kind, const char *call);
/* The same, but a fault that lasts spares this call unless it is the first. */
bool inject_fails_once(fault_kind kind, const char *call);
void *inject_acquired(void *thing, const char *call, const void *caller);
void inject_released(const void *thing);

/* Declares real_NAME, and begins the definition of what the library calls in its place. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

#define CALLED (__func__ + sizeof "wrap")
#define ACQUIRED(thing) inject_acquired(thing, CALLED, __builtin_return_address(0))

#endif

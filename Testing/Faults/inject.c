/* The count of calls, and the ledger. */
#include "inject.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

static struct {
    atomic_bool is_on;
    fault_kind kind;
    long n;
    bool lasts;
    atomic_long calls;
    const char *_Atomic failed;
} fault;

void inject_begin(fault_kind kind, long n, bool lasts)
{
    fault.kind = kind;
    fault.n = n;
    fault.lasts = lasts;
    fault.calls = 0;
    fault.failed = NULL;
    fault.is_on = true;
}

const char *inject_end(void)
{
    fault.is_on = false;
    return fault.failed;
}

bool inject_fails(fault_kind kind, const char *call)
{
    if (!fault.is_on || kind != fault.kind || fault.n == 0) return false;
    const long number = ++fault.calls;
    if (number == fault.n) fault.failed = call;
    return number == fault.n || (fault.lasts && number > fault.n);
}

bool inject_fails_once(fault_kind kind, const char *call)
{
    return inject_fails(kind, call) && fault.calls == fault.n;
}

enum { BUCKETS = 4093, MOST_ENTRIES = 1 << 18 };

typedef struct entry {
    struct entry *next;
    const void *thing, *caller;
    const char *call;
    long n;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry entries[MOST_ENTRIES], *buckets[BUCKETS], *spare;
static size_t used;

void *inject_acquired(void *thing, const char *call, const void *caller)
{
    if (!thing || !fault.is_on) return thing;
    pthread_mutex_lock(&lock);
    if (!spare && used == MOST_ENTRIES) abort();
    entry *added = spare ? spare : &entries[used++],
          **bucket = &buckets[(uintptr_t)thing % BUCKETS];
    spare = added->next;
    *added = (entry){*bucket, thing, caller, call, fault.n};
    *bucket = added;
    pthread_mutex_unlock(&lock);
    return thing;
}

static void forget(entry **link)
{
    entry *old = *link;
    *link = old->next;
    old->next = spare;
    spare = old;
}

void inject_released(const void *thing)
{
    pthread_mutex_lock(&lock);
    entry **link = &buckets[(uintptr_t)thing % BUCKETS];
    while (*link && (*link)->thing != thing) link = &(*link)->next;
    if (*link) forget(link);
    pthread_mutex_unlock(&lock);
}

const char *inject_leak(void)
{
    static char text[160];
    /* The program's headers lie in its first page. */
    const uintptr_t start = getauxval(AT_PHDR) & ~(uintptr_t)4095;
    bool found = false;
    pthread_mutex_lock(&lock);
    for (entry **link = buckets; link < buckets + BUCKETS; link++)
        for (; *link; found = true, forget(link))
            snprintf(text, sizeof text, "%s, called from offset %#zx while n was %ld",
                     (*link)->call, (size_t)((uintptr_t)(*link)->caller - start), (*link)->n);
    pthread_mutex_unlock(&lock);
    return found ? text : NULL;
}

/* Allocations, mappings and threads that can be refused. */
#include "inject.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

static bool is_refused(const char *call)
{
    if (!inject_fails(FAULT_MEMORY, call)) return false;
    errno = ENOMEM;
    return true;
}

#define ALLOCATE(call) (is_refused(CALLED) ? NULL : ACQUIRED(call))

WRAP(void *, malloc, size_t bytes)
{
    return ALLOCATE(real_malloc(bytes));
}

WRAP(void *, calloc, size_t count, size_t bytes)
{
    return ALLOCATE(real_calloc(count, bytes));
}

WRAP(void *, aligned_alloc, size_t alignment, size_t bytes)
{
    return ALLOCATE(real_aligned_alloc(alignment, bytes));
}

WRAP(char *, strdup, const char *text)
{
    return ALLOCATE(real_strdup(text));
}

WRAP(char *, strndup, const char *text, size_t most)
{
    return ALLOCATE(real_strndup(text, most));
}

WRAP(void *, realloc, void *old, size_t bytes)
{
    if (is_refused(CALLED)) return NULL;
    inject_released(old);
    return ACQUIRED(real_realloc(old, bytes));
}

WRAP(void *, reallocarray, void *old, size_t count, size_t bytes)
{
    if (is_refused(CALLED)) return NULL;
    inject_released(old);
    return ACQUIRED(real_reallocarray(old, count, bytes));
}

WRAP(int, vasprintf, char **text, const char *format, va_list arguments)
{
    const int length = is_refused(CALLED) ? -1 : real_vasprintf(text, format, arguments);
    if (length >= 0) ACQUIRED(*text);
    return length;
}

WRAP(int, asprintf, char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

WRAP(void, free, void *memory)
{
    inject_released(memory);
    real_free(memory);
}

/* C++'s operator new, and the function that throws its exception. */
_Noreturn void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");

WRAP(void *, _Znwm, size_t bytes)
{
    if (is_refused("new")) throw_bad_alloc();
    return real__Znwm(bytes);
}

WRAP(locale_t, newlocale, int mask, const char *name, locale_t base)
{
    return is_refused(CALLED) ? (locale_t)0 : real_newlocale(mask, name, base);
}

WRAP(void *, mmap, void *at, size_t bytes, int access, int flags, int file, off_t offset)
{
    return is_refused(CALLED) ? MAP_FAILED : real_mmap(at, bytes, access, flags, file, offset);
}

WRAP(void *, mremap, void *old, size_t old_bytes, size_t bytes, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *at = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    return is_refused(CALLED) ? MAP_FAILED : real_mremap(old, old_bytes, bytes, flags, at);
}

WRAP(int, mprotect, void *at, size_t bytes, int access)
{
    return is_refused(CALLED) ? -1 : real_mprotect(at, bytes, access);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*function)(void *), void *argument)
{
    return is_refused(CALLED) ? EAGAIN
                              : real_pthread_create(thread, attributes, function, argument);
}

/* Refuses the allocations of the libraries that read and write formats, which the linker cannot
 * wrap. A sanitizer has its own allocator, and then these are left alone. So is realloc():
 * libtiff 4.5 counts a tag that it has failed to make room for, and then crashes. */
#include "inject.h"

#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GLIBC__) && !defined(VP_SANITIZED)

void *glibc_malloc(size_t bytes) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t bytes) __asm__("__libc_calloc");

enum { MOST_RANGES = 16 };

static struct range {
    uintptr_t start, bytes;
} ranges[MOST_RANGES];
static int range_count;

static int add_ranges(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size, (void)user;
    static const char *const names[] = {"/libtiff.", "/libpng", "/libz.", "/libdeflate."};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        for (int k = 0; k < library->dlpi_phnum && strstr(library->dlpi_name, names[i]); k++)
            if (library->dlpi_phdr[k].p_flags & PF_X && range_count < MOST_RANGES)
                ranges[range_count++] =
                    (struct range){library->dlpi_addr + library->dlpi_phdr[k].p_vaddr,
                                   library->dlpi_phdr[k].p_memsz};
    return 0;
}

__attribute__((constructor)) static void find_libraries(void)
{
    dl_iterate_phdr(add_ranges, NULL);
}

static bool is_refused(const void *caller)
{
    for (int i = 0; i < range_count; i++) {
        if ((uintptr_t)caller - ranges[i].start >= ranges[i].bytes) continue;
        errno = ENOMEM; /* also on success, as glibc's does when it falls back on mmap() */
        return inject_fails(FAULT_MEMORY, "a format library's allocation");
    }
    return false;
}

void *malloc(size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : glibc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : glibc_calloc(nmemb, size);
}

#endif

/* Host memory of which only a moving stretch has pages. */
#include "Core/scroll.h"

#include "Core/text.h"

#include <sys/mman.h>
#include <unistd.h>

size_t vp_scroll_chunk_bytes(double stretch_bytes)
{
    size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
    while (bytes < VP_HUGE_PAGE && (double)bytes * 16 <= stretch_bytes) bytes *= 2;
    return bytes;
}

static char *chunk_at(const vp_scroll *scroll, size_t chunk)
{
    return scroll->base + chunk * scroll->chunk_bytes;
}

static void unmap_until(vp_scroll *scroll, vp_pool *pool, size_t chunk)
{
    if (chunk <= scroll->first) return;
    munmap(chunk_at(scroll, scroll->first), (chunk - scroll->first) * scroll->chunk_bytes);
    size_t with_pages = (chunk < scroll->end ? chunk : scroll->end) - scroll->first;
    vp_pool_refund(pool, with_pages * scroll->chunk_bytes);
    scroll->first = chunk;
    if (scroll->end < chunk) scroll->end = chunk;
}

/* Moves the first chunk's pages to the end. Fresh ones would have to be faulted in and zeroed. */
static bool recycle(vp_scroll *scroll)
{
#ifdef MREMAP_FIXED
    size_t bytes = scroll->chunk_bytes;
    if (mremap(chunk_at(scroll, scroll->first), bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
               chunk_at(scroll, scroll->end)) == MAP_FAILED)
        return false;
    scroll->first++;
    scroll->end++;
    return true;
#else
    (void)scroll;
    return false;
#endif
}

static vp_status extend(vp_scroll *scroll, vp_pool *pool)
{
    vp_status status = vp_pool_charge(pool, scroll->chunk_bytes);
    if (status != VP_OK) return status;
    if (mprotect(chunk_at(scroll, scroll->end), scroll->chunk_bytes, PROT_READ | PROT_WRITE) != 0) {
        vp_pool_refund(pool, scroll->chunk_bytes);
        return vp_fail(VP_ERR_MEMORY, "the system refused more memory");
    }
    scroll->end++;
    return VP_OK;
}

vp_status vp_scroll_to(vp_scroll *scroll, vp_pool *pool, size_t all, size_t from, size_t to)
{
    size_t chunk = scroll->chunk_bytes, dead = from / chunk;
    if (!scroll->base) {
        scroll->count = (all + chunk - 1) / chunk;
        scroll->base = vp_map_huge(scroll->count * chunk, false);
        if (!scroll->base)
            return vp_fail(VP_ERR_MEMORY, "the system refused %s of addresses",
                           vp_bytes_text((double)all).text);
    }
    if (dead > scroll->end) unmap_until(scroll, pool, dead);
    vp_status status = VP_OK;
    while (scroll->end * chunk < to && status == VP_OK) {
        if (scroll->first < dead && recycle(scroll)) continue;
        unmap_until(scroll, pool, dead);
        status = extend(scroll, pool);
    }
    return status;
}

void vp_scroll_free(vp_scroll *scroll, vp_pool *pool)
{
    if (scroll->base) unmap_until(scroll, pool, scroll->count);
}

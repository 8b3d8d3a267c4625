/* A pool of buffers, and the host's allocator. */
#include "Core/pool.h"

#include "Core/signal.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, HUGE_FROM = VP_HUGE_PAGE / 2 };
/* Sizes that keep changing leave buffers that never fit again. These bound the idle ones, as a
 * multiple of the most that has been in use at once, and in bytes if that is more. */
enum { IDLE_FACTOR = 3, ALWAYS_IDLE = 64 << 20 };

static size_t round_to(size_t bytes, size_t multiple)
{
    return (bytes + multiple - 1) / multiple * multiple;
}

void *vp_map_huge(size_t bytes, bool usable)
{
    /* Only whole, aligned ranges get huge pages: map more, and return the ends. */
    char *mapped = mmap(NULL, bytes + VP_HUGE_PAGE, usable ? PROT_READ | PROT_WRITE : PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    size_t lead = round_to((uintptr_t)mapped, VP_HUGE_PAGE) - (uintptr_t)mapped;
    if (lead) munmap(mapped, lead);
    munmap(mapped + lead + bytes, VP_HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(mapped + lead, bytes, MADV_HUGEPAGE);
#endif
    return mapped + lead;
}

static vp_status obtain_host(void *owner, size_t bytes, void **memory)
{
    (void)owner;
    if (bytes >= HUGE_FROM) {
        *memory = vp_map_huge(round_to(bytes, VP_HUGE_PAGE), true);
    } else {
        *memory = aligned_alloc(ALIGNMENT, round_to(bytes, ALIGNMENT));
        if (*memory) memset(*memory, 0, bytes);
    }
    if (*memory) return VP_OK;
    return vp_fail(VP_ERR_MEMORY, "the system refused %s of memory",
                   vp_bytes_text((double)bytes).text);
}

static void discard_host(void *owner, vp_buffer buffer)
{
    (void)owner;
    if (buffer.bytes >= HUGE_FROM)
        munmap(buffer.memory, round_to(buffer.bytes, VP_HUGE_PAGE));
    else
        free(buffer.memory);
}

const vp_allocator vp_host_allocator = {obtain_host, discard_host, true};

void vp_pool_init(vp_pool *pool, const vp_allocator *allocator, void *owner, const char *name,
                  vp_usage *usage, size_t limit)
{
    *pool = (vp_pool){
        .allocator = allocator, .owner = owner, .name = name, .usage = usage, .limit = limit};
    pthread_mutex_init(&pool->lock, NULL);
}

static vp_buffer remove_idle(vp_pool *pool, int index)
{
    vp_buffer buffer = pool->idle[index];
    pool->idle_bytes -= buffer.bytes;
    pool->idle_count--;
    memmove(&pool->idle[index], &pool->idle[index + 1],
            (size_t)(pool->idle_count - index) * sizeof buffer);
    return buffer;
}

static void discard_oldest(vp_pool *pool)
{
    vp_buffer buffer = remove_idle(pool, 0);
    atomic_fetch_sub(&pool->usage->held, (int64_t)buffer.bytes);
    pool->allocator->discard(pool->owner, buffer);
}

static void trim(vp_pool *pool, size_t idle_bytes)
{
    while (pool->idle_bytes > idle_bytes) discard_oldest(pool);
}

static size_t room(const vp_pool *pool)
{
    return pool->limit > pool->used ? pool->limit - pool->used : 0;
}

void vp_pool_destroy(vp_pool *pool)
{
    trim(pool, 0);
    pthread_mutex_destroy(&pool->lock);
}

void vp_pool_set_limit(vp_pool *pool, size_t limit)
{
    vp_lock(&pool->lock);
    pool->limit = limit;
    trim(pool, room(pool));
    pthread_mutex_unlock(&pool->lock);
}

void vp_pool_empty(vp_pool *pool)
{
    vp_lock(&pool->lock);
    trim(pool, 0);
    pthread_mutex_unlock(&pool->lock);
}

size_t vp_pool_limit(vp_pool *pool)
{
    vp_lock(&pool->lock);
    size_t bytes = pool->limit;
    pthread_mutex_unlock(&pool->lock);
    return bytes;
}

size_t vp_pool_used(vp_pool *pool)
{
    vp_lock(&pool->lock);
    size_t bytes = pool->used;
    pthread_mutex_unlock(&pool->lock);
    return bytes;
}

static vp_status make_room(vp_pool *pool, size_t bytes)
{
    if (bytes > room(pool))
        return vp_fail(
            VP_ERR_MEMORY, "%s of %s memory are needed beside %s in use, but the limit is %s",
            vp_bytes_text((double)bytes).text, pool->name, vp_bytes_text((double)pool->used).text,
            vp_bytes_text((double)pool->limit).text);
    trim(pool, (room(pool) - bytes) / (pool->allocator->is_shared ? 2 : 1));
    return VP_OK;
}

static void count_held(vp_usage *usage, size_t bytes)
{
    int64_t held = atomic_fetch_add(&usage->held, (int64_t)bytes) + (int64_t)bytes;
    int64_t peak = atomic_load(&usage->peak);
    while (held > peak && !atomic_compare_exchange_weak(&usage->peak, &peak, held)) continue;
}

static vp_status obtain(vp_pool *pool, size_t bytes, vp_buffer *buffer)
{
    vp_status status = make_room(pool, bytes);
    if (status != VP_OK) return status;
    trim(pool,
         pool->most_used > ALWAYS_IDLE / IDLE_FACTOR ? IDLE_FACTOR * pool->most_used : ALWAYS_IDLE);
    void *memory = NULL;
    status = pool->allocator->obtain(pool->owner, bytes, &memory);
    if (status != VP_OK && pool->idle_count > 0) {
        trim(pool, 0);
        status = pool->allocator->obtain(pool->owner, bytes, &memory);
    }
    if (status != VP_OK) return status;
    *buffer = (vp_buffer){memory, bytes};
    atomic_fetch_add(&pool->usage->allocations, 1);
    count_held(pool->usage, bytes);
    return VP_OK;
}

vp_status vp_pool_charge(vp_pool *pool, size_t bytes)
{
    vp_lock(&pool->lock);
    vp_status status = make_room(pool, bytes);
    if (status == VP_OK) pool->used += bytes;
    if (status == VP_OK) count_held(pool->usage, bytes);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void vp_pool_refund(vp_pool *pool, size_t bytes)
{
    vp_lock(&pool->lock);
    pool->used -= bytes;
    atomic_fetch_sub(&pool->usage->held, (int64_t)bytes);
    pthread_mutex_unlock(&pool->lock);
}

static vp_status take(vp_pool *pool, size_t bytes, size_t waste, vp_buffer *buffer)
{
    vp_lock(&pool->lock);
    int best = -1;
    for (int i = 0; i < pool->idle_count; i++) {
        size_t size = pool->idle[i].bytes;
        if (size >= bytes && size - bytes <= waste && (best < 0 || size <= pool->idle[best].bytes))
            best = i;
    }
    vp_status status = VP_OK;
    if (best >= 0)
        *buffer = remove_idle(pool, best);
    else
        status = obtain(pool, bytes, buffer);
    if (status == VP_OK) pool->used += buffer->bytes;
    if (pool->used > pool->most_used) pool->most_used = pool->used;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

vp_status vp_pool_take(vp_pool *pool, size_t bytes, vp_buffer *buffer)
{
    return take(pool, bytes, bytes / 4, buffer);
}

vp_status vp_pool_take_briefly(vp_pool *pool, size_t bytes, vp_buffer *buffer)
{
    return take(pool, bytes, SIZE_MAX, buffer);
}

void vp_pool_give(vp_pool *pool, vp_buffer *buffer)
{
    if (!buffer->memory) return;
    vp_lock(&pool->lock);
    if (pool->idle_count == VP_POOL_IDLE) discard_oldest(pool);
    pool->idle[pool->idle_count++] = *buffer;
    pool->idle_bytes += buffer->bytes;
    pool->used -= buffer->bytes;
    pthread_mutex_unlock(&pool->lock);
    *buffer = (vp_buffer){0};
}

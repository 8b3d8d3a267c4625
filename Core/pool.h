/* A pool of buffers, for the host or one device. Fresh memory costs more than most filters do: the
 * host must fault each page in, and a GPU's driver takes about a millisecond. Any thread. */
#ifndef VP_CORE_POOL_H
#define VP_CORE_POOL_H

#include <pthread.h>
#include <stdatomic.h>
#include <voxpipe/voxpipe.h>

typedef struct vp_buffer {
    void *memory; /* a host address or a device's handle; NULL for no buffer */
    size_t bytes;
} vp_buffer;

/* Where a pool's memory comes from. `obtain` calls vp_fail() if it has none. */
typedef struct vp_allocator {
    vp_status (*obtain)(void *owner, size_t bytes, void **memory);
    void (*discard)(void *owner, vp_buffer buffer);
    /* The pool's limit may be all that the machine has, which other things need too. Idle buffers
     * then get only half of what is left. */
    bool is_shared;
} vp_allocator;

enum { VP_HUGE_PAGE = 2 << 20 };

/* Whole pages, to munmap(), that are huge if they can be; NULL on failure. Those that are not
 * `usable` are only addresses, until mprotect() says otherwise. */
void *vp_map_huge(size_t bytes, bool usable);

/* Gives zeros, aligned to 64 bytes, in huge pages if the size is worth it. It has no owner. */
extern const vp_allocator vp_host_allocator;

/* Shared by the pools whose sum is of interest. Idle buffers count as held. */
typedef struct vp_usage {
    _Atomic int64_t held, peak, allocations;
} vp_usage;

enum { VP_POOL_IDLE = 64 };

typedef struct vp_pool {
    pthread_mutex_t lock;
    const vp_allocator *allocator;
    void *owner;
    const char *name; /* for messages */
    vp_usage *usage;
    size_t limit, used, most_used, idle_bytes;
    int idle_count;
    vp_buffer idle[VP_POOL_IDLE]; /* the longest idle first */
} vp_pool;

void vp_pool_init(vp_pool *pool, const vp_allocator *allocator, void *owner, const char *name,
                  vp_usage *usage, size_t limit);
/* Every buffer must have been given back. */
void vp_pool_destroy(vp_pool *pool);
void vp_pool_set_limit(vp_pool *pool, size_t limit);
/* Frees the idle buffers. */
void vp_pool_empty(vp_pool *pool);
size_t vp_pool_limit(vp_pool *pool);
/* The bytes that have been taken and not given back. */
size_t vp_pool_used(vp_pool *pool);

/* The buffer may be a little larger than asked, and its contents are undefined. */
vp_status vp_pool_take(vp_pool *pool, size_t bytes, vp_buffer *buffer);
/* For a buffer that goes back after one task: an idle one serves however large it is. */
vp_status vp_pool_take_briefly(vp_pool *pool, size_t bytes, vp_buffer *buffer);
/* Empties *buffer, which may be empty already. */
void vp_pool_give(vp_pool *pool, vp_buffer *buffer);
/* Counts memory that was got elsewhere as if it had been taken, and given back. */
vp_status vp_pool_charge(vp_pool *pool, size_t bytes);
void vp_pool_refund(vp_pool *pool, size_t bytes);

#endif

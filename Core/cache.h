/* Compiled programs and measured times on disk, in $VOXPIPE_CACHE, $XDG_CACHE_HOME/voxpipe or
 * ~/.cache/voxpipe. It only saves time, so nothing here fails: a damaged entry is a miss, and an
 * unwritable folder is no cache. Any number of processes may use it at once. */
#ifndef VP_CORE_CACHE_H
#define VP_CORE_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum vp_shelf { VP_SHELF_PROGRAMS, VP_SHELF_TIMES } vp_shelf;

/* `key` is all that the binary depends on. The caller frees the result, which is NULL on a miss. */
unsigned char *vp_cache_load(vp_shelf shelf, const char *key, size_t *bytes);
void vp_cache_store(vp_shelf shelf, const char *key, const unsigned char *binary, size_t bytes);
bool vp_cache_is_off(void);

/* 64-bit FNV-1a. `state` is VP_HASH_START, or the hash of what went before. */
#define VP_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t vp_hash(uint64_t state, const void *data, size_t bytes);

#endif

/* Compiled programs on disk, in $VOXPIPE_CACHE, $XDG_CACHE_HOME/voxpipe or ~/.cache/voxpipe.
 * It only saves time, so nothing here fails: a damaged entry is a miss, and an unwritable folder
 * is no cache. Any number of processes may use it at once. */
#ifndef VP_GPU_CACHE_H
#define VP_GPU_CACHE_H

#include <stddef.h>

/* `key` is all that the binary depends on. The caller frees the result, which is NULL on a miss. */
unsigned char *vp_cache_load(const char *key, size_t *bytes);
void vp_cache_store(const char *key, const unsigned char *binary, size_t bytes);

#endif
